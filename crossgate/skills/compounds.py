"""Answers made of several numbers: how each is written, and how far an option lies from it."""

import json
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from crossgate.operators import Box, Points, Pose, pose_distance

_POSE_KEYS = [
    key for n, t in enumerate("xyz", 1) for key in (f"r{n}1", f"r{n}2", f"r{n}3", f"t{t}")
]
_LEG = re.compile(
    r"move forward (\d+(?:\.\d+)?) ?m|turn (left|right) (\d+(?:\.\d+)?) ?(?:°|degrees)"
)
_STILL = "no significant movement"
_MAX_NUMBER = 1e9


class Compound(ABC):
    @abstractmethod
    def misfit(self, option: str) -> float:
        """How many of its own errors away the option is. `ValueError` if it is unreadable."""


def _fields(text: str) -> dict[str, Any]:
    # Python's way of printing a dictionary is read too.
    try:
        fields = json.loads(text.casefold().replace("'", '"'))
    except RecursionError as error:
        raise ValueError("nested too deeply") from error
    if not isinstance(fields, dict):
        raise ValueError("not an object")
    return fields


def _numbers(values: Any, *shape: int) -> Points:
    try:
        array = np.array(values, float).reshape(shape)
    except (OverflowError, TypeError) as error:
        raise ValueError("not numbers") from error
    if not np.all(np.abs(array) < _MAX_NUMBER):
        raise ValueError("a number is missing or too large")
    return array


def read_pose(text: str) -> Points:
    """The (3, 4) matrix of `{"tx": …, "r11": …}`."""
    fields = _fields(text)
    return _numbers([fields.get(key) for key in _POSE_KEYS], 3, 4)


def _rounded(values: Points, decimals: int) -> Any:
    return (np.round(values, decimals) + 0.0).tolist()


@dataclass(frozen=True)
class PoseValue(Compound):
    pose: Pose
    error: float
    turn_error: float

    def __str__(self) -> str:
        entries = dict(zip(_POSE_KEYS, _rounded(self.pose.as_matrix()[:3].ravel(), 2), strict=True))
        return json.dumps(dict(sorted(entries.items(), key=lambda item: item[0][0] != "t")))

    def misfit(self, option: str) -> float:
        other = Pose.from_matrix(read_pose(option), self.pose.parent, self.pose.child)
        apart, turned = pose_distance(self.pose, other)
        return math.hypot(apart.value / self.error, turned.value / self.turn_error)


@dataclass(frozen=True)
class BoxValue(Compound):
    box: Box
    error: float

    def __str__(self) -> str:
        return json.dumps(
            {
                "C_central_point": _rounded(self.box.center, 2),
                "C_lwh": _rounded(self.box.size, 2),
                "C_rotation_camera_from_box": _rounded(self.box.R_world_box, 2),
            }
        )

    def misfit(self, option: str) -> float:
        """By corners, so that it does not matter which way round a box names its axes."""
        fields = _fields(option)
        center = _numbers(fields.get("c_central_point", fields.get("central_point")), 3)
        size = _numbers(fields.get("c_lwh", fields.get("dimensions")), 3)
        if "c_rotation_camera_from_box" not in fields:
            sizes_apart = math.dist(sorted(size), sorted(self.box.size)) / 2
            return math.hypot(math.dist(center, self.box.center), sizes_apart) / self.error
        other = Box(center, size, _numbers(fields["c_rotation_camera_from_box"], 3, 3))
        apart = cdist(self.box.corners, other.corners)
        return float(max(apart.min(axis=0).mean(), apart.min(axis=1).mean())) / self.error


class Leg(NamedTuple):
    """A straight run in metres, or a turn in degrees to the left."""

    is_turn: bool
    amount: float
    error: float = 0.0


@dataclass(frozen=True)
class Legs(Compound):
    legs: tuple[Leg, ...]
    """Runs and turns by turns, beginning and ending with a run, which may have no length."""

    def __str__(self) -> str:
        words = [
            f"turn {'left' if leg.amount > 0 else 'right'} {abs(leg.amount):.0f}°"
            if leg.is_turn
            else f"move forward {leg.amount:.1f}m"
            for leg in self.legs
            if leg.amount
        ]
        return ", then ".join(words) or _STILL

    def misfit(self, option: str) -> float:
        other = _read_legs(option.casefold().strip(" ."))
        if len(other) != len(self.legs):
            return math.inf
        pairs = zip(self.legs, other, strict=True)
        return math.hypot(*((own.amount - leg.amount) / own.error for own, leg in pairs))


def _read_legs(text: str) -> Sequence[Leg]:
    legs = [Leg(False, 0)]
    for part in () if text == _STILL else re.split(r",? then |, ", text):
        match = _LEG.fullmatch(part)
        if match is None:
            raise ValueError("not a list of runs and turns")
        if match[1]:
            legs[-1] = Leg(False, legs[-1].amount + float(match[1]))
        else:
            legs += [Leg(True, float(match[3]) * (1 if match[2] == "left" else -1)), Leg(False, 0)]
    return legs
