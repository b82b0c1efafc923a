"""What the VLM is asked, and what its reply is taken to mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from crossgate.operators import Amount, Unit
from crossgate.query.constraint import Constraint
from crossgate.query.options import NUMBER_WORDS, Choice
from crossgate.query.units import UNIT_PATTERN, plural, unit_spelled, write

# Questions that no skill covers can still ask for a number.
_ASKS_FOR_NUMBER = re.compile(rf"\bhow many\b|\bin (?:square |cubic )?(?:{UNIT_PATTERN}|seconds)\b")
_NUMBER_WORD = re.compile(rf"(?<![\w-])(?:{'|'.join(NUMBER_WORDS)})(?![\w-]| hundred)")
_AMOUNT = re.compile(
    r"(?<![\w.,])(-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)(?![.,]?\d|d\b)"
    rf"(?: ?((?!in\b)(?:{UNIT_PATTERN}))(?![\w/]))?"
)
_LETTER = re.compile(
    r"^\W*([A-Za-z])\s*(?:[.):*]|$)|\b(?i:answer|option)(?i: is)?\W+([A-Z])\b(?! [a-z])"
)


@dataclass(frozen=True)
class Form:
    """The kind of answer that a question wants."""

    choices: Sequence[Choice] = ()
    numeric: bool = False
    unit: Unit | None = None

    @classmethod
    def of(cls, question: str, choices: Sequence[Choice], constraint: Constraint | None) -> "Form":
        if constraint is None:
            return cls(choices, numeric=bool(_ASKS_FOR_NUMBER.search(question.casefold())))
        objective = constraint.objective
        return cls(choices, objective.is_amount, objective.unit)


def write_prompt(question: str, form: Form, evidence: str | None) -> str:
    lines = [question.strip(), *(f"{choice.letter}. {choice.text}" for choice in form.choices)]
    if evidence:
        lines.append(evidence)
    if form.choices:
        lines.append("Answer with the option's letter only.")
    elif form.numeric:
        lines.append(f"Answer with one number{f', in {plural(form.unit)}' if form.unit else ''}.")
    else:
        lines.append("Answer in a few words.")
    return "\n".join(lines)


def read_reply(reply: str, form: Form) -> str | None:
    """The reply as a prediction, or None if it gives no single answer of the wanted kind."""
    if form.choices:
        return _letter(reply, form.choices)
    if form.numeric:
        return _number(reply.casefold(), form.unit)
    return reply.strip() or None


def _letter(reply: str, choices: Sequence[Choice]) -> str | None:
    match = _LETTER.search(reply.strip())
    if match and (letter := (match[1] or match[2]).upper()) in {c.letter for c in choices}:
        return letter
    named = [
        choice.letter
        for choice in choices
        if re.search(rf"(?<![\w.-]){re.escape(choice.text)}(?![\w-]|\.\d)", reply, re.IGNORECASE)
    ]
    return named[0] if len(named) == 1 else None


def _number(reply: str, asked: Unit | None) -> str | None:
    amounts = _AMOUNT.findall(reply) or _AMOUNT.findall(
        _NUMBER_WORD.sub(lambda word: NUMBER_WORDS[word[0]], reply)
    )
    if not amounts:
        return None
    digits, spelling = amounts[0]
    digits = str(digits).replace(",", "")
    given = unit_spelled(spelling) if spelling else None
    if asked and given and given is not asked:
        same_kind = given.base is asked.base
        return write(Amount(float(digits), given).to(asked), asked) if same_kind else None
    return digits
