"""The matching rules of the CROSS paper's Table 8: which known mistake gives this wrong answer."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from crossgate.context import Context
from crossgate.evaluation.cases import Case
from crossgate.operators import (
    Amount,
    Vector,
    build_ego_basis,
    classify_sector,
    compose_se3,
    project_local,
    relative_se3,
    relative_vector,
)
from crossgate.query.constraint import CameraFrame, Constraint, FacingFrame
from crossgate.query.options import amount_in, sector_named, sequence_in
from crossgate.skills.binding import bind
from crossgate.skills.builtin.pose import given_pose
from crossgate.skills.catalog import default_skills
from crossgate.skills.compounds import PoseValue
from crossgate.skills.tracks import camera_of

CENTRE_DISTANCE = "centre distance"

_CENTRE_TOLERANCE = 0.05


def mistakes(
    case: Case, said: str | float, constraint: Constraint, context: Context
) -> Iterator[str]:
    """The rules that match, in the table's order. Raises `Refusal` if the context runs out."""
    texts = {choice.letter: choice.text for choice in case.choices}
    text, truth = (texts.get(str(value), str(value)) for value in (said, case.truth))
    quantity = constraint.objective.quantity
    if quantity == "distance" and _is_centre_distance(text, constraint, context):
        yield CENTRE_DISTANCE
    elif quantity == "direction":
        yield from _directions(sector_named(text), sector_named(truth), constraint, context)
    elif quantity == "route":
        turns, right_turns = sequence_in(text), sequence_in(truth)
        if len(turns) == len(right_turns) and all(
            turn in (right, _mirrored(right))
            for turn, right in zip(turns, right_turns, strict=True)
        ):
            yield "left-right turn swaps"
    elif quantity == "pose" and texts:
        for name, pose in _poses(constraint, context):
            if min(texts.values(), key=pose.misfit) == text:
                yield name


def _mirrored(text: str) -> str:
    return re.sub("left|right", lambda side: "left" if side[0] == "right" else "right", text)


def _is_centre_distance(text: str, constraint: Constraint, context: Context) -> bool:
    objective, given = constraint.objective, amount_in(text)
    if objective.centres or not (given and objective.unit):
        return False
    centred = Constraint(objective=objective.model_copy(update={"centres": True}))
    length, unit = default_skills().measure(context, centred).number, given[1] or objective.unit
    assert length is not None
    if unit.base is not objective.unit.base:
        return False
    return abs(Amount(given[0], unit).to(objective.unit) - length) <= _CENTRE_TOLERANCE * length


def _directions(said: str, truth: str, constraint: Constraint, context: Context) -> Iterator[str]:
    frame, objective = constraint.frame, constraint.objective
    assert isinstance(frame, FacingFrame) and objective.sectors is not None
    if said == _mirrored(truth):
        yield "left-right mirror"
    turned = Constraint(
        frame=frame.model_copy(update={"away": not frame.away}), objective=objective
    )
    if said == default_skills().measure(context, turned).value:
        yield "reversed facing"
    origin, target = (
        bind(context, name).instances[0].box.centroid for name in (frame.origin, *objective.roles)
    )
    along_y = build_ego_basis(origin, Vector(np.array([0.0, 1.0, 0.0]), origin.frame))
    local = project_local(relative_vector(origin, target), along_y)
    if said == classify_sector(local, objective.sectors)[0]:
        yield "fixed scene axes"


def _poses(constraint: Constraint, context: Context) -> Iterator[tuple[str, PoseValue]]:
    frame, camera = constraint.frame, camera_of(context)
    right = default_skills().measure(context, constraint).value
    assert isinstance(frame, CameraFrame) and isinstance(right, PoseValue)
    assert constraint.objective.end is not None
    start, end = (camera.pose(camera.time_of(m)) for m in (frame.at, constraint.objective.end))
    given = given_pose(start, frame)[0]
    motion = relative_se3(*(pose.with_axes(given.child.axes) for pose in (start, end)))
    unrotated = given.translation + motion.translation
    wrong = {
        "ego-as-world": replace(motion, parent=given.parent),
        "unrotated displacement": replace(compose_se3(given, motion), translation=unrotated),
        "initial pose": given,
    }
    return ((name, replace(right, pose=pose)) for name, pose in wrong.items())
