"""Looking after a store: listing, verifying, repairing and pruning."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from crossgate._errors import CrossgateError, DamagedContextError
from crossgate._progress import log, track
from crossgate.context import Store
from crossgate.context.locks import NO_SCENE, holding_store
from crossgate.context.store import stages_of
from crossgate.correcting.records import read_records
from crossgate.pipeline.manifest import BuildManifest, repair_request
from crossgate.pipeline.request import BuildRequest


@dataclass(frozen=True)
class Entry:
    scene: str
    kind: str
    objects: int | None
    size: int
    """In bytes, with its stages, which another scene may share."""
    input: str


def list_scenes(store: Store) -> Iterator[Entry]:
    for scene in _scenes(store):
        own = store.manifest_path(scene).parent
        try:
            context = store.load(scene)
        except CrossgateError as error:
            state = "damaged" if isinstance(error, DamagedContextError) else "newer format"
            yield Entry(scene, state, None, _size([own]), "")
            continue
        made, manifest = context.provenance, BuildManifest.of(store, scene)
        size = _size([own, *(store.root / stage for stage in stages_of(made.settings))])
        source = manifest.path if manifest else made.input_path
        yield Entry(scene, context.contract.kind.value, len(context.instances), size, source)


def verify(store: Store, scenes: Iterable[str] = ()) -> dict[str, list[Path]]:
    """The damaged files of each scene that has any. Every byte is read."""
    damage = {}
    for scene in track(list(scenes) or _scenes(store), "Verifying scenes"):
        try:
            made_with = store.load(scene).provenance.settings
            files = list(store.damaged_stages(made_with, thorough=True))
        except DamagedContextError as error:
            files = [error.file]
        try:
            read_records(store.corrections_path(scene))
        except CrossgateError:
            files.append(store.corrections_path(scene))
        if files:
            damage[scene] = files
    return damage


def repair_requests(store: Store, scenes: Iterable[str]) -> Iterator[BuildRequest]:
    for scene in scenes:
        if request := repair_request(store, scene):
            yield request
        else:
            log.warning("%s has no input at hand. Build or import it again, or remove it.", scene)


def prune(store: Store, *, dry_run: bool = False) -> tuple[int, int]:
    """Remove what no scene uses. Gives the number of folders and their bytes."""
    if not (_scenes(store) or (store.root / "work/.lock").exists()):
        return 0, 0
    with store.reporting_write_errors(), holding_store(store.root):
        used: set[Path] = set()
        for scene in _scenes(store):
            try:
                made = store.load(scene).provenance
            except CrossgateError as error:
                raise CrossgateError(
                    f"Nothing was pruned, since it is not known what {scene!r} uses. {error}"
                ) from error
            used |= {
                store.tables(scene),
                *(store.root / stage for stage in stages_of(made.settings)),
            }
            used.add(store.root / "stills" / Path(made.input_path).name)
        tables = (file.parent for file in store.root.glob("scenes/*/*/contract.parquet"))
        stored = [*store.root.glob("stages/*/*/"), *store.root.glob("stills/*/"), *tables]
        unused = [folder for folder in stored if folder not in used]
        size = _size(unused)
        for folder in () if dry_run else unused:
            store.discard(folder, NO_SCENE)
    return len(unused), size


def _scenes(store: Store) -> list[str]:
    if not store.root.is_dir():
        raise CrossgateError(f"There is no store at {store.root}.")
    return store.scenes()


def _size(folders: Iterable[Path]) -> int:
    return sum(f.stat().st_size for folder in folders for f in folder.rglob("*") if f.is_file())
