"""Routes with turns to fill in. People wrote these for VSI-Bench, slips and all."""

import re
from collections.abc import Sequence
from itertools import pairwise

from crossgate.skills.constraint import Constraint, FacingFrame, Quantity
from crossgate.skills.parser.making import NAME, make
from crossgate.vocabulary.names import bare

_ROUTE = re.compile(
    rf"you are a robot beginning (?:at|by) (?P<start>{NAME}),? (?:and )?"
    r"(?:facing (?!into |out )(?:towards? |to )?+|(?P<away>with your back to ))"
    rf"(?P<toward>{NAME})\. you want to navigate to (?P<goal>{NAME})\. "
    r"you will perform the following actions \(note: for each \[please fill in\], choose either "
    r"'turn back,' 'turn left,' or 'turn right\.'\): (?P<steps>1\. .*) "
    r"you have reached the final destination\."
)
_NUMBER = re.compile(r"(?:^| )\d{1,2}\. ")
_STEP = re.compile(
    r"\[please fill in\]\.?"
    rf"|go for?ward (?:(?:until|untli)(?: past| passing)?|past|passing|through) (?P<to>{NAME})"
)


def read_route(text: str, options: Sequence[str]) -> Constraint | None:
    route = _ROUTE.fullmatch(text)
    if route is None:
        return None
    steps = []
    for part in _NUMBER.split(route["steps"])[1:]:
        step = _STEP.fullmatch(part)
        if step is None:
            return None
        steps.append(step["to"] and bare(step["to"]))
    # Of two turns in a row, only the sum could be measured.
    if None not in steps or (None, None) in pairwise(steps):
        return None
    frame = FacingFrame(
        origin=bare(route["start"]), toward=bare(route["toward"]), away=bool(route["away"])
    )
    return make(Quantity.ROUTE, [route["goal"]], frame=frame, steps=tuple(steps))
