"""What a user could do so that a question is measured, where it was not."""

from pathlib import Path

from crossgate.context import LIKELY, Basis, Context, Store
from crossgate.correcting.commands import command, quoted
from crossgate.correcting.known_length import is_measured
from crossgate.skills.evidence import Obstacle, QualityFlag

# The scene's report writes a correction's command, once the user has picked its object there.
_SCALE = "Set the scale from one length that you know."
_CHECK = "Check the objects, and put them right."
_FRONT = "Set the object's front."
_NAME_IT = "Give the one that you mean a name of its own."
_ADD = "If it is there, add it or rename what it was taken for."
_CORRECTIONS = (_SCALE, _CHECK, _FRONT, _NAME_IT, _ADD)
_FILM_AGAIN = "Film it again, walking slowly through the room in good light."
_MORE_STILLS = "A few stills need --profile paper. Or give many, each overlapping the next."
_WITH_THE_FLOOR = "Film it again with the floor in view."
_LEAST_PLACED = 0.8
_REMEDY = "When filming, "
_WHOLE = "Film the object whole, from further back and from several sides."
_ADVICE: dict[Obstacle | QualityFlag, str] = {
    Obstacle.NOT_FORMALISED: "Word it more plainly, or use a stronger VLM.",
    Obstacle.PERCEPTION_FAILED: "Check the models, and ask again: crossgate doctor",
    Obstacle.NO_GEOMETRY: _FILM_AGAIN,
    Obstacle.NOT_SEARCHED: _ADD,
    Obstacle.NOT_FOUND: _ADD,
    Obstacle.NOT_TOLD_APART: _NAME_IT,
    Obstacle.NO_SCALE: _SCALE,
    Obstacle.NO_FLOOR: _WITH_THE_FLOOR,
    Obstacle.NO_FRONT: _FRONT,
    Obstacle.NO_ASKER: "Say where you are and what you face, or give --viewer X,Y,HEADING.",
    QualityFlag.BROKEN_PATH: _FILM_AGAIN,
    QualityFlag.SCALE_NOT_MEASURED: _SCALE,
    QualityFlag.UNSURE_NAME: _ADD,
    QualityFlag.DOUBTFUL_OBJECT: _CHECK,
    QualityFlag.STAND_IN: _CHECK,
    QualityFlag.MISSING_CANDIDATE: _ADD,
    QualityFlag.FRAGMENTED: _CHECK,
    QualityFlag.AMBIGUOUS_ROLE: _NAME_IT,
    QualityFlag.UNSURE_FRONT: _FRONT,
    QualityFlag.AMBIGUOUS_WORDING: "Say exactly which measurement you mean.",
    QualityFlag.NOT_ALL_SEEN: _CHECK,
    QualityFlag.NO_WALLS: "Import boxes for the walls and the floor, or build from a capture.",
    QualityFlag.MOVING: "Give a time, as in 'at 3 s'.",
    QualityFlag.TRUNCATED: _WHOLE,
    QualityFlag.UNSTABLE_EXTENT: _WHOLE,
    QualityFlag.OPEN_FLOOR: "Film it again with all of the floor and its walls in view.",
    QualityFlag.INCOMPLETE: "Use a capture with depth, or --profile paper.",
}


def advise(
    context: Context,
    *causes: Obstacle | QualityFlag,
    name: str | None = None,
    store: Path | None = None,
) -> str | None:
    """For the first of the causes that can be helped. `name` is a thing not searched for.

    A command, if there is one, comes last, so that it is easy to copy.
    """
    made = context.provenance
    # With no geometry there is no object to correct either.
    has_nothing = context.contract.up.basis is Basis.UNKNOWN and Obstacle.NOT_FOUND in causes
    is_unplaced = has_nothing or {Obstacle.NO_GEOMETRY, QualityFlag.AT_LEAST} & {*causes}
    is_distorted = Obstacle.NO_SCALE in causes and context.contract.distorted
    if is_unplaced or is_distorted or QualityFlag.BROKEN_PATH in causes:
        return _MORE_STILLS if is_unplaced and _is_of_stills(context) else _remedies(context)
    if (
        Obstacle.NOT_SEARCHED in causes
        and not context.has_open_vocabulary
        and name
        and "options" in made.settings
        and Path(made.input_path).exists()
    ):
        return (
            f"Search for it, by asking about {quoted(made.input_path)} in "
            f"place of the scene, or by adding {quoted(name)} to --labels. If its segmenter "
            f"knows too few names, build with --segmenter sam2-siglip. "
            f"Or add it.{_how(_ADD, context, Store(store))}"
        )
    known = (text for cause, text in _ADVICE.items() if cause in causes)
    text = next(known, None if causes and isinstance(causes[0], Obstacle) else _CHECK)
    return text + _how(text, context, Store(store)) if text and text in _CORRECTIONS else text


def how_to_film_again(context: Context) -> str | None:
    """None unless its pictures leave it with a fault that no correction would mend."""
    contract, views = context.contract, context.trajectory
    # Views that contradict each other were likelier misread, and their warning says how.
    if not views or contract.contradiction:
        return None
    placed = sum(view.T_world_camera is not None for view in views) / len(views)
    if contract.up.basis is Basis.UNKNOWN or contract.is_broken or placed < _LEAST_PLACED:
        return _MORE_STILLS if _is_of_stills(context) else _remedies(context)
    return None if contract.floor_found else _WITH_THE_FLOOR


def _is_of_stills(context: Context) -> bool:
    return all(view.time is None for view in context.trajectory)


def _remedies(context: Context) -> str:
    """A check that failed in the build says what to do about it."""
    said = (text.partition(_REMEDY)[2] for text in context.contract.warnings)
    remedies = [remedy.rstrip(".") for remedy in said if remedy]
    return f"Film it again: {'; '.join(remedies)}." if remedies else _FILM_AGAIN


def _how(correction: str, context: Context, store: Store) -> str:
    if context.scene not in store:
        return ""
    whole = [
        one
        for one in context.instances
        if one.score >= LIKELY and is_measured(one) and not any(one.truncated)
    ]
    if correction == _SCALE and whole and not context.contract.distorted:
        one = max(whole, key=lambda one: one.score * one.box.size.max())
        scale = command("correct", context.scene, "scale", f"{one.id}=2m", store=store)
        return f" For example, if the longest side of {one.label} {one.id} is 2 m: {scale}"
    report = command("report", context.scene, out="report.html", store=store)
    return f" The scene's report shows how: {report}"
