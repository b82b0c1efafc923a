"""Setting a model's reasoning apart from its answer, whatever marks its family uses."""

import re
from typing import NamedTuple

_WORD = r"(?:think(?:ing)?|thoughts?|reason(?:ing)?|analysis|reflection|scratchpad)"
# As in <think>, <seed:think>, <|begin_of_thought|>, <|START_THINKING|>, ◁think▷ and [THINK].
_OPENING = (
    rf"[<◁]\|?(?:\w{{1,12}}:|(?:begin|start)_(?:of_)?)?{_WORD}\|?[>▷]|\[think(?:ing)?\]"
    r"|<\|channel\|?>(?:analysis|thought)(?:<\|message\|>)?"
)
_CLOSING = (
    rf"[<◁]\|?(?:/(?:\w{{1,12}}:)?|end_(?:of_)?){_WORD}\|?[>▷]|\[/think(?:ing)?\]"
    r"|<channel\|>|<\|channel\|>final<\|message\|>"
)
MARK = re.compile(f"(?P<opening>{_OPENING})|{_CLOSING}", re.IGNORECASE)


class Parts(NamedTuple):
    reasoning: str
    answer: str
    is_finished: bool


def split_reasoning(text: str, *, is_open: bool = False) -> Parts:
    """`is_open` says that the prompt itself began the reasoning."""
    marks = list(MARK.finditer(text))
    is_unfinished = marks[-1]["opening"] is not None if marks else is_open
    if is_unfinished:
        return Parts(MARK.sub("", text), "", is_finished=False)
    if not marks:
        return Parts("", text, is_finished=True)
    first, last = marks[0], marks[-1]
    # Asked for the answer alone, a model may give it first and its reasons afterwards.
    before = text[: first.start()] if first["opening"] else ""
    answer = text[last.end() :].strip() or before
    return Parts(MARK.sub("", text[: last.start()]), answer, is_finished=True)
