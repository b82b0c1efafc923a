"""How big household things usually are. These are round everyday figures, not fitted to data."""

import math
from typing import NamedTuple

from crossgate.context import Instance
from crossgate.skills.names import plain_label


class Typical(NamedTuple):
    metres: float
    spread: float
    """One standard deviation of the logarithm, which is about a share of the length."""


_LONGEST = {
    "armchair": (0.95, 0.15),
    "backpack": (0.48, 0.2),
    "bathtub": (1.55, 0.12),
    "bed": (2.1, 0.1),
    "bicycle": (1.7, 0.12),
    "book": (0.27, 0.35),
    "bookshelf": (1.7, 0.35),
    "bottle": (0.25, 0.25),
    "chair": (0.87, 0.15),
    "clock": (0.32, 0.3),
    "coffee table": (1.0, 0.25),
    "counter": (2.0, 0.4),
    "cup": (0.12, 0.25),
    "desk": (1.5, 0.3),
    "dining table": (1.5, 0.35),
    "dishwasher": (0.83, 0.08),
    "door": (2.0, 0.15),
    "end table": (0.62, 0.2),
    "keyboard": (0.45, 0.15),
    "lamp": (0.7, 0.5),
    "laptop": (0.37, 0.15),
    "microwave": (0.55, 0.2),
    "mirror": (1.1, 0.4),
    "monitor": (0.58, 0.2),
    "nightstand": (0.62, 0.18),
    "office chair": (0.95, 0.15),
    "oven": (0.72, 0.25),
    "person": (1.7, 0.12),
    "piano": (1.5, 0.15),
    "pillow": (0.58, 0.25),
    "printer": (0.55, 0.3),
    "radiator": (1.1, 0.4),
    "refrigerator": (1.7, 0.22),
    "sink": (0.6, 0.25),
    "sofa": (2.0, 0.25),
    "stool": (0.58, 0.3),
    "stove": (0.72, 0.25),
    "suitcase": (0.65, 0.2),
    "table": (1.25, 0.42),
    "telephone": (0.25, 0.2),
    "toilet": (0.77, 0.12),
    "towel": (0.65, 0.35),
    "trash can": (0.5, 0.35),
    "tv": (1.0, 0.35),
    "washing machine": (0.87, 0.1),
    "whiteboard": (1.9, 0.35),
    "window": (1.6, 0.35),
}
# Furniture is built to the body, so how high it reaches varies less than how long it is.
_TOP = {
    "armchair": (0.85, 0.14),
    "bathtub": (0.55, 0.18),
    "chair": (0.87, 0.13),
    "counter": (0.92, 0.1),
    "desk": (0.76, 0.1),
    "dining table": (0.75, 0.13),
    "dishwasher": (0.85, 0.08),
    "door": (2.05, 0.08),
    "office chair": (0.95, 0.13),
    "refrigerator": (1.72, 0.2),
    "sink": (0.92, 0.12),
    "sofa": (0.85, 0.13),
    "stove": (0.95, 0.12),
    "table": (0.7, 0.22),
    "toilet": (0.77, 0.15),
    "washing machine": (0.87, 0.1),
}


def typical_length(label: str) -> Typical | None:
    """Of its longest side."""
    known = _LONGEST.get(plain_label(label))
    return known and Typical(*known)


def typical_top(label: str) -> Typical | None:
    """The height of its top above the floor."""
    known = _TOP.get(plain_label(label))
    return known and Typical(*known)


def oddness(instance: Instance) -> float | None:
    """By how many standard deviations its longest side is longer than is typical of its label."""
    typical, longest = typical_length(instance.label), float(instance.box.size.max())
    return typical and math.log(max(longest, 1e-3) / typical.metres) / typical.spread
