"""The second stage where no skill fits: the VLM writes code, under the frozen constraint."""

import ast
import json
import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, pstdev
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, TypeAdapter, ValidationError

from crossgate import operators
from crossgate.answering.analysis import sandbox
from crossgate.answering.analysis.variations import WITHIN_ERRORS, Variables, variations
from crossgate.context import Context
from crossgate.operators.manual import functions_for, manual
from crossgate.operators.recording import replay
from crossgate.query.constraint import CameraFrame, Constraint, WorldFrame
from crossgate.skills.binding import bind, role_flags
from crossgate.skills.ego_frames import ego_frames
from crossgate.skills.evidence import (
    MIN_AGREEMENT,
    Evidence,
    Obstacle,
    QualityFlag,
    Refusal,
    flags_raised,
)
from crossgate.skills.fronts import SURE
from crossgate.skills.scale import scale_flags
from crossgate.skills.spec import problem_in
from crossgate.skills.tracks import role_at
from crossgate.vlm import Vlm

TRIES = 3

_NEW_FRAMES = {"Frame", "Pose", "advance_agent", "build_ego_basis", "project_local"}
_AXES = {
    True: "z is up. x and y have no meaning.",
    False: "x is forward (north, if a compass is given), y is left and z is up, from the viewer.",
}


class _Program(BaseModel):
    model_config = ConfigDict(extra="forbid")

    code: Annotated[str, Field(max_length=6000)]


class _Result(BaseModel):
    value: (
        int | FiniteFloat | Annotated[str, Field(max_length=80, pattern=r"^[^\n\r]+$")] | None
    ) = None
    error: Annotated[str, Field(max_length=300)] | None = None
    ran: list[str] = []


def solve(
    vlm: Vlm, question: str, options: Sequence[str], context: Context, constraint: Constraint
) -> Evidence:
    frame, unit = constraint.frame, constraint.objective.unit
    at = frame.at if isinstance(frame, CameraFrame) else None
    roles = [role_at(context, name, at) if at else bind(context, name) for name in constraint.names]
    ways = ego_frames(context, frame, {role.name: role.instances[0] for role in roles})
    if not ways:
        raise Refusal(Obstacle.DEGENERATE, "the objects that fix the frame stand on one spot")
    ego = None if isinstance(frame, WorldFrame) else ways[0]
    scenes = variations(context, roles, ego, with_path=at is not None)
    types = ["Amount", "Box", "Point", "Unit", "Vector"]
    types += ["Sectors"] * bool(ego) + ["Path"] * bool(at)
    offered = [*types, *(function.__name__ for function in functions_for(types))]
    prompt = _prompt(question, options, constraint, scenes[0], types)

    for _ in range(TRIES):
        reply = vlm.reply((), prompt, _Program.model_json_schema())
        try:
            code = _Program.model_validate_json(reply.text).code
            _check_keeps_the_frame(code)
            value, others = _values(sandbox.run((code, offered, unit, scenes)), len(scenes))
            break
        except (ValueError, sandbox.StoppedError) as error:
            problem = problem_in(error) if isinstance(error, ValueError) else str(error)
            prompt += (
                f"\nYou wrote: {json.dumps(reply.text[:6000])}\nIt failed: {json.dumps(problem)}"
            )
    else:
        raise Refusal(Obstacle.NOT_SOLVED, f"the solver's code failed {TRIES} times ({problem})")

    evidence = _with_spread(constraint, value, others)
    several = any(len(role.instances) > 1 for role in roles if role.name in frame.names)
    doubts = role_flags(roles) | {
        QualityFlag.AMBIGUOUS_ROLE: several,
        QualityFlag.NEAR_BOUNDARY: evidence.agreement < MIN_AGREEMENT,
        QualityFlag.UNSURE_FRONT: ways[0].chance < SURE,
    }
    return replace(
        evidence,
        bindings={role.name: tuple(one.id for one in role.instances) for role in roles},
        existence=math.prod(role.existence for role in roles),
        trust=ways[0].chance,
        flags=flags_raised(doubts) + (scale_flags(context) if unit else ()),
    )


def _prompt(
    question: str,
    options: Sequence[str],
    constraint: Constraint,
    scene: Variables,
    types: list[str],
) -> str:
    unit, counts = constraint.objective.unit, {n: len(b) for n, b in scene["objects"].items()}
    wanted = f"an Amount that converts to {unit}" if unit else "a number, a bool or a few words"
    lines = [
        'Write Python that computes the answer, and reply as {"code": "..."}.',
        f"Question: {json.dumps(question, ensure_ascii=False)}",
        *([f"Options: {json.dumps(list(options), ensure_ascii=False)}"] if options else []),
        f"The constraint is fixed: {constraint.model_dump_json(exclude_none=True)}",
        f"All values are already in its frame: {_AXES[isinstance(constraint.frame, WorldFrame)]}",
        f"`objects` maps each name to a list of Box, with these lengths: {json.dumps(counts)}",
        *(["`camera_path` is the camera's Path."] if "camera_path" in scene else []),
        f"Set `answer` to {wanted}" + ", which is one option's text." * bool(options and not unit),
        "Files and the network are out of reach. np, math and these are defined:",
        manual(types),
    ]
    return "\n".join(lines)


def _check_keeps_the_frame(code: str) -> None:
    """This keeps an honest model to the constraint. Safety is the sandbox's job."""
    try:
        nodes = list(ast.walk(ast.parse(code)))
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError(f"it is not Python: {error}") from error
    for node in nodes:
        name = next(
            filter(None, (getattr(node, part, None) for part in ("id", "attr", "name"))), ""
        )
        is_set = isinstance(getattr(node, "ctx", None), ast.Store)
        if name in _NEW_FRAMES or (is_set and name in ("frame", "constraint")):
            raise ValueError("the frame is fixed, and no other may be made")


def _values(printed: bytes, count: int) -> tuple[str | float, list[str | float | None]]:
    """The answer, and those within the scene's errors."""
    try:
        results = TypeAdapter(list[_Result]).validate_json(printed.rstrip().rpartition(b"\n")[2])
    except ValidationError:
        raise ValueError("its answer is too long, or is no finite number") from None
    if len(results) != count or results[0].value is None:
        raise ValueError((results and results[0].error) or "it gave no answer")
    value, *others = (result.value for result in results)
    assert value is not None
    if all(other in (value, None) for other in others[WITHIN_ERRORS:]):
        raise ValueError("its answer is the same wherever the objects are, so it measures nothing")
    replay(name for name in results[0].ran if name in operators.__all__)
    return value, others[:WITHIN_ERRORS]


def _with_spread(
    constraint: Constraint, value: str | float, others: Sequence[str | float | None]
) -> Evidence:
    if isinstance(value, str):
        same = fmean(other == value for other in others)
        return Evidence(constraint, value, 0.0, margin=1.0, agreement=same)
    numbers = [other for other in others if isinstance(other, int | float)]
    error = math.hypot(pstdev([value, *numbers]), fmean([value, *numbers]) - value)
    value = value if constraint.objective.unit else round(value, 3)
    return Evidence(constraint, value, error, agreement=len(numbers) / len(others))
