"""An answer's trace as a worked solution."""

import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from crossgate.answering.rows import Trace
from crossgate.context import Context
from crossgate.operators import Unit
from crossgate.query.constraint import CameraFrame
from crossgate.skills.evidence import Refusal
from crossgate.skills.tracks import camera_of

STEPS = tomllib.loads(Path(__file__).with_name("steps.toml").read_text(encoding="utf-8"))
_MOST_DESCRIBED = 4


def worked_solution(trace: Trace, context: Context, question_type: str, answer: str) -> str:
    """Where things are, the operators that ran, and the result."""
    assert trace.constraint and trace.sentence
    sentence, ran = trace.sentence, trace.operators or ()
    own = STEPS["skills"].get(question_type)
    steps = [
        *(STEPS["operators"][name] for name in ran if name == "deduplicate"),
        *_objects(trace, context),
        *_camera(trace, context),
        *filter(None, [own]),
        *(STEPS["operators"][name] for name in ran if name != "deduplicate"),
        sentence[0].upper() + sentence[1:],
    ]
    return "\n".join([*(f"{n}. {step}." for n, step in enumerate(steps, 1)), f"Answer: {answer}"])


def _objects(trace: Trace, context: Context) -> Iterator[str]:
    by_id = {one.id: one for one in context.instances}
    for name, numbers in (trace.objects or {}).items():
        found = [by_id[number] for number in numbers]
        if len(found) == 1 and not found[0].moving:
            box = found[0].box
            size = " x ".join(f"{side:.2f}" for side in box.size) + _unit(context)
            yield f"Find the {name}: a box of {size}, centered at {_place(box.center, context)}"
        elif found and not any(one.moving for one in found):
            places = [_place(one.box.center, context) for one in found[:_MOST_DESCRIBED]]
            more = f" and {len(found) - len(places)} more" * (len(found) > len(places))
            yield f"Find the {name}: at {', '.join(places)}{more}"
        elif found:
            yield f"Follow the {name} through the frames"


def _camera(trace: Trace, context: Context) -> Iterator[str]:
    assert trace.constraint
    frame, objective = trace.constraint.frame, trace.constraint.objective
    moments = frame.at if isinstance(frame, CameraFrame) else None, objective.start, objective.end
    for moment in dict.fromkeys(filter(None, moments)):
        with suppress(Refusal):
            camera = camera_of(context)
            place = camera.path.at(camera.time_of(moment)).xyz
            yield f"Find the camera at {moment}: it is at {_place(place, context)}"


def _place(xyz: Iterable[float], context: Context) -> str:
    return f"({', '.join(f'{value:z.2f}' for value in xyz)}){_unit(context)}"


def _unit(context: Context) -> str:
    return " m" * (context.frame.unit is Unit.METRE)
