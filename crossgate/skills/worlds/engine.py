"""Monte Carlo over possible worlds.

Each world fixes which detections are real, where the asker is, how loosely each vague word is
meant, and which object each "the" refers to. A phrase is evaluated in all of them at once. The
first axis of an array here is the world, and has a length of 1 where nothing is in doubt.
"""

import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crossgate.context import LIKELY, Context, Instance
from crossgate.context.read_only import freeze
from crossgate.operators import Points
from crossgate.query.constraint import CameraFrame, Constraint, is_placed
from crossgate.query.grammar import thing_in
from crossgate.query.selection import ME, Condition, Criterion, Ranking, Relation, Thing
from crossgate.skills.binding import WORLDS, Role, bind_among
from crossgate.skills.ego_frames import ego_frames
from crossgate.skills.evidence import Obstacle, Refusal
from crossgate.skills.extents import size_by
from crossgate.skills.gaps import Meant, gap_between, rough_gap_between
from crossgate.skills.scale import scale_error
from crossgate.skills.tracks import role_at
from crossgate.skills.worlds import relations
from crossgate.skills.worlds.layout import SURFACES, Rows, layout_of
from crossgate.skills.worlds.places import Places, places_of
from crossgate.skills.worlds.relations import Limit, angles_of
from crossgate.skills.worlds.sides import beside_object, in_the_pictures
from crossgate.skills.worlds.sight import in_sight
from crossgate.structure import building_of
from crossgate.vocabulary.colours import colour_chances, is_colour
from crossgate.vocabulary.names import is_furniture, is_name, is_plural, labels_meant, plain_label

LEAST_BLUR, BLUR = 0.015, 0.02
"""No one judges a length more finely: metres, and a share of it."""

# Of several that fit, the nearer is meant. Its odds fall by e over this many metres.
_SALIENCE = 0.7
_ILL_DESCRIBED, _LEAST_SCORE, _LEAST_AIM = 0.05, 0.15, 0.15
_LEAST_COLOUR = 0.1
_UNDERFOOT = Limit(0.25, 0.04)
# Nobody answers "what is there?" with these.
_NO_THINGS = (
    *SURFACES,
    "object",
    "opening",
    "doorframe",
    "windowsill",
    "shower wall",
    "shower walls",
)
_LARGER = {
    "big": Criterion.SIZE,
    "large": Criterion.SIZE,
    "tall": Criterion.HEIGHT,
    "long": Criterion.LENGTH,
}
_SMALLER = {"small": Criterion.SIZE, "little": Criterion.SIZE, "short": Criterion.HEIGHT}


class Selection(NamedTuple):
    rows: Rows
    """The candidates, as rows of the layout."""
    fit: Points
    """(worlds, candidates): how well each fits, from 0 to 1."""


@lru_cache(maxsize=256)
def draws(topic: str) -> Points:
    """Evenly spread from 0 to 1, in an order that the topic fixes. A question has one answer."""
    shares = (np.random.default_rng(zlib.crc32(topic.encode())).permutation(WORLDS) + 0.5) / WORLDS
    freeze(shares)
    return shares


def noise(topic: str) -> Points:
    """Logistic, with a standard deviation of 1."""
    return np.asarray(np.log(draws(topic) / (1 - draws(topic))) * np.sqrt(3) / np.pi)


def holds(fit: Points) -> NDArray[np.bool_]:
    """Vague words are meant as loosely of all objects in one world."""
    is_sharp = ((fit == 0) | (fit == 1)).all()
    return np.asarray(fit > 0 if is_sharp else (draws("vague") < fit.T).T)


def _storey_of(context: Context, constraint: Constraint) -> int:
    """That of the first thing that the question names, which is one at the asker if any is."""
    building = building_of(context)
    for name in constraint.names if building.storeys[1:] else ():
        with suppress(Refusal):
            return building.storey_of(bind_among(context, name, ()).candidates[0])
    return min(room.storey for room in building.rooms) if building.storeys[1:] else 0


class Worlds:
    def __init__(
        self, context: Context, constraint: Constraint, *, with_shell: bool = False
    ) -> None:
        self.context, self.constraint = context, constraint
        objective = constraint.objective
        with_shell |= any(plain_label(name) in SURFACES for name in objective.names) or any(
            one.relation in (Relation.IN_A_CORNER, Relation.IN_VIEW) for one in objective.conditions
        )
        self.layout = layout_of(
            context, with_shell=with_shell, storey=_storey_of(context, constraint)
        )
        self.support = np.ones(1)
        """How far each world has what the question describes."""
        self.granted: dict[str, Role] = {}
        """The names that the question takes to exist, and that every world therefore has."""
        self.roles: dict[str, Role] = {}
        self.used: dict[str, Rows] = {}
        """By phrase, the object that it referred to in each world."""
        self.has_searched = False
        """Whether an object that was missed could have changed what a phrase means."""
        self._as_bound: dict[int, Instance] = {}

    def instance(self, row: int) -> Instance:
        """Under the name that it was bound to, and where it was at the question's moment."""
        return self._as_bound.get(row) or self.layout.instances[row]

    @cached_property
    def places(self) -> Places:
        frame = self.constraint.frame
        if frame.kind == "asker" or frame.kind == "world":
            return places_of(self.context, self.constraint.asker)
        anchors = {name: self.one_of(Thing(name=name)) for name in frame.names}
        poses = []
        for draw, *rows in np.broadcast(draws("front"), *anchors.values()):
            cast = dict(zip(anchors, map(self.instance, rows), strict=True))
            if not (ways := ego_frames(self.context, frame, cast)):
                raise Refusal(Obstacle.DEGENERATE, "the objects that fix the frame are on one spot")
            poses.append(ways[np.searchsorted(np.cumsum([w.chance for w in ways[:-1]]), draw)].pose)
        forward = np.array([pose.forward.xyz for pose in poses])
        return Places(np.array([pose.translation[:2] for pose in poses]), angles_of(forward))

    def one_of(self, thing: Thing, odds: Points | None = None, but: Rows | None = None) -> Rows:
        """The object meant in each world. `odds` are by row, and `but` is excluded in each."""
        phrase, thing = thing.phrase, self._as_meant(thing).as_one()
        if phrase not in self.used:
            rows, fit = self.select(thing, but=but, is_sought=thing.name is None)
            # Of two that fit, people mean the one that fits clearly.
            chances = fit**2 * (1 if odds is None else odds[..., rows]) + 1e-30
            if any(c.to == (ME,) and c.relation is not Relation.FAR_FROM for c in thing.where):
                chances = chances * np.exp(-np.minimum(self.reaches(rows) / _SALIENCE, 30))
            totals = chances.cumsum(axis=1)
            draw = draws(f"the {plain_label(thing.name or '')} {thing.other}")[:, None]
            chosen = rows[(totals < draw * totals[:, -1:]).sum(axis=1)] if rows[1:].size else rows
            # What is named is meant even if it fits its description only loosely.
            self.support = self.support * (1 - (1 - fit.max(axis=1)) ** (3 if thing.name else 1))
            self.used[phrase] = chosen if (chosen != chosen[0]).any() else chosen[:1]
        return self.used[phrase]

    def any_of(self, thing: Thing, *, is_one: bool = True) -> Meant:
        """What a distance may be to: all that a name alone means, or the one that a phrase does."""
        if not (meant := self._as_meant(thing)).is_bare:
            return self.only(self.one_of(thing))
        role = self.granted[thing.phrase] = self._role(meant.as_one())
        real = role.worlds(definite=is_one and not is_plural(role.name))
        return Meant(role.candidates, real, role.instances)

    def only(self, chosen: Rows) -> Meant:
        rows, place = np.unique(chosen, return_inverse=True)
        return Meant([*map(self.instance, rows)], place[:, None] == np.arange(len(rows)))

    def all_of(self, thing: Thing, *, real: bool = True) -> tuple[Rows, NDArray[np.bool_]]:
        """The candidates, and which the phrase is true of. Unless `real`, all of them exist."""
        thing = self._as_meant(thing)
        self._check_looks(thing)
        rows, fit = self.select(thing.as_any(), is_sought=True, real=real)
        is_so = holds(fit)
        likely = np.array([self.instance(row).score >= LIKELY for row in rows])
        if thing.number and np.median(is_so @ (1 * likely)) != thing.number:
            raise Refusal(Obstacle.NOT_TOLD_APART, f"{thing.number} {thing.name} were not found")
        return rows, is_so

    def select(
        self, thing: Thing, *, is_sought: bool = False, but: Rows | None = None, real: bool = True
    ) -> Selection:
        """What `is_sought` is set against one object for each "the". Else any of them will do."""
        thing = self._as_meant(thing)
        rows, fit = self._named(thing, real=real, is_alone=but is None)
        if but is not None:
            fit = fit * (rows != but[:, None])
        for word in thing.looks:
            fit = fit * self._as_described(rows, word)
        for condition in thing.where:
            fit = fit * self.satisfying(
                rows, condition, is_sought=is_sought, is_named=bool(thing.name)
            )
        if thing.ranking:
            fit = self._ranked(rows, fit, thing.ranking, thing)
        return Selection(rows, fit)

    def _as_meant(self, thing: Thing) -> Thing:
        """A phrase that is an object's own label or alias is a name, and a name may be a phrase."""
        phrase = thing.phrase
        if thing.is_bare and is_name(phrase):
            return thing
        is_alias = any(phrase in one.aliases for one in self.context.instances)
        if is_alias or labels_meant([phrase], self.context.contract.searched):
            return Thing(name=phrase, definite=thing.definite)
        if thing.is_bare:
            return thing_in(phrase).model_copy(update={"definite": thing.definite})
        return thing

    def _check_looks(self, thing: Thing) -> None:
        if not all(self.context.has_open_vocabulary and is_colour(word) for word in thing.looks):
            kind = plain_label(thing.name or "object")
            why = f"it is not known which {kind} is {' '.join(thing.looks)}"
            raise Refusal(Obstacle.NOT_TOLD_APART, why, thing.phrase)

    def _role(self, thing: Thing) -> Role:
        name, constraint, layout = str(thing.name), self.constraint, self.layout
        frame, objective = constraint.frame, constraint.objective
        at = frame.at if isinstance(frame, CameraFrame) else objective.start
        if plain_label(name) in SURFACES and len(rows := layout.likely(plain_label(name))):
            role = Role(name, tuple(layout.instances[row] for row in rows), labelled=True)
        elif at:
            role = role_at(self.context, name, at)
        else:
            how = {"exists": thing.definite, "loosely": constraint.is_by_relations}
            role = bind_among(
                self.context, name, objective.names if constraint.asker else constraint.names, **how
            )
        self.roles[name] = role
        self._as_bound |= {layout.row_of[one.id]: one for one in role.candidates}
        return role

    def _named(self, thing: Thing, *, real: bool, is_alone: bool) -> Selection:
        layout = self.layout
        if thing.looks and (
            self.constraint.objective.unit or self.constraint.frame.kind not in ("world", "asker")
        ):
            # An exact answer cannot rest on a word that was not checked. Others weigh that doubt.
            self._check_looks(thing)
        if thing.name is None:
            is_meant = ~np.isin(layout.kinds, _NO_THINGS) & (layout.scores > _LEAST_SCORE)
            if thing.furniture:
                is_meant &= np.array([is_furniture(kind) for kind in layout.kinds.tolist()], bool)
            rows = np.flatnonzero(is_meant)
            chances, self.has_searched = layout.scores[rows], True
            if not len(rows):
                raise Refusal(Obstacle.NOT_FOUND, f"no {thing.phrase} was found in this scene")
        else:
            role = self._role(thing)
            rows = np.array([layout.row_of[one.id] for one in role.candidates])
            if thing.id is not None:
                # One that the name passes over, as a repeat or as weak, is still that number.
                own = (one.label for one in layout.instances if one.id == thing.id)
                if layout.row_of.get(thing.id) not in rows and not labels_meant([thing.name], own):
                    raise Refusal(Obstacle.NOT_FOUND, f"the scene has no {thing.name} {thing.id}")
                return Selection(np.array([layout.row_of[thing.id]]), np.ones((1, 1)))
            if thing.definite and thing.is_bare and is_alone:
                self.granted[role.name] = role
                return Selection(rows, 1.0 * role.worlds(definite=not is_plural(role.name)))
            chances = np.array([role.existence, *(one.score for one in role.candidates[1:])])
            if thing.definite and self.context.contract.kind.is_labelled:
                chances = chances / chances.max()
        if not real or (chances >= 1).all():
            return Selection(rows, np.ones((1, len(rows))))
        random = np.random.default_rng(zlib.crc32(plain_label(thing.name or "").encode()))
        return Selection(rows, 1.0 * (random.random((WORLDS, len(rows))) < chances))

    def _as_described(self, rows: Rows, word: str) -> Points:
        """ "The small box" is more likely the smaller one. Of a colour, boxes say nothing."""
        if is_colour(word):
            looks = (self.layout.instances[row].appearance for row in rows)
            chances = np.array([colour_chances([i.embedding], word)[0] if i else 1 for i in looks])
            return np.asarray(chances * (chances > _LEAST_COLOUR))
        if not (criterion := (_LARGER | _SMALLER).get(word)):
            return np.ones(len(rows))
        sizes = (self._sizes(rows, criterion) + 1e-3) ** (1 if word in _LARGER else -1)
        return np.asarray((sizes / sizes.max()) ** 2).clip(_ILL_DESCRIBED)

    def satisfying(
        self, rows: Rows, condition: Condition, *, is_sought: bool = True, is_named: bool = True
    ) -> Points:
        """(worlds, rows). What `is_named` need not be the nearest such thing."""
        fit: Points
        if condition.relation is Relation.OTHER_THAN:
            (other,) = condition.to
            # "What is on the desk besides the cup?" means whichever cup is there.
            if other.definite and (is_named or not other.is_bare):
                return np.asarray(rows != self.one_of(other)[:, None], float)
            others, fit = self.select(other.as_any(), real=False)
            return np.asarray(1 - fit @ (others[:, None] == rows))
        self.has_searched = True
        scale_error(self.context)
        if condition.relation is Relation.IN_A_CORNER:
            fit = relations.in_a_corner(self.layout, rows)[None]
        elif condition.relation is Relation.BETWEEN:
            fit = self._between(rows, condition.to)
        elif condition.to == (ME,):
            fit = self._from_the_asker(rows, condition)
        elif reach := relations.reach_of(condition):
            # Each storey has a floor, and "the floor" is a thing's own.
            of_one = is_sought and condition.to[0].definite and condition.to[0].name != "floor"
            fit = self._close_to(rows, condition, reach, of_one)
        else:
            anchors = np.broadcast_to(self.one_of(condition.to[0]), WORLDS)
            places = self.places if is_placed(self.constraint.frame) else None
            fit = beside_object(
                self.context,
                self.layout,
                rows,
                anchors,
                condition,
                places,
                draws("front"),
                is_named=is_named,
            )
            fit = fit * (rows != anchors[:, None])
        return 1 - fit if condition.negated else fit

    def _close_to(self, rows: Rows, condition: Condition, reach: float, of_one: bool) -> Points:
        import shapely

        if of_one:
            others, chosen = np.unique(self.one_of(condition.to[0]), return_inverse=True)
            is_other = 1.0 * (chosen[:, None] == np.arange(len(others)))
        else:
            others, is_other = self.select(condition.to[0])
        shapes = self.layout.shapes
        own, other = shapely.STRtree(shapes[others]).query(shapes[rows], "dwithin", reach)
        own, other = (one[rows[own] != others[other]] for one in (own, other))
        if limit := relations.gap_limit(condition):
            gap = partial(self.gap, is_rough=not condition.metres)
            chances = limit.kept_by(np.array([*map(gap, rows[own], others[other])]))
        else:
            chances = relations.STACKS[condition.relation](self.layout, rows[own], others[other])
        if not condition.metres:
            chances = chances * ~self.layout.are_parted(rows[own], others[other])
        fit = np.zeros((len(rows), len(is_other)))
        np.maximum.at(fit, own, chances[:, None] * is_other.T[other])
        return fit.T

    def _between(self, rows: Rows, ends: tuple[Thing, ...]) -> Points:
        centre = self.layout.centre
        anchors: list[Rows] = []
        for end in ends if ends[1:] else (ends[0], ends[0].as_another()):
            if end != ME:
                anchors.append(self.one_of(end, but=anchors[0] if anchors else None))
        places = [centre[one] for one in anchors] + [self.places.position for e in ends if e == ME]
        fit = relations.between(centre[rows], self.layout.half[rows].max(axis=1), *places[:2])
        for one in anchors:
            fit = fit * (rows != one[:, None])
        return fit

    def _from_the_asker(self, rows: Rows, condition: Condition) -> Points:
        is_far = condition.relation is Relation.FAR_FROM
        near = condition.model_copy(update={"relation": Relation.NEAR}) if is_far else condition
        if limit := relations.gap_limit(near, from_the_asker=True):
            is_near = limit.kept_by(self.reaches(rows))
            if not condition.metres:
                is_near *= ~self.layout.hidden_from(self.places.position, rows, self.layout.storey)
            return 1 - is_near if is_far else is_near
        if condition.relation not in (Relation.SIDE, Relation.IN_VIEW):
            raise Refusal(Obstacle.DEGENERATE, f"nothing can be told to be {condition}")
        fit = relations.on_side(self.bearings(rows), condition)
        if condition.relation is Relation.IN_VIEW:
            return np.asarray(
                fit * in_sight(self.layout, self.places.position, rows, self.layout.storey)
            )
        # What the asker sits on is to no side of them.
        steps = self.layout.centre[rows] - self.places.position[:, None]
        return fit * _UNDERFOOT.passed_by(np.linalg.norm(steps, axis=2))

    def gap(self, a: int, b: int, *, is_rough: bool = False) -> float:
        first, second = (self.layout.instances[row] for row in sorted((a, b)))
        return (rough_gap_between if is_rough else gap_between)(self.context, first, second)

    def reaches(self, rows: Rows) -> Points:
        """(worlds, rows) level distances from the asker to each object's nearest point."""
        return np.asarray(np.linalg.norm(self.layout.nearest(self.places.position, rows), axis=2))

    def bearings(self, rows: Rows) -> Points:
        """(worlds, rows). People aim somewhere between an object's nearest point and its centre."""
        position = self.places.position
        share = _LEAST_AIM + (1 - _LEAST_AIM) * draws("aim")[:, None, None]
        steps = (1 - share) * self.layout.nearest(position, rows)
        steps += share * (self.layout.centre[rows] - position[:, None])
        return np.asarray(angles_of(steps) - self.places.heading[:, None])

    def of_each(self, measure: Callable[[Rows], Points], chosen: Rows) -> Points:
        """A (worlds, rows) measure, of each world's own object."""
        rows, place = np.unique(chosen, return_inverse=True)
        return np.asarray((measure(rows) * (place[:, None] == np.arange(len(rows)))).sum(axis=1))

    def _sizes(self, rows: Rows, criterion: Criterion) -> Points:
        return np.array([size_by(self.context, self.instance(row), criterion)[0] for row in rows])

    def _ranked(self, rows: Rows, fit: Points, ranking: Ranking, thing: Thing) -> Points:
        self.has_searched = True
        takes_part = holds(fit) & (fit >= LIKELY * fit.max(axis=1)[:, None])
        if ranking.by is Criterion.LEFTWARD and not is_placed(self.constraint.frame):
            values = in_the_pictures(self.context, [*map(self.instance, rows)], draws("picture"))
        elif ranking.by is Criterion.LEFTWARD:
            values = np.radians((self.bearings(rows) + 180) % 360 - 180)
        elif ranking.by is not Criterion.DISTANCE:
            values = self._sizes(rows, ranking.by)[None]
        elif ranking.to is None or ranking.to == ME:
            values = self.reaches(rows)
        else:
            anchors = self.one_of(ranking.to)
            takes_part = takes_part & (rows != anchors[:, None])
            if not (thing.name or self.context.contract.kind.is_labelled):
                # What is closest to a detected object is often a piece of it.
                takes_part &= self.layout.kinds[rows] != self.layout.kinds[anchors][:, None]
            values = self._gaps_that_matter(rows, anchors, takes_part, ranking)
        errors = [max(self.instance(row).size_error) for row in rows]
        blur = np.hypot(np.hypot(LEAST_BLUR, BLUR * values), errors)
        values = values + blur * np.random.default_rng(0).normal(size=(WORLDS, len(rows)))
        order = np.where(takes_part, -values if ranking.most else values, np.inf).argsort(axis=1)
        ranked = np.arange(len(rows)) == order[:, ranking.place - 1 : ranking.place]
        return np.asarray(1.0 * (ranked & takes_part)) if ranking.place <= len(rows) else 0 * fit

    def _gaps_that_matter(
        self, rows: Rows, anchors: Rows, takes_part: NDArray[np.bool_], ranking: Ranking
    ) -> Points:
        """(worlds, rows). One that cannot reach its place in the ranking gets only a bound."""
        distinct, place = np.unique(anchors, return_inverse=True)
        radii = np.array([one.box.radius for one in self.layout.instances])
        centres = self.layout.centres
        most = np.linalg.norm(centres[rows] - centres[distinct, None], axis=2)
        least = most - radii[rows] - radii[distinct, None]
        best, worst = (-most, -least) if ranking.most else (least, most)
        limits = np.sort(np.where(takes_part, worst[place], np.inf))[:, : ranking.place][:, -1:]
        is_open = takes_part & (best[place] <= limits)
        gaps = most if ranking.most else least
        for one, anchor in enumerate(distinct):
            for column in np.flatnonzero((is_open & (place == one)[:, None]).any(axis=0)):
                gaps[one, column] = self.gap(anchor, rows[column])
        return np.asarray(gaps[place])
