"""Where a thing is: on which side of the asker, or on what."""

import numpy as np

from crossgate.context import LIKELY, Context
from crossgate.query.constraint import Constraint
from crossgate.query.grammar import Parts, Production
from crossgate.query.selection import ME, SIDES, Condition, Relation, Thing
from crossgate.query.signature import Signature
from crossgate.query.tokens import bearing_in, purpose_in, words_of
from crossgate.skills.evidence import Evidence
from crossgate.skills.selecting.relations import off_by
from crossgate.skills.selecting.verdicts import label_of, verdict
from crossgate.skills.selecting.worlds import Worlds
from crossgate.skills.skill import Skill

_WAYS, _SIDES = ("forward", "left", "backward", "right"), ("front", "left", "behind", "right")
_SIDE_NAMES: dict[float, str] = {angle: name for name, angle in SIDES.items()} | {180: "behind"}
# People say left or right of what is this many degrees nearer to the front or the back.
_SIDEWAYS_BIAS = 40
# Of several that would do, the odds of one fall by e over this many metres.
_DETOUR = 1.0
# The odds of being named as a landmark grow with this power of a thing's size.
_LANDMARK = 4
_LANDMARKS = {"on": Relation.HOLDING, "under": Relation.COVERING}
_LANDMARKS |= {"by": Relation.NEXT_TO, "near": Relation.NEAR}


def side(context: Context, constraint: Constraint) -> Evidence:
    worlds, objective = Worlds(context, constraint), constraint.objective
    words = objective.offered or _SIDES
    odds = None
    if len(worlds.select(thing := objective.all_things[0].as_one()).rows) > 1:
        everything = np.arange(len(worlds.layout.instances))
        odds = np.exp(-np.minimum(worlds.reaches(everything) / _DETOUR, 30))
    angles = worlds.of_each(worlds.bearings, worlds.one_of(thing, odds))
    bearings = np.array([bearing_in(word) for word in words], float)
    bias = _SIDEWAYS_BIAS * worlds.draws("sideways")[:, None] * (np.abs(bearings) == 90)
    misses = off_by(angles[:, None], bearings) - bias
    return verdict(worlds, constraint, np.array(words)[misses.argmin(axis=1)])


def place(context: Context, constraint: Constraint) -> Evidence:
    """Which of the tested conditions holds or, with none, what the thing is on, under or by."""
    worlds, objective = Worlds(context, constraint), constraint.objective
    thing = objective.all_things[0].as_one()
    chosen = worlds.one_of(thing)
    if tested := objective.tested:
        fits = np.array(
            [worlds.of_each(lambda r, c=one: worlds.satisfying(r, c), chosen) for one in tested]  # type: ignore[misc]
        )
        worlds.weights = worlds.weights * fits.max(axis=0)
        odds = fits**2 * worlds.draws("either", len(tested)).T
        return verdict(
            worlds,
            constraint,
            np.array(objective.offered or [*map(str, tested)])[odds.argmax(axis=0)],
        )
    return verdict(worlds, constraint, _landmarks(worlds, thing))


def _landmarks(worlds: Worlds, thing: Thing) -> list[str]:
    """In each world, words such as "on the desk"."""
    ways = {
        words: Thing(where=(Condition(relation=relation, to=(thing,)),))
        for words, relation in _LANDMARKS.items()
    }
    fits = ((w, worlds.select(one, is_sought=True).fit.max(axis=1)) for w, one in ways.items())
    words = next((words for words, fit in fits if fit.mean() > LIKELY), "near")
    odds = worlds.layout.girth**_LANDMARK if words in ("by", "near") else None
    return [f"{words} the {label_of(worlds, row)}" for row in worlds.one_of(ways[words], odds)]


def _side_of(skill: Signature, parts: Parts, thing: Thing, words: tuple[str, ...]) -> Constraint:
    if not thing.name or any(one.to == (ME,) and one.bearing is not None for one in thing.where):
        raise ValueError("its side is already said")
    words = tuple(option.casefold() for option in parts.options) or words
    for word in words:
        if [one.symbol for one in words_of(f"{word} ,")] != ["SIDE", "COMMA"]:
            raise ValueError("an option is no side")
    return skill.about([thing.as_one()], offered=words)


def _which_way(skill: Signature, parts: Parts) -> Constraint:
    purposes = [Thing(name=purpose_in(text)) for text in parts.said("PURPOSE")]
    return _side_of(skill, parts, (parts.things or purposes)[0], _WAYS)


def _where(skill: Signature, parts: Parts) -> Constraint:
    """Without an asker, it is where the thing stands."""
    if parts.said("RELATION") not in ([], ["on"], ["in"]):
        raise ValueError("a relation lacks its object")
    if parts.has_asker or parts.said("ME") or parts.said("WHICH_SIDE"):
        return _side_of(skill, parts, parts.things[0], _SIDES)
    return PLACE.about([parts.things[0].as_one()])


def _either(skill: Signature, parts: Parts) -> Constraint:
    conditions = parts.conditions
    if all(one.to == (ME,) and one.bearing in SIDES.values() for one in conditions):
        words = tuple(_SIDE_NAMES[one.bearing or 0] for one in conditions)
        return _side_of(skill, parts, parts.things[0], words)
    names = None
    if (sides := parts.conditions)[0].to == (ME,) and sides[-1].relation is Relation.SIDE:
        # "To the left or the right of the window" names the window once.
        if sides[0].bearing not in _SIDE_NAMES or sides[1].bearing not in _SIDE_NAMES:
            raise ValueError("these are no two sides")
        conditions = [sides[0].model_copy(update={"to": sides[1].to}), sides[1]]
        names = tuple(_SIDE_NAMES[one.bearing or 0] for one in conditions)
    if len(parts.things) > 1:
        conditions = [*conditions, conditions[0].model_copy(update={"to": (parts.things[1],)})]
        names = tuple(one.to[0].name or "" for one in conditions)
    if len(set(conditions)) < 2 or any(one.to[0].ranking for one in conditions[1:] if one.to):
        raise ValueError("these are no two places")
    return PLACE.about([parts.things[0].as_one()], tested=tuple(conditions), offered=names)


PLACE = Skill(
    name="place",
    measure=place,
    selects=True,
    allows=("tested", "offered"),
    sentence="{turned}the place of the {a} is: {value}",
    description="one object. It gives what that stands on, or else by",
    cues="where",
)
SIDE = Skill(
    name="side",
    measure=side,
    selects=True,
    needs_asker=True,
    allows=("offered",),
    sentence="{turned}from my place, the direction of the {a} is {value}",
    description="one object. It gives the side of the asker that it is on",
    cues="where|direction|way|side|left|right",
    grammar=[
        Production(
            "WHICH_WAY (GOAL thing | PURPOSE) | (GOAL thing | PURPOSE) WHICH_WAY", _which_way
        ),
        Production("HOW_TO_GET thing", _which_way),
        Production(
            "((WHERE | WHICH_SIDE) IS | FIND) thing ((TO | FROM) ME | HERE)?"
            " | WHICH_SIDE IS thing RELATION",
            _where,
        ),
        Production("WHERE? IS thing (condition OR condition | related OR thing)", _either),
    ],
)
