"""The folder that keeps contexts, and the stages that they were made from."""

import difflib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crossgate._errors import CrossgateError, DamagedContextError
from crossgate._files import atomic, user_path
from crossgate.context.model import Context, Provenance
from crossgate.context.tables import read_context, write_context

_DEFAULT_ROOT = "crossgate-store"
_MAX_NAME_BYTES = 200


def check_scene_name(name: str) -> str:
    """A scene's name is a folder's name, and must not reach outside the store."""
    if (
        not name.isprintable()
        or not 0 < len(name.encode()) <= _MAX_NAME_BYTES
        or name.startswith(".")
        or "/" in name
        or "\\" in name
    ):
        raise CrossgateError(
            f"{name[:80]!r} cannot name a scene: use 1 to {_MAX_NAME_BYTES} bytes of printable "
            "text, with no slash and no leading dot."
        )
    return name


class Store:
    """`scenes/NAME/current` names the folder beside it that holds the scene's tables.

    A folder cannot replace another in one step, but that file can.
    """

    def __init__(self, root: str | os.PathLike[str] | None = None) -> None:
        root = root or os.environ.get("CROSSGATE_STORE") or _DEFAULT_ROOT
        self.root = user_path(root)
        if self.root.exists() and not self.root.is_dir():
            raise CrossgateError(f"The store {self.root} is a file; it must be a folder.")

    def scenes(self) -> list[str]:
        return sorted(pointer.parent.name for pointer in self.root.glob("scenes/*/current"))

    def __contains__(self, scene: str) -> bool:
        try:
            return self._pointer(scene).is_file()
        except CrossgateError:
            return False

    def load(self, scene: str) -> Context:
        if scene not in self:
            raise self.unknown(scene)
        pointer = self._pointer(scene)
        return read_context(pointer.parent / pointer.read_text(errors="replace").strip())

    def unknown(self, scene: str) -> CrossgateError:
        similar = difflib.get_close_matches(scene, self.scenes(), n=1)
        hint = f"Did you mean {similar[0]!r}?" if similar else "Build or import it first."
        return CrossgateError(f"There is no scene {scene!r} in the store {self.root}. {hint}")

    def find(self, scene: str) -> Context | None:
        """The scene's context, unless it is absent or damaged."""
        try:
            return self.load(scene) if scene in self else None
        except DamagedContextError:
            return None

    def is_current(self, scene: str, provenance: Provenance, *, replace: bool) -> bool:
        """Whether `scene` is already stored as `provenance` would make it.

        Raises if the name belongs to another input, unless it may be replaced.
        """
        stored = self.find(check_scene_name(scene))
        if stored is None:
            return False
        old = stored.provenance
        if not (
            replace
            or old.input_path == provenance.input_path
            or old.input_digest == provenance.input_digest
        ):
            raise CrossgateError(
                f"The scene {scene!r} was made from {old.input_path}, and {provenance.input_path} "
                "is another input. Use another name or store, or pass --replace."
            )
        return old.key == provenance.key

    def save(self, context: Context, *, replace: bool = False) -> None:
        from filelock import FileLock

        pointer = self._pointer(context.scene)
        folder = pointer.parent / context.provenance.key
        with self._reporting_write_errors():
            self.root.mkdir(parents=True, exist_ok=True)
            with FileLock(self.root / ".lock"):
                if self.is_current(context.scene, context.provenance, replace=replace):
                    return
                # Anything already under this key is damaged, or was left by a killed run.
                shutil.rmtree(folder, ignore_errors=True)
                with self.writing(folder) as draft:
                    write_context(context, draft)
                with self.writing(pointer) as draft:
                    draft.write_text(folder.name)
                for tables in pointer.parent.glob("*/contract.parquet"):
                    if tables.parent != folder:
                        shutil.rmtree(tables.parent)

    def stage(self, kind: str, key: str) -> Path:
        return self.root / "stages" / kind / key

    @contextmanager
    def writing(self, target: Path) -> Iterator[Path]:
        """Yield a path at which to make `target`, out of sight of any glob over the tables."""
        with self._reporting_write_errors(), atomic(target, scratch=self.root) as draft:
            yield draft

    @contextmanager
    def _reporting_write_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise CrossgateError(f"Cannot write to the store {self.root}: {error}") from error

    def _pointer(self, scene: str) -> Path:
        return self.root / "scenes" / check_scene_name(scene) / "current"
