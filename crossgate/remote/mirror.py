"""Pushing scenes from a store to a bucket, and pulling them back."""

import json
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from crossgate._errors import CrossgateError, DamagedContextError, NewerFormatError
from crossgate._files import PathLike, key_of
from crossgate._progress import log
from crossgate.context import Context, Store
from crossgate.context.checksums import LISTING, damaged_file, seal
from crossgate.context.store import POINTER, STAGE_KINDS, kind_of, stages_of
from crossgate.context.tables import read_context
from crossgate.correcting.applying import Editor
from crossgate.correcting.copies import read_corrections, write_corrections
from crossgate.correcting.merging import merged
from crossgate.correcting.records import History
from crossgate.remote.bucket import Bucket, RemoteError
from crossgate.remote.folders import download_folder, upload_folder
from crossgate.remote.records import (
    SceneRecord,
    check_context,
    read_record,
    record_version,
    stage_of,
    write_record,
)


class _Version(NamedTuple):
    """The parts of a scene that can change apart from each other, and that cannot be merged."""

    key: str | None = None
    manifest: str | None = None

    @classmethod
    def of(cls, record: SceneRecord | None) -> "_Version":
        return cls(record.key, record.manifest) if record else cls()


class Mirror:
    """The store notes what both sides last agreed on, and so knows which side has changed since.

    `push` and `pull` give the bytes that they moved, which is 0 if nothing was new.
    """

    def __init__(self, store: Store, url: PathLike) -> None:
        self.store, self.bucket = store, Bucket(url)

    def push(
        self, scene: str, kinds: Collection[str] = STAGE_KINDS, *, replace: bool = False
    ) -> int:
        store = self.store
        with store.working_on(scene):
            built = store.load(scene)
            stages = stages_of(built.provenance.settings)
            version = record_version(self.bucket, scene)
            mine, old = self._local(scene), read_record(self.bucket, scene)
            corrections = self._pushed_corrections(scene, old, replace=replace)
            new, sent = self._merged(scene, mine, _Version.of(old), replace), 0
            tables, folders = (old.tables, dict(old.stages)) if old else ("", {})
            if new.key == mine.key:
                if not old or old.key != new.key or replace:
                    tables, sent = upload_folder(store.tables(scene), self.bucket)
                folders = {path: x for path, x in folders.items() if stage_of(path) in stages}
                for path in self._folders(stages, kinds):
                    if path not in folders or replace:
                        folders[path], size = upload_folder(store.root / path, self.bucket)
                        sent += size
            parts = {"tables": tables, "stages": folders, "corrections": corrections}
            record = SceneRecord.model_validate(new._asdict() | parts)
            if record != old:
                if not write_record(self.bucket, scene, record, version):
                    # Another machine has pushed meanwhile.
                    return sent + self.push(scene, kinds, replace=replace)
                sent += len(record.model_dump_json())
                if old and corrections != old.corrections:
                    _tell_of_conflicts(built, _history_in(record, scene))
            self._note_agreement(scene, mine, new)
        return sent

    def pull(
        self,
        scene: str,
        record: SceneRecord,
        kinds: Collection[str] = STAGE_KINDS,
        *,
        replace: bool = False,
    ) -> int:
        store, theirs, received = self.store, _Version.of(record), 0
        with store.working_on(scene):
            mine = self._local(scene)
            new = self._merged(scene, theirs, mine, replace)
            pointer = store.manifest_path(scene).with_name(POINTER)
            own = read_corrections(store, scene)
            history = merged(_history_in(record, scene), own)
            if new.key == record.key:
                received += self._pull_folders(scene, record, kinds)
                self._mark_frames(scene, record, kinds, is_new=new.key != mine.key)
            if history != own:
                write_corrections(store, scene, history)
                received += len(history.as_json())
            # The pointer makes the scene appear, so all that it needs has come before.
            for target, old, text in (
                (pointer, mine.key, new.key),
                (store.manifest_path(scene), mine.manifest, new.manifest),
            ):
                if text is not None and text != old:
                    with store.writing(target, scene) as draft:
                        received += draft.write_bytes(text.encode())
            if new.manifest is None:
                store.manifest_path(scene).unlink(missing_ok=True)
            store.drop_old_tables(scene)
            self._note_agreement(scene, theirs, new)
            if own.corrections and history != own:
                _tell_of_conflicts(store.load(scene), history)
        return received

    def _pushed_corrections(
        self, scene: str, old: SceneRecord | None, *, replace: bool
    ) -> str | None:
        own = read_corrections(self.store, scene)
        try:
            theirs = _history_in(old, scene)
        except RemoteError as error:
            if not replace or isinstance(error.__cause__, NewerFormatError):
                raise
            return own.as_json()
        history = merged(own, theirs) if replace else merged(theirs, own)
        if history == theirs:
            return old.corrections if old else None
        return history.as_json()

    def _pull_folders(self, scene: str, record: SceneRecord, kinds: Collection[str]) -> int:
        store, received = self.store, 0
        tables = store.manifest_path(scene).with_name(record.key)
        if record.key == POINTER:
            raise RemoteError(f"{record.key!r} cannot be the key of the bucket's {scene!r}.")
        with ExitStack() as drafts:
            if damaged_file(tables):
                draft = drafts.enter_context(store.writing(tables, scene))
                received += download_folder(self.bucket, record.tables, draft)
                _check_tables(draft, scene, record)
                store.discard(tables, scene)
            elif kinds:
                check_context(read_context(tables), scene, record)
            for path, digest in record.stages.items():
                folder = store.root / path
                if kind_of(path) in kinds and damaged_file(folder, thorough=False):
                    with store.writing(folder, scene) as draft:
                        received += download_folder(self.bucket, digest, draft)
                        store.discard(folder, scene)
        return received

    def _mark_frames(
        self, scene: str, record: SceneRecord, kinds: Collection[str], *, is_new: bool
    ) -> None:
        mark = self.store.no_frames_mark(scene)
        if "frames" in kinds and "frames" in map(kind_of, record.stages):
            mark.unlink(missing_ok=True)
        elif is_new and record.manifest:
            with self.store.writing(mark, scene) as draft:
                draft.write_text(record.key)

    def _folders(self, stages: list[str], kinds: Collection[str]) -> Iterator[str]:
        for stage in stages:
            folder, kind = self.store.root / stage, kind_of(stage)
            if kind in kinds and folder.is_dir():
                labels = (f"{stage}/{label.name}" for label in sorted(folder.glob("*/")))
                yield from labels if kind == "masks" else [stage]

    def _local(self, scene: str) -> _Version:
        store, tables = self.store, self.store.tables(scene)
        path = store.manifest_path(scene)
        manifest = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else None
        return _Version(tables.name if tables.is_dir() else None, manifest)

    def _merged(self, scene: str, source: _Version, target: _Version, replace: bool) -> _Version:
        """What the target is to become. Raises rather than lose a change that only it has."""
        agreed, parts = self._agreed(scene), target._asdict()
        for part, new, old in zip(_Version._fields, source, target, strict=True):
            if new is None or new == old:
                continue
            if replace or old is None or key_of(old) == agreed.get(part):
                parts[part] = new
            elif key_of(new) != agreed.get(part) and part != "manifest":
                raise RemoteError(
                    f"The store and {self.bucket.url} have different contexts for {scene!r}, and "
                    "neither came from the other. Choose one with `store push --replace` or "
                    "`store pull --replace`."
                )
        if source.key != target.key:
            parts["manifest"] = (source if parts["key"] == source.key else target).manifest
        return _Version(**parts)

    def _agreed(self, scene: str) -> dict[str, str]:
        with suppress(OSError, TypeError, ValueError):
            return dict(json.loads(self._note(scene).read_bytes()))
        return {}

    def _note_agreement(self, scene: str, source: _Version, target: _Version) -> None:
        before, parts = self._agreed(scene), zip(_Version._fields, source, target, strict=True)
        if (now := before | {part: key_of(a) for part, a, b in parts if a == b}) != before:
            with self.store.writing(self._note(scene), scene) as draft:
                draft.write_text(json.dumps(now))

    def _note(self, scene: str) -> Path:
        return self.store.root / "remotes" / key_of(self.bucket.url) / scene


def _check_tables(draft: Path, scene: str, record: SceneRecord) -> None:
    seal(draft)
    try:
        context = read_context(draft)
    except DamagedContextError as error:
        raise RemoteError(f"The bucket's tables for {scene!r} cannot be read.") from error
    # The store seals it again as it goes into place.
    (draft / LISTING).unlink()
    check_context(context, scene, record)


def _history_in(record: SceneRecord | None, scene: str) -> History:
    if record is None or record.corrections is None:
        return History()
    try:
        return History.from_json(record.corrections, "The bucket's file")
    except CrossgateError as error:
        raise RemoteError(
            f"The bucket's corrections for {scene!r} are damaged, or of a newer format."
        ) from error


def _tell_of_conflicts(built: Context, history: History) -> None:
    made_apart = {record.number for record in history.corrections if record.unaware_of}
    for one in Editor(built, history.corrections).corrections if made_apart else ():
        if one.problem and one.number in made_apart:
            log.warning("%s: as merged, correction %s", built.scene, one)
