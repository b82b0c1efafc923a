"""What geometry makes of a question, before the gate or any VLM sees it."""

from collections.abc import Sequence
from dataclasses import dataclass

from crossgate.answering.analysis import Analyst
from crossgate.context import Context
from crossgate.skills import (
    Choice,
    Constraint,
    Evidence,
    Refusal,
    choose_option,
    measure,
    parse_question,
)


@dataclass(frozen=True)
class Measured:
    constraint: Constraint | None
    evidence: Evidence | None = None
    skill_answer: str | None = None
    refusal: Refusal | None = None
    """Why there is no evidence."""
    by_vlm: bool = False
    """Whether a VLM wrote the constraint."""


def read_question(
    text: str, choices: Sequence[Choice], analyst: Analyst | None
) -> Constraint | Refusal:
    """By the rules or, where they do not cover it, by the VLM."""
    try:
        return parse_question(text, choices)
    except Refusal as refusal:
        return analyst.read(text, [choice.text for choice in choices]) if analyst else refusal


def measure_question(
    text: str,
    choices: Sequence[Choice],
    context: Context,
    analyst: Analyst | None = None,
    given: Constraint | None = None,
) -> Measured:
    constraint = given or read_question(text, choices, analyst)
    if isinstance(constraint, Refusal):
        return Measured(None, refusal=constraint)
    options = [choice.text for choice in choices]
    by_vlm = bool(analyst and (text, *options) in analyst.readings)
    try:
        if analyst:
            evidence = analyst.measure(context, constraint, text, options)
        else:
            evidence = measure(context, constraint)
        if not choices:
            return Measured(constraint, evidence, evidence.text, by_vlm=by_vlm)
        choice, evidence = choose_option(evidence, choices)
        return Measured(constraint, evidence, choice.letter, by_vlm=by_vlm)
    except Refusal as refusal:
        return Measured(constraint, refusal=refusal, by_vlm=by_vlm)
