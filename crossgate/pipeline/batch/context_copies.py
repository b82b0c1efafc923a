"""A run's own hold on the contexts that it used, so that no rebuild or prune can take them."""

import os
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from crossgate._files import atomic, new_partial, put_in_place
from crossgate.context import Context, Store
from crossgate.context.store import stages_of
from crossgate.correcting import load_corrected


def kept_store(run_folder: Path) -> Store:
    return Store(run_folder / "store")


def keep(context: Context, source: Store, kept: Store, *, with_frames: bool) -> None:
    """By hard links where it can, which take no room. A store never changes a file in place."""
    if context.scene not in source:
        return
    target = kept.tables(context.scene).parent
    shutil.rmtree(target, ignore_errors=True)
    # Unlike `atomic`, this leaves no folder to remove, which takes milliseconds on some disks.
    with kept.reporting_write_errors():
        draft = new_partial(kept.root.parent)
        try:
            shutil.copytree(source.tables(context.scene).parent, draft, copy_function=_link_or_copy)
        # It lists every file, each with the same cause.
        except shutil.Error as error:
            raise OSError(error.args[0][0][2]) from error
        put_in_place(draft, target)
    for stage in stages_of(context.provenance.settings)[: int(with_frames)]:
        # Frames are too large to copy to another disk, and stay in the store until it is pruned.
        if not (kept.root / stage).exists():
            with suppress(OSError), atomic(kept.root / stage, kept.root.parent) as draft:
                shutil.copytree(source.root / stage, draft, copy_function=os.link)


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


def load_kept(scene: str, kept: Store) -> Context:
    """Its frames are those that were kept with it or, failing that, the store's."""
    context = load_corrected(scene, kept)
    views = (
        replace(view, image=str(path))
        if view.image and (path := kept.root / view.image).exists()
        else view
        for view in context.trajectory
    )
    return replace(context, trajectory=tuple(views))
