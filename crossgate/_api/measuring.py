"""For programs and agents that know what they want measured."""

from collections.abc import Mapping
from typing import Any

from crossgate._errors import CrossgateError
from crossgate._files import PathLike
from crossgate._validation import Many, Unchecked, checked
from crossgate.answering import Answer, Answerer, Question
from crossgate.answering.rows import viewer_from
from crossgate.context import Context, Store
from crossgate.correcting import load_corrected
from crossgate.perception.interfaces import ByFrame
from crossgate.query.options import label_options
from crossgate.skills.catalog import default_skills, skills_with
from crossgate.skills.skill import Skill


@checked
def from_arrays(
    points: Unchecked[ByFrame],
    poses: Unchecked[ByFrame],
    masks: Mapping[str, Unchecked[ByFrame]],
    *,
    up: str | None = None,
    scale_error: float | None = 0.1,
    times: Unchecked[ByFrame] | None = None,
    exact_masks: bool = False,
    name: str = "scene",
) -> Context:
    """Make a context in memory. Each ByFrame is a list, an array, or a dict by frame number.

    `points` are (H, W, 3) world points, NaN where unknown. `poses` are (4, 4) camera-to-world.
    `masks` gives, for each label, (H, W) masks, or (K, H, W) with each object keeping its place.
    `up` is the arrays' up axis, such as "y", if known. `scale_error` is the share by which lengths
    may be off, or None if they are not metres. `times` are seconds. `exact_masks` trusts them all.
    The context has a world of its own, with z up, so take places from it and not from the arrays.
    """
    from crossgate.perception.arrays import context_from

    return context_from(name, points, poses, masks, times, up, scale_error, exact_masks)


@checked
def measure(
    scene: str | Context,
    quantity: str,
    *objects: str,
    options: Many[str] = (),
    viewer: Mapping[str, Any] | str | None = None,
    skills: Many[Unchecked[str | Skill]] = (),
    store: PathLike | None = None,
    **fields: Any,
) -> Answer:
    """Run one skill, with no question to be read and no VLM. Other fields are keywords.

    The result's `skill_answer` is the value, `low` and `high` its interval, and `confidence` its
    expected score. Trust it if `route` is "evidence"; otherwise `reason` says why not.
    `viewer` is `{"position": [x, y], "heading": degrees from +x}`, and says what "me" means.
    """
    from crossgate.skills.spec import ConstraintSpec, problem_in

    context = scene if isinstance(scene, Context) else load_corrected(scene, Store(store))
    text = f"{quantity}: {', '.join(objects)}"
    question = Question(context.scene, text, tuple(options), viewer=viewer_from(viewer))
    in_use = skills_with(skills)
    try:
        spec = ConstraintSpec(quantity=quantity.strip().lower(), objects=list(objects), **fields)
        constraint = spec.as_constraint(
            in_use, [one.text for one in label_options(question.options)]
        )
    except ValueError as error:
        raise CrossgateError(f"This cannot be measured: {problem_in(error)}.") from error
    return Answerer(Store(store).root, skills=in_use).answer(question, context, constraint)


def guide() -> str:
    """A description of this library for an agent's prompt, made from its docstrings."""
    from crossgate.operators.manual import entry, manual
    from crossgate.skills.spec import spec_manual

    return "\n".join(
        [
            "`import crossgate` measures a 3D scene. Lengths are metres, and z is up.",
            entry(from_arrays),
            entry(measure),
            spec_manual(default_skills()),
            "crossgate.ask(context, question, options=[...]) reads a question, and gives the same.",
            "Each of `context.instances` has a label, a score, a box and a surface.",
            "For anything else, `from crossgate.operators import ...`:",
            manual(),
        ]
    )
