"""What a thing stands on or by, or in which of two places it is."""

from functools import partial

import numpy as np

from crossgate.context import LIKELY, Context
from crossgate.query.constraint import Constraint, is_placed
from crossgate.query.grammar import Parsed, Production
from crossgate.query.selection import ME, SIDES, Condition, Relation, Thing
from crossgate.query.signature import Signature
from crossgate.skills.evidence import Evidence
from crossgate.skills.skill import Skill
from crossgate.skills.worlds.engine import Worlds, draws
from crossgate.skills.worlds.voting import label_of, verdict

_SIDE_NAMES: dict[float | None, str] = {angle: name for name, angle in SIDES.items()} | {
    180: "behind"
}
# The odds of being named as a landmark grow with this power of a thing's size.
_LANDMARK = 4
_LANDMARKS = {"on": Relation.HOLDING, "under": Relation.COVERING}
_LANDMARKS |= {"by": Relation.NEXT_TO, "near": Relation.NEAR}


def place(context: Context, constraint: Constraint) -> Evidence:
    """Which of the tested conditions holds or, with none, what the thing is on, under or by."""
    worlds, objective = Worlds(context, constraint), constraint.objective
    thing = objective.things[0].as_one()
    chosen = worlds.one_of(thing)
    if not (tested := objective.tested):
        return verdict(worlds, np.array(_landmarks(worlds, thing)))
    fits = [worlds.of_each(partial(worlds.satisfying, condition=one), chosen) for one in tested]
    odds = [fit**2 * draws(f"either {place}") for place, fit in enumerate(fits)]
    worlds.support = worlds.support * np.maximum.reduce(np.broadcast_arrays(*fits))
    return verdict(worlds, np.array(objective.answers or [*map(str, tested)])[np.argmax(odds, 0)])


def _landmarks(worlds: Worlds, thing: Thing) -> list[str]:
    """In each world, words such as "on the desk"."""
    ways = {
        words: Thing(where=(Condition(relation=relation, to=(thing,)),))
        for words, relation in _LANDMARKS.items()
    }
    fits = ((w, worlds.select(one, is_sought=True).fit.max(axis=1)) for w, one in ways.items())
    words = next((words for words, fit in fits if fit.mean() > LIKELY), "near")
    odds = worlds.layout.girth**_LANDMARK if words in ("by", "near") else None
    return [
        f"{words} the {label_of(worlds.layout.instances[row])}"
        for row in worlds.one_of(ways[words], odds)
    ]


def _where(skill: Signature, parsed: Parsed) -> Constraint:
    is_where = all(one.startswith("where") for one in parsed.said("WHERE"))
    if not (is_where and parsed.things[0].name) or (is_placed(parsed.frame) and not parsed.options):
        raise ValueError("it asks for a direction")
    return skill.constraint([parsed.things[0].as_one()])


def _either(skill: Signature, parsed: Parsed) -> Constraint:
    conditions = parsed.conditions
    names = None
    if (sides := parsed.conditions)[0].to == (ME,) != sides[-1].to and sides[
        -1
    ].relation is Relation.SIDE:
        # "To the left or the right of the window" names the window once.
        if sides[0].bearing not in _SIDE_NAMES or sides[1].bearing not in _SIDE_NAMES:
            raise ValueError("these are no two sides")
        conditions = [sides[0].model_copy(update={"to": sides[1].to}), sides[1]]
        names = tuple(_SIDE_NAMES[one.bearing] for one in conditions)
    if len(parsed.things) > 1:
        conditions = [*conditions, conditions[0].model_copy(update={"to": (parsed.things[1],)})]
        names = tuple(one.to[0].name or "" for one in conditions)
    if len(set(conditions)) < 2 or any(one.to[0].ranking for one in conditions[1:] if one.to):
        raise ValueError("these are no two places")
    return skill.constraint([parsed.things[0].as_one()], tested=tuple(conditions), answers=names)


PLACE = Skill(
    name="place",
    measure=place,
    allows=("tested", "answers"),
    sentence="{moved}the place of the {a} is: {value}",
    description="one object. It gives what that stands on, or else by",
    cues="where",
    grammar=[
        Production("(WHERE IS | FIND) thing | WHERE thing IS", _where),
        Production("WHERE? IS thing (condition OR condition | related OR thing)", _either),
    ],
)
