"""The whole store at once."""

from crossgate._errors import CrossgateError
from crossgate._files import PathLike
from crossgate._progress import track
from crossgate._validation import checked
from crossgate.context import Store
from crossgate.correcting import storage
from crossgate.correcting.requests import checked_label
from crossgate.pipeline.batch import finding
from crossgate.pipeline.batch.finding import Found
from crossgate.pipeline.maintenance.quality import SceneQuality, quality_of, worst_first
from crossgate.pipeline.maintenance.upkeep import stored_scenes


@checked
def quality(*, store: PathLike | None = None) -> list[SceneQuality]:
    """How good each stored scene is, worst first."""
    home = Store(store)
    scenes = track(stored_scenes(home), "Judging scenes")
    return worst_first(quality_of(scene, home) for scene in scenes)


@checked
def find(phrase: str, *, store: PathLike | None = None) -> Found:
    """The scenes that have such a thing, as "a crib within 1 m of a window"."""
    home = Store(store)
    return finding.find(phrase, stored_scenes(home), home)


@checked
def relabel(
    label: str, new: str, *, undo: bool = False, store: PathLike | None = None
) -> list[str]:
    """Change a label in every scene, or `undo` that. Returns the scenes that were changed."""
    home, changed, failures = Store(store), [], []
    label, new = checked_label(label), checked_label(new)
    for scene in track(stored_scenes(home), "Relabelling"):
        try:
            if storage.relabel(home, scene, label, new, undo=undo):
                changed.append(scene)
        except CrossgateError as error:
            failures.append(error)
    if failures:
        raise CrossgateError(
            f"{len(changed)} scene(s) were changed, and {len(failures)} could not be. "
            f"A rerun does only those. The first: {failures[0]}"
        )
    return changed
