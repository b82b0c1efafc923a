"""What one answer scores, by its benchmark's own way of reading a reply."""

import re
from typing import NamedTuple

from crossgate.answering.layouts import Layout
from crossgate.answering.reading import Recorded
from crossgate.evaluation.cases import Case, as_number

_TOLERANCES = [step / 20 for step in range(1, 11)]
# An error of exactly 10% is within 10%, whichever way floating point rounds it.
_ROUNDING = 1e-9
# In STI-Bench's order of preference.
_STI_FORMS = [
    re.compile(form.replace("X", "([a-e])"), re.IGNORECASE | re.MULTILINE)
    for form in (
        r"\(X\)",
        r"ans\s*=\s*['\"]?X",
        r"answer\s*[:=]\s*X",
        r"option\s+X",
        r"\bX\s*(?:is|was)\s*correct",
        r"\bX[.)]\s*$",
    )
]


class Mark(NamedTuple):
    credit: float
    """From 0 to 1."""
    reading: str | float | None
    """The letter, number or text that the prediction was taken for."""
    unparsed: bool
    """There was a reply, but no answer could be read in it."""
    injected: bool


def mark(case: Case, row: Recorded) -> Mark:
    reading = _read(case, row.prediction) if row.prediction else None
    unparsed = row.vlm_outcome in ("unreadable", "cut_off") or bool(
        row.prediction and reading is None
    )
    if isinstance(reading, float) and isinstance(case.truth, float):
        error, size = abs(reading - case.truth), abs(case.truth)
        credit = sum(error <= (share + _ROUNDING) * size for share in _TOLERANCES) / 10
    else:
        credit = float(reading is not None and _plain(reading) == _plain(case.truth))
    return Mark(credit, reading, unparsed, row.route == "evidence")


def _read(case: Case, prediction: str) -> str | float | None:
    word = prediction.split(" ")[0].rstrip(".").strip()
    if not case.choices:
        return as_number(word) if isinstance(case.truth, float) else prediction
    if case.layout is Layout.STI:
        found = next(filter(None, (form.search(prediction) for form in _STI_FORMS)), None)
        letter = found[1].upper() if found else prediction[-1]
    else:
        letter = prediction[0] if case.layout is Layout.DSI else word.upper()
    return letter if any(letter == choice.letter for choice in case.choices) else None


def _plain(text: object) -> str:
    return str(text).casefold().rstrip(".")
