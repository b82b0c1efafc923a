"""The folder that keeps contexts, and the stages that they were made from."""

import os
import re
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from crossgate._errors import CrossgateError, DamagedContextError, SetupError, UnknownSceneError
from crossgate._files import atomic, new_partial, put_in_place, user_path
from crossgate.context.checksums import damaged_file, seal
from crossgate.context.hints import NameIndex
from crossgate.context.locks import holding_scene, scratch_of
from crossgate.context.model import Context, Provenance
from crossgate.context.tables import read_context, write_context

_DEFAULT_ROOT = "crossgate-store"
_MAX_NAME_BYTES = 200
POINTER = "current"
STAGE_KINDS = ("frames", "geometry", "masks")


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


def check_same_input(scene: str, path: str, digest: str, new: Provenance) -> None:
    if path != new.input_path and digest != new.input_digest:
        raise CrossgateError(
            f"The scene {scene!r} was made from {path}, and {new.input_path} is another input. "
            "Use another name or store, or pass --replace (in Python, replace=True)."
        )


def stages_of(made_with: Mapping[str, str]) -> list[str]:
    """The folders, within the store, that a context with these settings was built from."""
    return made_with.get("stages", "").split()


def kind_of(stage: str) -> str:
    """As `frames` is of `stages/frames/KEY`."""
    return stage.split("/")[1]


@lru_cache(maxsize=8)
def _names_in(folder: Path, *state: int) -> NameIndex:
    """`state` changes when the folder does, so many unknown names take one listing."""
    return NameIndex(one.name for one in folder.iterdir())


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
        return sorted(folder.name for folder in self.root.glob("scenes/*/") if folder.name in self)

    def __contains__(self, scene: str) -> bool:
        try:
            # A manifest comes last, so one without a pointer shows that the pointer was lost.
            return self._pointer(scene).is_file() or self.manifest_path(scene).is_file()
        except CrossgateError:
            return False

    def tables(self, scene: str) -> Path:
        pointer = self._pointer(scene)
        key = pointer.read_text(errors="replace").strip() if pointer.is_file() else ""
        # Anything else is damage, and leads to no folder.
        return pointer.parent / (key if re.fullmatch(r"\w{1,64}", key, re.ASCII) else POINTER)

    def load(self, scene: str) -> Context:
        if scene not in self:
            raise self.unknown(scene)
        folder = self.tables(scene)
        try:
            return read_context(folder)
        except DamagedContextError as error:
            # Another run may have replaced the scene meanwhile.
            if self.tables(scene) != folder:
                return self.load(scene)
            if not folder.is_dir():
                raise DamagedContextError(self._pointer(scene)) from error
            raise

    def unknown(self, scene: str) -> CrossgateError:
        hint, folder = "Build or import it first.", self.root / "scenes"
        with suppress(OSError):
            state = folder.stat()
            names = _names_in(folder, state.st_mtime_ns, state.st_nlink)
            if similar := next((one for one in names.like(scene) if one in self), None):
                hint = f"Did you mean {similar!r}?"
        return UnknownSceneError(f"There is no scene {scene!r} in the store {self.root}. {hint}")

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
        if not replace:
            check_same_input(scene, old.input_path, old.input_digest, provenance)
        return old.key == provenance.key

    def save(self, context: Context, *, replace: bool = False) -> None:
        scene = context.scene
        pointer = self._pointer(scene)
        if not pointer.parent.exists() and self._save_new(context):
            return
        folder = pointer.parent / context.provenance.key
        with self.working_on(scene):
            if not self.is_current(scene, context.provenance, replace=replace):
                # Anything already under this key is damaged, or was left by a killed run.
                self.discard(folder, scene)
                with self._drafting(folder, scene) as draft:
                    write_context(context, draft)
                with self.writing(pointer, scene) as draft:
                    draft.write_text(folder.name)
                if not stages_of(context.provenance.settings):
                    self.manifest_path(scene).unlink(missing_ok=True)
            self.drop_old_tables(scene)

    def _save_new(self, context: Context) -> bool:
        """With nothing to replace, the tables and their pointer can appear in one step.

        That leaves no folder to remove, which on some disks takes longer than all the rest.
        """
        scene, key = context.scene, context.provenance.key
        home = self._pointer(scene).parent
        with self.reporting_write_errors(), holding_scene(self.root, scene, mark=False):
            if home.exists():
                return False
            draft = new_partial(scratch_of(self.root, scene))
            try:
                draft.mkdir()
                write_context(context, draft / key)
                (draft / POINTER).write_text(key)
                put_in_place(draft, home)
            except BaseException:
                shutil.rmtree(draft, ignore_errors=True)
                raise
        return True

    def drop_old_tables(self, scene: str) -> None:
        current = self.tables(scene)
        for tables in list(current.parent.glob("*/contract.parquet")):
            if tables.parent != current:
                self.discard(tables.parent, scene)

    def remove(self, scene: str) -> None:
        with self.working_on(scene):
            self.discard(self._pointer(scene).parent, scene)

    def manifest_path(self, scene: str) -> Path:
        return self._pointer(scene).with_name("input.json")

    def corrections_path(self, scene: str) -> Path:
        return self._pointer(scene).with_name("corrections.json")

    def verdicts_path(self, scene: str) -> Path:
        return self._pointer(scene).with_name("verdicts.json")

    def no_frames_mark(self, scene: str) -> Path:
        return self._pointer(scene).with_name("without-frames")

    def came_without_frames(self, scene: str) -> bool:
        """Whether a pull left out those of its present context, so that their lack is no damage."""
        mark = self.no_frames_mark(scene)
        return mark.is_file() and mark.read_bytes() == self.tables(scene).name.encode()

    def stage(self, kind: str, key: str) -> Path:
        return self.root / "stages" / kind / key

    def damaged_stages(
        self, made_with: Mapping[str, str], kinds: Collection[str] | None = None, *, thorough: bool
    ) -> Iterator[Path]:
        """One file for each. Only frames are needed after a build, so only they can be missed."""
        for stage in stages_of(made_with):
            folder, kind = self.root / stage, kind_of(stage)
            if (kinds is None or kind in kinds) and (kind == "frames" or folder.is_dir()):
                # Each label's masks are a stage of their own.
                parts = sorted(folder.glob("*/")) if kind == "masks" else [folder]
                yield from filter(None, (damaged_file(one, thorough=thorough) for one in parts))

    @contextmanager
    def working_on(self, scene: str, *, wait: bool = True) -> Iterator[None]:
        """Every write for a scene happens inside this, so two runs take turns at it."""
        with ExitStack() as held:
            with self.reporting_write_errors():
                held.enter_context(holding_scene(self.root, check_scene_name(scene), wait=wait))
            yield

    @contextmanager
    def writing(self, target: Path, scene: str) -> Iterator[Path]:
        """Yield a path at which to make `target`, out of sight of any glob over the tables."""
        with self._drafting(target, scene) as draft:
            yield draft
            if draft.is_dir():
                seal(draft)

    @contextmanager
    def _drafting(self, target: Path, scene: str) -> Iterator[Path]:
        with self.reporting_write_errors(), atomic(target, scratch_of(self.root, scene)) as draft:
            yield draft

    def discard(self, folder: Path, scene: str) -> None:
        """It goes in one step, so that a kill leaves no part of it in its place."""
        if folder.exists():
            aside = new_partial(scratch_of(self.root, scene))
            with self.reporting_write_errors():
                aside.parent.mkdir(parents=True, exist_ok=True)
                folder.rename(aside)
            shutil.rmtree(aside, ignore_errors=True)

    @contextmanager
    def reporting_write_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SetupError(f"Cannot write to the store {self.root}: {error}") from error

    def _pointer(self, scene: str) -> Path:
        return self.root.joinpath("scenes", check_scene_name(scene), POINTER)
