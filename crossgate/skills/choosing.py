"""Which of a question's options the evidence picks."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from crossgate.operators import Amount, Unit, match_candidate, rank_with_margin
from crossgate.query.options import Choice, amount_in, sequence_in, sides_in
from crossgate.skills.compounds import Compound
from crossgate.skills.evidence import Evidence, Obstacle, QualityFlag, Refusal
from crossgate.skills.skill import Skill
from crossgate.vocabulary.names import bare, same_thing

# An option may be the nearest and still be nowhere near the measurement.
_MAX_OPTION_ERRORS = 3
_MAX_OPTION_SHARE = 0.25
_MAX_COMPOUND_ERRORS = 6
_OF_SIDES = ("dimensions", "room dimensions")


def choose_option(
    evidence: Evidence, choices: Sequence[Choice], skill: Skill
) -> tuple[Choice, Evidence]:
    """The option that the evidence picks, and the evidence with its margin to the next one."""
    if evidence.precedence:
        evidence = _likeliest_order(evidence, choices, skill)
    value = evidence.value
    if skill.name in _OF_SIDES and (nearest := _nearest_sides(evidence, choices)):
        index, margin = nearest
    elif isinstance(value, str | tuple):
        return _naming(value, skill, choices), evidence
    elif isinstance(value, Compound):
        index, margin = _nearest_compound(value, choices)
        margin *= evidence.error
    else:
        index, margin = _nearest_amount(value, evidence, choices)
    close = (QualityFlag.CLOSE_OPTIONS,) if margin <= evidence.error else ()
    return choices[index], replace(evidence, margin=margin, flags=evidence.flags + close)


def _likeliest_order(evidence: Evidence, choices: Sequence[Choice], skill: Skill) -> Evidence:
    """Of the orders that the options give, one is true. Each pair counts as its own witness."""
    assert evidence.precedence and isinstance(evidence.value, tuple)
    names, chances = evidence.value, {}
    for words in (sequence_in(choice.text) for choice in choices):
        order = tuple(name for word in words for name in names if same_thing(word, name))
        if sorted(order) == sorted(names):
            chances[order] = math.prod(evidence.precedence[pair] for pair in combinations(order, 2))
    if not chances:
        return evidence
    best = max(chances, key=chances.__getitem__)
    agreement = chances[best] / sum(chances.values())
    sentence = skill.state(evidence.constraint, ", ".join(best), evidence.bindings)
    return replace(evidence, value=best, agreement=agreement, sentence=sentence)


def _naming(value: str | tuple[str, ...], skill: Skill, choices: Sequence[Choice]) -> Choice:
    def names_it(text: str) -> bool:
        if isinstance(value, tuple):
            words = sequence_in(text)
            return len(words) == len(value) and all(map(same_thing, words, value))
        if skill.spelling is None:
            return same_thing(bare(text), value)
        return (spelled := skill.spelling(text)) is not None and spelled in (
            value,
            skill.spelling(value),
        )

    matching = [choice for choice in choices if names_it(choice.text)]
    if len(matching) != 1:
        how_many = "several options name" if matching else "no option names"
        raise Refusal(Obstacle.NO_MATCHING_OPTION, f"{how_many} what was measured")
    return matching[0]


def _nearest_amount(
    value: float, evidence: Evidence, choices: Sequence[Choice]
) -> tuple[int, float]:
    unit = evidence.constraint.objective.unit or Unit.ONE
    amounts = []
    for choice in choices:
        given = amount_in(choice.text)
        if given is None or (given[1] or unit).base is not unit.base:
            raise Refusal(Obstacle.NO_MATCHING_OPTION, "the options are not all plain amounts")
        amounts.append(Amount(given[0], given[1] or unit))
    match = match_candidate(Amount(value, unit), amounts, Amount(evidence.error, unit))
    off = amounts[match.nearest].to(unit) - value
    reach = max(_MAX_OPTION_ERRORS * evidence.error, _MAX_OPTION_SHARE * abs(value))
    is_count = unit is Unit.ONE and float(value).is_integer()
    if abs(math.remainder(off, 360) if unit is Unit.DEGREE else off) > reach * (not is_count):
        raise Refusal(Obstacle.NO_MATCHING_OPTION, "no option is near the measured value")
    return match.nearest, match.margin.value


def _nearest_sides(evidence: Evidence, choices: Sequence[Choice]) -> tuple[int, float] | None:
    """By the side that is furthest off. None unless every option gives as many sides."""
    unit = evidence.constraint.objective.unit or Unit.METRE
    own, misfits = [float(side) for side in evidence.text.split(" x ")], []
    for sides in (sides_in(choice.text, unit) for choice in choices):
        if sides is None or len(sides) != len(own):
            return None
        # Length and width come in either order, and any height last.
        sides[:2] = sorted(sides[:2], reverse=True)
        misfits.append(Amount(max(abs(a - b) for a, b in zip(sides, own, strict=True)), unit))
    (best, *_), lead = rank_with_margin(misfits)
    if misfits[best].value > max(_MAX_OPTION_ERRORS * evidence.error, evidence.margin or 0):
        raise Refusal(Obstacle.NO_MATCHING_OPTION, "no option is near the measured value")
    return best, min(lead.value / 2, max(own))


def _nearest_compound(value: Compound, choices: Sequence[Choice]) -> tuple[int, float]:
    """The margin is in the value's own errors."""
    try:
        misfits = [value.misfit(choice.text) for choice in choices]
    except ValueError as error:
        raise Refusal(Obstacle.NO_MATCHING_OPTION, "an option could not be read") from error
    if min(misfits) > _MAX_COMPOUND_ERRORS:
        raise Refusal(Obstacle.NO_MATCHING_OPTION, "no option is near the measured value")
    order, lead = rank_with_margin([Amount(misfit, Unit.ONE) for misfit in misfits])
    return order[0], min(lead.value / 2, _MAX_COMPOUND_ERRORS)
