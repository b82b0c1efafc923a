"""What a kind of thing is usually like: its size, its width, and where its front is."""

from typing import Literal, NamedTuple

from crossgate.vocabulary.names import plain_label
from crossgate.vocabulary.tables import PRIORS


class SizePrior(NamedTuple):
    """A log-normal distribution."""

    metres: float
    spread: float
    """One standard deviation of the logarithm, which is about a share of the length."""


class FrontPrior(NamedTuple):
    """The most log-odds that each cue can give."""

    wide: float = 0
    backrest: float = 0
    wall: float = 2.5
    views: float = 1
    table: float = 0
    crowded: float = 0
    travels: str | None = None


_FRONTS = {
    name: FrontPrior(**{cue: value for cue, value in row.items() if cue != "of"})
    for row in PRIORS["fronts"]
    for name in row["of"]
}


def size_prior(label: str, of: Literal["longest", "top"]) -> SizePrior | None:
    known = PRIORS["sizes"].get(plain_label(label), {}).get(of)
    return SizePrior(*known) if known else None


def is_lengthwise(label: str) -> bool:
    return plain_label(label).rpartition(" ")[2] in PRIORS["lengthwise"]


def is_worktop(label: str) -> bool:
    return plain_label(label).rpartition(" ")[2] in PRIORS["worktops"]


def is_seat(label: str) -> bool:
    return plain_label(label).rpartition(" ")[2] in PRIORS["seats"]


def has_usual_height(label: str) -> bool:
    return size_prior(label, "top") is not None


def front_prior(label: str) -> FrontPrior | None:
    label = plain_label(label)
    return _FRONTS.get(label) or _FRONTS.get(plain_label(label.rpartition(" ")[2]))
