"""Looking after a store: verifying, repairing and pruning."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from crossgate._errors import CrossgateError, DamagedContextError
from crossgate._progress import log, track
from crossgate.context import Context, Store
from crossgate.context.checksums import damaged_file
from crossgate.context.locks import NO_SCENE, holding_store, last_crash
from crossgate.context.store import POINTER, stages_of
from crossgate.correcting.copies import damaged_corrections, mend_corrections
from crossgate.pipeline.batch.scenes import load_stored, lost_its_pointer
from crossgate.pipeline.build.manifest import BuildManifest, repair_request
from crossgate.pipeline.build.request import BuildRequest


def verify(store: Store, scenes: Iterable[str] = ()) -> dict[str, list[Path]]:
    """The damaged files of each scene that has any. Every byte is read."""
    damage = {}
    for scene in track(list(scenes) or stored_scenes(store), "Verifying scenes"):
        try:
            files = list(_damaged_parts(load_stored(scene, store), store))
        except DamagedContextError as error:
            files = [error.file]
        if files := files + damaged_corrections(store, scene):
            damage[scene] = files
    return damage


def _damaged_parts(context: Context, store: Store) -> Iterator[Path]:
    may_lack = store.came_without_frames(context.scene)
    damaged = store.damaged_stages(context.provenance.settings, thorough=True)
    yield from (file for file in damaged if file.parent.is_dir() or not may_lack)
    if _lacks_manifest(context, store) and not last_crash(store.root, context.scene):
        yield store.manifest_path(context.scene)
    stills = store.root / "stills" / Path(context.provenance.input_path).name
    if context.trajectory and stills.is_dir() and (file := damaged_file(stills)):
        yield file


def _lacks_manifest(context: Context, store: Store) -> bool:
    is_built = stages_of(context.provenance.settings)
    return bool(is_built) and BuildManifest.of(store, context.scene) is None


def mend(store: Store, scenes: Iterable[str]) -> None:
    """Put back what the rest of the store can tell, which needs no input."""
    for scene in scenes:
        with store.working_on(scene), store.reporting_write_errors():
            _mend_pointer(store, scene)
            mend_corrections(store, scene)
            if (context := store.find(scene)) and _lacks_manifest(context, store):
                made = context.provenance
                # With no stamp, the next build knows the input by its content.
                manifest = BuildManifest(
                    made.input_path, "", made.input_digest, [], made.key, made.settings
                )
                with store.writing(store.manifest_path(scene), scene) as draft:
                    draft.write_text(json.dumps(asdict(manifest)))


def _mend_pointer(store: Store, scene: str) -> None:
    """Only if there is no doubt about which tables it named."""
    if (named := store.tables(scene)).is_dir():
        return
    manifest = BuildManifest.of(store, scene)
    folders = [file.parent for file in named.parent.glob("*/contract.parquet")]
    if manifest:
        folders = [folder for folder in folders if folder.name == manifest.key]
    if len(folders) == 1:
        with store.writing(named.with_name(POINTER), scene) as draft:
            draft.write_text(folders[0].name)


def repair_requests(store: Store, damage: Mapping[str, list[Path]]) -> Iterator[BuildRequest]:
    for scene, files in damage.items():
        if files == damaged_corrections(store, scene):
            log.warning("%s cannot be restored. Delete it to go on without it.", files[0])
            continue
        has_stills = not any(file.is_relative_to(store.root / "stills") for file in files)
        if has_stills and (request := repair_request(store, scene)):
            yield request
        else:
            log.warning("%s has no input at hand. Build or import it again, or remove it.", scene)


def prune(store: Store, *, dry_run: bool = False) -> tuple[int, int]:
    """Remove what no scene uses. Gives the number of folders and their bytes."""
    if not (stored_scenes(store) or (store.root / "work/.lock").exists()):
        return 0, 0
    # Holding the store clears the marks that tell a killed run's tables from a lost pointer.
    unfinished = {one.name for one in store.root.glob("scenes/*/")} - set(stored_scenes(store))
    with store.reporting_write_errors(), holding_store(store.root):
        used: set[Path] = set()
        for scene in (one for one in stored_scenes(store) if one in store or one not in unfinished):
            try:
                made = load_stored(scene, store).provenance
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
        size = size_of(unused)
        for folder in () if dry_run else unused:
            store.discard(folder, NO_SCENE)
    return len(unused), size


def stored_scenes(store: Store) -> list[str]:
    if not store.root.is_dir():
        raise CrossgateError(f"There is no store at {store.root}.")
    names = (folder.name for folder in store.root.glob("scenes/*/"))
    return sorted(name for name in names if name in store or lost_its_pointer(name, store))


def size_of(folders: Iterable[Path]) -> int:
    total = 0
    for path in (one for folder in folders for one in folder.rglob("*")):
        # Another run may be replacing it.
        with suppress(FileNotFoundError):
            total += path.stat().st_size if path.is_file() else 0
    return total
