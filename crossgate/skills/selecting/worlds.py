"""Monte Carlo over possible worlds.

Each world fixes which detections are real, where the asker is, how loosely each vague word is
meant, and which object each "the" refers to. A phrase is then evaluated in all of them at once.
"""

import zlib
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crossgate.context import LIKELY, Context
from crossgate.operators import Points
from crossgate.query.constraint import Constraint
from crossgate.query.selection import ME, Asker, Condition, Ranking, Relation, Scale, Thing
from crossgate.skills.binding import require_geometry
from crossgate.skills.evidence import Obstacle, Refusal
from crossgate.skills.scale import scale_error
from crossgate.skills.selecting import relations
from crossgate.skills.selecting.askers import WORLDS, Places, places_of
from crossgate.skills.selecting.candidates import candidates_of
from crossgate.skills.selecting.layout import Rows, layout_of
from crossgate.skills.selecting.relations import angles_of, under
from crossgate.skills.selecting.sides import beside_object
from crossgate.skills.selecting.sight import in_sight
from crossgate.vocabulary.colours import colour_chances, is_colour

_EACH = np.arange(WORLDS)
# No one judges a length more finely: metres, and a share of it.
_LEAST_BLUR, _BLUR = 0.015, 0.02
# Of several on one side, the nearer is meant. Its odds fall by e over this many metres.
_SALIENCE = 0.7
_ILL_DESCRIBED = 0.05


class Selection(NamedTuple):
    rows: Rows
    """The candidates, as rows of the layout."""
    fit: Points
    """(WORLDS, candidates): how well each fits in each world, from 0 to 1."""


class Worlds:
    def __init__(self, context: Context, constraint: Constraint, *, in_metres: bool = True) -> None:
        require_geometry(context)
        if in_metres:
            scale_error(context)
        self.context, self.layout = context, layout_of(context)
        self._asker = constraint.asker or Asker()
        self.weights = np.ones(WORLDS)
        """How far each world has what the question takes for granted."""
        self.odds = np.ones(WORLDS)
        """How likely the question is to be asked in each world, apart from that."""
        self.used: dict[str, Rows] = {}
        """By name, the object that it referred to in each world."""
        self._chosen: dict[Thing, Rows] = {}

    @cached_property
    def places(self) -> Places:
        return places_of(self.context, self._asker)

    def draws(self, topic: object, *shape: int) -> Points:
        """Uniform, and seeded by the topic, so that a question always gets one answer."""
        random = np.random.default_rng(zlib.crc32(str(topic).encode()))
        return random.random((WORLDS, *shape))

    def noise(self, topic: object, *shape: int) -> Points:
        """Logistic, with a standard deviation of 1."""
        draws = np.clip(self.draws(topic, *shape), 1e-4, 1 - 1e-4)
        return np.asarray(np.log(draws / (1 - draws)) / 1.81)

    def holds(self, fit: Points, topic: object) -> NDArray[np.bool_]:
        """A vague word is meant as loosely of all objects in one world."""
        return np.asarray(self.draws(topic) < fit.T).T

    def can_check(self, thing: Thing) -> bool:
        """Whether the context shows all that is said of its looks."""
        return not thing.looks or (
            self.context.has_open_vocabulary and all(map(is_colour, thing.looks))
        )

    def all_of(self, thing: Thing) -> tuple[Rows, NDArray[np.bool_]]:
        """The candidates, and for each world which of them the phrase is true of."""
        if not self.can_check(thing):
            looks = " ".join(thing.looks)
            raise Refusal(Obstacle.NOT_TOLD_APART, f"it is not known what is {looks}")
        rows, fit = self.select(thing, is_sought=True)
        return rows, self.holds(fit, thing)

    def one_of(self, thing: Thing, odds: Points | None = None, but: Rows | None = None) -> Rows:
        """The object meant in each world. `odds` are by row, and `but` is excluded in each."""
        if thing not in self._chosen:
            rows, fit = self.select(thing.as_one(), but=but, is_sought=thing.name is None)
            # Of two that fit, people mean the one that fits clearly.
            chances = fit**2 * (1 if odds is None else odds[..., rows]) + 1e-30
            if any(
                one.to == (ME,) and one.relation is not Relation.FAR_FROM for one in thing.where
            ):
                chances *= np.exp(-np.minimum(self.reaches(rows) / _SALIENCE, 30))
            totals = chances.cumsum(axis=1)
            place = (totals < self.draws(("the", thing))[:, None] * totals[:, -1:]).sum(axis=1)
            # What is named is meant even if it fits its description only loosely.
            self.weights = self.weights * (1 - (1 - fit.max(axis=1)) ** (3 if thing.name else 1))
            self._chosen[thing] = self.used[thing.name or "object"] = rows[place]
        return self._chosen[thing]

    def select(
        self, thing: Thing, *, is_sought: bool = False, but: Rows | None = None
    ) -> Selection:
        """What `is_sought` is set against one object for each "the". Else any of them will do."""
        rows, fit = self._named(thing)
        if but is not None:
            fit = fit * (rows != but[:, None])
        for condition in thing.where:
            fit = fit * self.satisfying(rows, condition, is_sought=is_sought)
        if thing.ranking:
            fit = self._ranked(rows, fit, thing.ranking, thing)
        return Selection(rows, fit)

    def _named(self, thing: Thing) -> Selection:
        rows, fit = candidates_of(self.context, thing.name, loosely=thing.definite)
        chances = fit * self.layout.scores[rows]
        if thing.id is not None:
            if (row := self.layout.row_of.get(thing.id)) is None or row not in rows:
                raise Refusal(Obstacle.NOT_FOUND, f"the scene has no {thing.name} {thing.id}")
            return Selection(np.array([row]), np.ones((WORLDS, 1)))
        if not len(rows):
            raise Refusal(Obstacle.NOT_FOUND, "no object was found in this scene")
        if thing.definite and self.context.contract.kind.is_labelled:
            chances = chances / chances.max()
        is_there = (self.draws(("real", thing.name), len(rows)) < chances).astype(float)
        for word in thing.looks:
            is_there *= self._as_described(rows, word)
        return Selection(rows, is_there)

    def _as_described(self, rows: Rows, word: str) -> Points:
        """ "The small box" is more likely the smaller one. Of a colour, boxes say nothing."""
        scales = {"big": Scale.SIZE, "large": Scale.SIZE, "small": Scale.SIZE, "tall": Scale.HEIGHT}
        scales |= {"little": Scale.SIZE, "short": Scale.HEIGHT, "long": Scale.LENGTH}
        if is_colour(word):
            looks = (self.layout.instances[row].appearance for row in rows)
            return np.array(
                [colour_chances([one.embedding], word)[0] if one else 1 for one in looks]
            )
        if word not in scales:
            return np.ones(len(rows))
        sizes = self._sizes(rows, scales[word]) + 1e-3
        sizes = 1 / sizes if word in ("small", "little", "short") else sizes
        return np.asarray((sizes / sizes.max()) ** 2).clip(_ILL_DESCRIBED)

    def satisfying(self, rows: Rows, condition: Condition, *, is_sought: bool = True) -> Points:
        """(WORLDS, rows)"""
        fit: Points
        if condition.relation is Relation.IN_A_CORNER:
            fit = relations.in_a_corner(self.layout, rows) * np.ones((WORLDS, 1))
        elif condition.relation is Relation.BETWEEN:
            fit = self._between(rows, condition.to)
        elif condition.to == (ME,):
            fit = self._from_the_asker(rows, condition)
        elif reach := relations.reach_of(condition):
            fit = self._close_to(rows, condition, reach, is_sought and condition.to[0].definite)
        else:
            anchors = self.one_of(condition.to[0])
            places = self.places if self._asker.is_placed else None
            fit = beside_object(self.context, rows, anchors, condition, places, self.draws("front"))
            fit = fit * (rows != anchors[:, None])
        return 1 - fit if condition.negated else fit

    def _close_to(self, rows: Rows, condition: Condition, reach: float, of_one: bool) -> Points:
        import shapely

        if of_one:
            others, chosen = np.unique(self.one_of(condition.to[0]), return_inverse=True)
            is_other = (chosen[:, None] == np.arange(len(others))).astype(float)
        else:
            others, is_other = self.select(condition.to[0])
        shapes = self.layout.shapes
        own, other = shapely.STRtree(shapes[others]).query(shapes[rows], "dwithin", reach)
        own, other = (one[rows[own] != others[other]] for one in (own, other))
        fit = np.zeros((len(rows), WORLDS))
        chances = relations.of_pairs(self.layout, rows[own], others[other], condition)
        np.maximum.at(fit, own, chances[:, None] * is_other.T[other])
        return fit.T

    def _between(self, rows: Rows, ends: tuple[Thing, ...]) -> Points:
        centre = self.layout.centre
        anchors: list[Rows] = []
        for end in (
            ends if len(ends) == 2 else (ends[0], ends[0].model_copy(update={"other": True}))
        ):
            if end != ME:
                anchors.append(self.one_of(end, but=anchors[0] if anchors else None))
        places = [centre[one] for one in anchors] + [self.places.position for e in ends if e == ME]
        fit = relations.between(centre[rows], self.layout.half[rows].max(axis=1), *places[:2])
        return np.asarray(fit * np.all([rows != one[:, None] for one in anchors], axis=0))

    def _from_the_asker(self, rows: Rows, condition: Condition) -> Points:
        if (fit := relations.at_distance(self.reaches(rows), condition)) is not None:
            return fit
        if condition.relation not in (Relation.SIDE, Relation.IN_VIEW):
            raise Refusal(Obstacle.DEGENERATE, f"nothing can be told to be {condition}")
        fit = relations.on_side(self.bearings(rows), condition)
        if condition.relation is Relation.IN_VIEW:
            return np.asarray(fit * in_sight(self.layout, self.places.position, rows))
        # What the asker sits on is to no side of them.
        steps = self.layout.centre[rows] - self.places.position[:, None]
        return np.asarray(fit * under(-np.linalg.norm(steps, axis=2), -0.25, 0.04))

    def reaches(self, rows: Rows) -> Points:
        """(WORLDS, rows) level distances from the asker to each object's nearest point."""
        return np.asarray(np.linalg.norm(self.layout.nearest(self.places.position, rows), axis=2))

    def bearings(self, rows: Rows) -> Points:
        """(WORLDS, rows). People aim somewhere between an object's nearest point and its centre."""
        position, share = self.places.position, 0.15 + 0.85 * self.draws("aim")[:, None, None]
        steps = (1 - share) * self.layout.nearest(position, rows)
        steps += share * (self.layout.centre[rows] - position[:, None])
        return np.asarray(angles_of(steps) - self.places.heading[:, None])

    def of_each(self, measure: Callable[[Rows], Points], chosen: Rows) -> Points:
        """A (WORLDS, rows) measure, of each world's own object."""
        rows, place = np.unique(chosen, return_inverse=True)
        return np.asarray(measure(rows)[_EACH, place])

    def _sizes(self, rows: Rows, scale: Scale) -> Points:
        layout = self.layout
        sizes = {
            Scale.HEIGHT: layout.top[rows] - layout.bottom[rows],
            Scale.SIZE: layout.girth[rows],
            Scale.LEVEL: (layout.top[rows] + layout.bottom[rows]) / 2 - layout.floor,
        }
        return sizes.get(scale, 2 * layout.half[rows].max(axis=1))

    def values(self, rows: Rows, ranking: Ranking) -> Points:
        """(WORLDS, rows) on its scale, with their errors. Those that rank first are the least."""
        if ranking.by is Scale.LEFTWARD:
            values = np.radians((self.bearings(rows) + 180) % 360 - 180)
        elif ranking.by is not Scale.DISTANCE:
            values = self._sizes(rows, ranking.by) * np.ones((WORLDS, 1))
        else:
            values = self._distances(rows, ranking.to or ME)
        errors = np.array([max(self.layout.instances[row].size_error) for row in rows])
        blur = np.hypot(np.hypot(_LEAST_BLUR, _BLUR * values), errors)
        values = values + blur * self.noise((ranking, rows[0]), len(rows))
        return np.asarray(-values if ranking.most else values)

    def _distances(self, rows: Rows, to: Thing) -> Points:
        """People judge partly by the gap and partly by the centres."""
        if to == ME:
            gaps, origins = self.reaches(rows), self.places.position
        else:
            chosen = self.one_of(to)
            anchors, place = np.unique(chosen, return_inverse=True)
            gaps = self.layout.gaps(anchors[:, None], rows)[place]
            origins = self.layout.centre[chosen]
        apart = np.linalg.norm(self.layout.centre[rows] - origins[:, None], axis=2)
        share = 0.5 * self.draws("nearness")[:, None]
        return np.asarray((1 - share) * gaps + share * apart)

    def _ranked(self, rows: Rows, fit: Points, ranking: Ranking, thing: Thing) -> Points:
        takes_part = self.holds(fit, ("ranked", thing)) & (fit >= LIKELY * fit.max(axis=1)[:, None])
        if ranking.to and ranking.to != ME:
            anchors = self.one_of(ranking.to)
            takes_part &= rows != anchors[:, None]
            if not (thing.name or self.context.contract.kind.is_labelled):
                # What is closest to a detected object is often a piece of it.
                takes_part &= self.layout.kinds[rows] != self.layout.kinds[anchors][:, None]
        order = np.where(takes_part, self.values(rows, ranking), np.inf).argsort(axis=1)
        ranked = np.zeros_like(fit)
        if ranking.place <= len(rows):
            ranked[_EACH, order[:, ranking.place - 1]] = 1
        return np.asarray(ranked * takes_part)
