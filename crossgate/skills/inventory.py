"""What a scene holds, counted as a question would count it."""

from contextlib import suppress

from crossgate.context import LIKELY, Context
from crossgate.query.selection import Thing
from crossgate.skills.binding import as_known_for
from crossgate.skills.builtin.count import SKILL
from crossgate.skills.caching import once_a_context
from crossgate.skills.evidence import Evidence, QualityFlag, Refusal
from crossgate.vocabulary.names import plain_label


def likely_names(context: Context) -> list[str]:
    """One label for each kind of thing that is likely there."""
    labels = [one.label for one in context.instances if one.score >= LIKELY]
    labels = labels or [one.label for one in context.sightings if one.score >= LIKELY]
    names: dict[str, str] = {}
    for label in labels:
        names.setdefault(plain_label(label), label)
    return list(names.values())


@once_a_context
def counts(context: Context) -> dict[str, Evidence]:
    """What "how many?" measures for each of the likely names, most first."""
    found = {}
    for name in likely_names(context):
        with suppress(Refusal, ValueError):
            asked = SKILL.constraint([Thing(name=name)])
            found[name] = SKILL.measure(as_known_for(context, asked), asked)
    return dict(sorted(found.items(), key=lambda item: -(item[1].number or 0)))


def left_out(context: Context) -> set[int]:
    """The likely objects that the count of their own name passes over, as repeats."""
    counted = {
        plain_label(name): set(evidence.bindings[name])
        for name, evidence in counts(context).items()
        if evidence.bindings
    }
    likely = (one for one in context.instances if one.score >= LIKELY)
    return {one.id for one in likely if one.id not in counted.get(plain_label(one.label), [one.id])}


def inventory(context: Context) -> str:
    """As in "3 chair, 1 sofa"."""
    return ", ".join(
        f"at least {one.text} {name}" if QualityFlag.AT_LEAST in one.flags else f"{one.text} {name}"
        for name, one in counts(context).items()
    )
