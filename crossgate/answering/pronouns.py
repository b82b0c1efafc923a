"""The "it" of a question that follows another, or that goes with a pointing finger."""

import re
from dataclasses import replace

from crossgate._errors import CrossgateError
from crossgate.answering.rows import Question
from crossgate.context import Context
from crossgate.query.options import label_options
from crossgate.skills.catalog import Skills
from crossgate.skills.evidence import Refusal
from crossgate.skills.worlds.voting import label_of

_IT = re.compile(r"\bit\b(?!['\N{RIGHT SINGLE QUOTATION MARK}])", re.IGNORECASE)
_ITS = re.compile(r"\bits (\w+)", re.IGNORECASE)


def with_it_named(question: Question, number: int, context: Context, skills: Skills) -> Question:
    """Unless it makes sense only as it is, like "does the desk have a lamp on it?"."""
    meant = next((one for one in context.instances if one.id == number), None)
    if meant is None:
        raise CrossgateError(f"{context.scene!r} has no object {number}.")
    name = f"{label_of(meant)} {number}"
    text = _ITS.sub(rf"the \1 of {name}", _IT.sub(name, question.text))
    named = replace(question, text=text)
    return question if _is_read(question, skills) and not _is_read(named, skills) else named


def _is_read(question: Question, skills: Skills) -> bool:
    try:
        skills.parse(question.whole_text, label_options(question.options), question.viewer)
    except Refusal:
        return False
    return True
