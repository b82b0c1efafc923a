"""The names that other tools give a box's fields."""

import re
from functools import lru_cache
from typing import NamedTuple

LABELS = ("label", "class_name", "category_name", "category", "class", "name")
YAWS = ("yaw", "heading", "heading_angle", "yaw_angle", "angle", "theta")
QUATERNIONS = ("quaternion", "quat", "orientation")
EULERS = ("euler", "euler_angles", "rotation_euler", "rpy")
UNITS = ("", "_rad", "_radians", "_deg", "_degrees")
QUATERNION_COLUMNS = "qx qy qz qw"


def _columns(*forms: str) -> list[str]:
    return [" ".join(map(form.format, "xyz")) for form in forms]


def _corner(end: str, number: int) -> list[str]:
    names = end, f"{end}_corner", f"{end}_bound", f"bbox_{end}", f"aabb_{end}"
    return [*names, *_columns(f"{end}_{{}}", f"{{}}_{end}", f"{{}}{number}")]


def _spellings(up: str) -> dict[str, list[str]]:
    """Of each list, the first that a row has is read. Spaces part the columns of one value."""
    # Each is a yaw only where its axis is the vertical. Otherwise it is one of three Euler angles.
    about_up = f"rotation_{up}", f"rot_{up}", f"r{up}"
    return {
        "scene": ["scene", "scene_name", "scene_id", "scan_id"],
        "label": [*LABELS],
        "center": [
            "center",
            "centre",
            "centroid",
            *_columns("center_{}", "centre_{}", "c{}", "{}"),
        ],
        "size": ["size", "dimensions", *_columns("size_{}", "d{}", "s{}")]
        + ["length width height"] * (up == "z"),
        "bottom": [
            "bottom_center",
            "bottom_centre",
            *(
                " ".join(form.format(axis) if axis == up else axis for axis in "xyz")
                for form in ("{}_bottom", "bottom_{}")
            ),
        ],
        "half": [
            *(f"half_{name}" for name in ("extents", "extent", "size", "sizes", "lengths")),
            *_columns("half_{}", "half_extent_{}", "h{}"),
        ],
        "min": _corner("min", 1),
        "max": _corner("max", 2),
        "score": ["score", "confidence", "conf", "probability", "prob", "detection_score"],
        "turn": [
            "rotation",
            "rotation_matrix",
            *(name + order for order in ("_xyzw", "_wxyz", "") for name in QUATERNIONS),
            QUATERNION_COLUMNS,
            *(name + unit for name in (*YAWS, *about_up, *EULERS) for unit in UNITS),
            *(f"rotation{unit}" for unit in UNITS[1:]),
        ],
    }


class Source(NamedTuple):
    spelling: str
    keys: tuple[str, ...]
    """As the row has them."""


@lru_cache(maxsize=64)
def sources_in(keys: tuple[str, ...], up: str) -> dict[str, Source]:
    """Where each field is in a row with these keys. `yawDeg` and `yaw (deg)` are `yaw_deg`."""
    given = {_squeezed(key): key for key in reversed(keys)}
    found: dict[str, Source] = {}
    for field, spellings in _spellings(up).items():
        for spelling in spellings:
            own = [
                one if one in keys else given.get(_squeezed(one), "") for one in spelling.split()
            ]
            if all(own):
                found.setdefault(field, Source(spelling, tuple(own)))
    return found


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]", "", name)
