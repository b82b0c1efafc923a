"""The distances behind an answer on which object is the closest, or the farthest."""

from contextlib import suppress
from typing import NamedTuple

from crossgate.answering.rows import Trace
from crossgate.context import Context, Instance
from crossgate.operators import Unit
from crossgate.query.units import write
from crossgate.skills.binding import bind_among
from crossgate.skills.evidence import Refusal
from crossgate.skills.gaps import gap_between


class Ranked(NamedTuple):
    name: str
    length: float
    text: str
    pair: tuple[Instance, Instance]
    """The object that is measured from, and the one of this name."""

    def __str__(self) -> str:
        return f"{self.text} ({' to '.join(f'{one.label} {one.id}' for one in self.pair)})"


def ranking_in(context: Context, trace: Trace) -> list[Ranked]:
    """Of the candidates that were found, nearest first, measured as the skill measured them."""
    asked, bound = trace.constraint, trace.objects or {}
    ranking = asked and asked.objective.ranking
    if not (asked and ranking and ranking.to and bound.get(ranking.to.phrase)):
        return []
    by_id = {one.id: one for one in context.instances}
    origins = [by_id[one] for one in bound[ranking.to.phrase] if one in by_id]
    with suppress(Refusal):
        # Where a name means several, each candidate was measured from the nearest of them.
        role = bind_among(context, ranking.to.phrase, asked.names)
        origins += role.instances if ranking.to.is_bare else ()
    ranked, unit = [], "" if context.contract.scale.error is None else " m"
    for name in asked.objective.roles:
        with suppress(LookupError, ValueError):
            end, centres = by_id[bound[name][0]], bool(asked.objective.centres)
            gaps = {one: gap_between(context, one, end, centres) for one in origins}
            start = min(gaps, key=gaps.__getitem__)
            text = write(gaps[start], Unit.METRE) + unit
            ranked.append(Ranked(name, gaps[start], text, (start, end)))
    return sorted(ranked, key=lambda one: one.length)
