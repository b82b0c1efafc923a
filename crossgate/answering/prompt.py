"""What the VLM is asked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from crossgate._errors import CrossgateError
from crossgate._files import read_text
from crossgate.operators import Unit
from crossgate.query.constraint import COUNT, Constraint
from crossgate.query.options import Choice
from crossgate.query.units import UNIT_PATTERN, plural

# The context comes first, so that a server's cache holds it for the scene's next question.
DEFAULT_TEMPLATE = "{context}\n{question}\n{options}\n{evidence}\n{instruction}"
# Other braces, as in an example of JSON or in \boxed{}, are text.
_FIELD = re.compile(r"\{([a-z]{2,})\}")
# Questions that no skill covers can still ask for a number.
_ASKS_FOR_NUMBER = re.compile(rf"\bhow many\b|\bin (?:square |cubic )?(?:{UNIT_PATTERN}|seconds)\b")


@dataclass(frozen=True)
class Form:
    """The kind of answer that a question wants."""

    choices: Sequence[Choice] = ()
    numeric: bool = False
    unit: Unit | None = None
    counted: Sequence[str] = ()
    """The names of what a count is of."""
    question: str = field(default="", compare=False)

    @classmethod
    def of(cls, question: str, choices: Sequence[Choice], constraint: Constraint | None) -> "Form":
        if constraint is None:
            numeric = bool(_ASKS_FOR_NUMBER.search(question.casefold()))
            return cls(choices, numeric, question=question)
        objective = constraint.objective
        counted = objective.roles if objective.quantity == COUNT and objective.is_amount else ()
        return cls(choices, objective.is_amount, objective.unit, counted, question)

    @property
    def pattern(self) -> str | None:
        """A regular expression that a server can hold the reply to."""
        letters = "".join(choice.letter for choice in self.choices)
        answer = f"[{letters}]" if letters else r"-?[0-9]{1,9}(\.[0-9]{1,6})?" * self.numeric
        # Many models begin with a space, or with an empty line after their reasoning.
        return rf"[ \n]{{0,2}}{answer}" if answer else None


def read_template(path: Path, needed: Sequence[str]) -> str:
    """`needed` are the fields without which the VLM would not get what the row says it got."""
    template = read_text(path).strip()
    if unknown := set(_FIELD.findall(template)) - set(_FIELD.findall(DEFAULT_TEMPLATE)):
        known = ", ".join(DEFAULT_TEMPLATE.split())
        raise CrossgateError(f"{path}: {{{min(unknown)}}} is not one of {known}.")
    if missing := [name for name in needed if f"{{{name}}}" not in template]:
        raise CrossgateError(f"{path} must have {{{missing[0]}}} in it.")
    return template


def write_prompt(
    question: str,
    form: Form,
    evidence: str | None,
    context: str | None = None,
    template: str = DEFAULT_TEMPLATE,
) -> str:
    """A line of the template whose fields are all empty is left out."""
    fields = {
        "context": context or "",
        "question": question.strip(),
        "options": "\n".join(f"{choice.letter}. {choice.text}" for choice in form.choices),
        "evidence": evidence or "",
        "instruction": _instruction(form),
    }
    return "\n".join(
        _FIELD.sub(lambda found: fields[found[1]], line)
        for line in template.split("\n")
        if any(map(fields.get, names := _FIELD.findall(line))) or not names
    )


def _instruction(form: Form) -> str:
    if form.choices:
        return "Answer with the option's letter only."
    if form.numeric:
        return f"Answer with one number{f', in {plural(form.unit)}' if form.unit else ''}."
    return "Answer in a few words."
