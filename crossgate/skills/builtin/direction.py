"""Where something lies, for someone who stands in the room."""

import math
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from crossgate.context import Context
from crossgate.operators import (
    Axes,
    Frame,
    Sectors,
    Vector,
    classify_sector,
    project_local,
    relative_vector,
)
from crossgate.query.constraint import (
    AskerFrame,
    Constraint,
    FacingFrame,
    ObjectFrame,
    ReferenceFrame,
    is_placed,
)
from crossgate.query.grammar import Parsed, Production
from crossgate.query.lexicon import bearing_in, purpose_in
from crossgate.query.options import on_the_compass, sector_named, sectors_of
from crossgate.query.selection import ME, SIDES, Stance, Thing
from crossgate.query.signature import Signature
from crossgate.query.templates import Template
from crossgate.skills.ego_frames import MAX_ARM_ERROR, arm_error, ego_frames, likeliest, together
from crossgate.skills.evidence import Evidence, QualityFlag
from crossgate.skills.fronts import SURE
from crossgate.skills.skill import COMPASS_POINTS, CUES_OF_DIRECTION, Skill
from crossgate.skills.worlds.engine import Worlds, draws
from crossgate.skills.worlds.voting import Reading, vote
from crossgate.vocabulary.names import same_thing
from crossgate.vocabulary.priors import front_prior

SIDE_WORDS = {"back": "behind"}
_WAY_WORDS = {"front": "forward", "back": "backward"}
_SECTOR_AT: dict[float | None, str] = {
    angle: name.replace(" ", "-") for name, angle in SIDES.items()
}
_ASKERS_AXES = Frame("the asker's", axes=Axes.LEVEL)
# People call a thing left or right as if it lay up to this many times as far to that side.
_WIDENING = 2.1
# Of several that would do, the odds of one fall by e over this many metres.
_DETOUR = 1.0
# In degrees. What is nearer than this to straight ahead, or behind, is not plainly to one side.
_PLAINLY_ASIDE = 20


def direction(context: Context, constraint: Constraint) -> Evidence:
    """The last thing's sector, seen from the first of two, or else from the frame's own origin."""
    worlds, objective = Worlds(context, constraint), constraint.objective
    assert objective.sectors is not None
    sectors = list(objective.sectors.spans)
    usual = list(map(on_the_compass, sectors)) if constraint.frame.compass else sectors
    words = dict(zip(sectors, objective.answers or usual, strict=True))
    read, *columns = _from_the_asker(worlds) if constraint.asker else _between_centres(worlds)

    def in_words(*entries: object) -> Reading | None:
        reading: Reading | None = read(*entries)
        if reading is None:
            return None
        is_offered = reading.value in (objective.offered or sectors)
        return reading._replace(value=words[reading.value], odds=1 if is_offered else 1e-6)

    return vote(worlds, in_words, *columns)


def _between_centres(worlds: Worlds) -> tuple[Any, ...]:
    context, frame, objective = worlds.context, worlds.constraint.frame, worlds.constraint.objective
    things = [*(Thing(name=name) for name in frame.names), *objective.things]
    has_origin = len(objective.things) > 1

    def read(*rows: int) -> Reading | None:
        assert objective.sectors is not None
        *cast, target = map(worlds.instance, rows)
        ways = ego_frames(context, frame, dict(zip(frame.names, cast, strict=False)))
        origin = cast[-1] if has_origin else next(iter(cast), None)
        is_faced = isinstance(frame, FacingFrame) and cast[1].id == target.id and not has_origin
        if not ways or is_faced or (origin and together(origin, target)):
            return None
        offset = relative_vector(
            origin.box.centroid if origin else ways[0].pose.origin, target.box.centroid
        )
        blur = math.atan2(max(target.size_error) / 2, math.hypot(*offset.xyz[:2]))
        placing = arm_error(origin, target) if origin else math.degrees(blur)
        votes = [
            (classify_sector(project_local(offset, w.pose), objective.sectors), w.chance)
            for w in ways
        ]
        (sector, margin), trust = likeliest(votes, lambda one: one[0])
        arms = math.hypot(ways[0].error, placing)
        flags = {
            QualityFlag.DEGENERATE_FACING: arms > MAX_ARM_ERROR,
            QualityFlag.UNSURE_FRONT: trust < SURE,
        }
        error = math.hypot(arms, (context.contract.up.error or 0) / 2)
        return _plainly(
            worlds, Reading(sector, error, margin.value, flags, trust=trust), margin.value
        )

    return read, *map(worlds.one_of, things)


def _from_the_asker(worlds: Worlds) -> tuple[Any, ...]:
    """Here the doubt about the place and the heading is in the worlds themselves."""
    objective = worlds.constraint.objective
    odds = np.exp(
        -np.minimum(worlds.reaches(np.arange(len(worlds.layout.instances))) / _DETOUR, 30)
    )
    angles = np.radians(worlds.of_each(worlds.bearings, worlds.one_of(objective.things[-1], odds)))
    sideways = np.sin(angles) * (1 + (_WIDENING - 1) * draws("sideways"))

    def read(degrees: float) -> Reading:
        assert objective.sectors is not None
        way = np.array([math.cos(math.radians(degrees)), math.sin(math.radians(degrees)), 0])
        sector, margin = classify_sector(Vector(way, _ASKERS_AXES), objective.sectors)
        return _plainly(worlds, Reading(sector), margin.value)

    return read, np.degrees(np.arctan2(sideways, np.cos(angles))) // 2 * 2 + 1


def _plainly(worlds: Worlds, reading: Reading, margin: float) -> Reading:
    """A yes to "is it on my left?" needs more than that it is not on my right."""
    objective = worlds.constraint.objective
    is_yes = (
        dict(zip(Sectors.SIDES.spans, objective.answers or (), strict=False)).get(reading.value)
        == "yes"
    )
    if is_yes and margin < _PLAINLY_ASIDE:
        return reading._replace(flags={**reading.flags, QualityFlag.NEAR_BOUNDARY: True})
    return reading


def _from_template(skill: Signature, match: re.Match[str], options: Sequence[str]) -> Constraint:
    sides = re.split(", (?:or )?", match["thirds"] or match["quarters"] or "left, right")
    frame = FacingFrame(origin=match["a"], toward=match["b"], away=bool(match["away"]))
    return skill.constraint([match["c"]], frame=frame, sectors=sectors_of(sides))


def _exact(frame: ReferenceFrame) -> ReferenceFrame:
    """Someone who names only a seat, or only a place and what they face, is at its centre."""
    if not isinstance(frame, AskerFrame) or frame.moves or frame.viewer:
        return frame
    places = [cue for cue in frame.cues if cue.stance in (Stance.BY, Stance.ON)]
    ways = [cue for cue in frame.cues if cue.stance is Stance.FACING or cue.bearing == 0]
    if places and places[0].stance is Stance.BY:
        # What is behind someone who sits may be a cushion, which gives no heading.
        ways += [cue for cue in frame.cues if cue.bearing == 180]
    if len(frame.cues) == 2 and len(places) == len(ways) == 1:
        origin, toward = places[0].name, ways[0].name
        if not (same_thing(origin, toward) or same_thing(toward, "wall")):
            return FacingFrame(
                origin=origin, toward=toward, away=ways[0].bearing == 180, compass=frame.compass
            )
    if [cue.stance for cue in frame.cues] == [Stance.ON] and front_prior(frame.cues[0].name):
        return ObjectFrame(of=frame.cues[0].name, compass=frame.compass)
    return frame


def worded(sectors: Sectors, words: dict[str, str]) -> tuple[str, ...] | None:
    answers = tuple(words.get(name, name) for name in sectors.spans)
    return None if answers == tuple(sectors.spans) else answers


def _asked(skill: Signature, parsed: Parsed, *, is_origin_first: bool = False) -> Constraint:
    # Whoever means to go somewhere sets off from where they really stand.
    frame = parsed.frame if parsed.said("GOAL", "PURPOSE") else _exact(parsed.frame)
    things = [one.as_one() for one in parsed.things if one != ME]
    things += [Thing(name=purpose_in(text), definite=True) for text in parsed.said("PURPOSE")]
    *origin, target = things if is_origin_first else things[::-1]
    said = [one for text in parsed.said("SIDE", "SIDES", "SIDE_OF") for one in text.split("|")]
    where = " ".join(parsed.said("WHERE"))
    if not target.name or any(one.to == (ME,) and one.bearing is not None for one in target.where):
        raise ValueError("its side is already said")
    if any(bool(frame.compass) != bool(re.search(COMPASS_POINTS, one)) for one in said):
        raise ValueError("a compass has no left, and without one there is no north")
    if not (
        is_placed(frame) or said or parsed.said("ME", "WHICH_WAY") or re.search("which|what", where)
    ):
        raise ValueError("it asks where the thing stands")
    if parsed.said("RELATION") not in ([], ["on"], ["in"]):
        raise ValueError("a relation lacks its object")
    sides = [
        sector_named(one) if frame.compass else _SECTOR_AT.get(bearing_in(one), "") for one in said
    ]
    sectors = _sectors(frame, sides, parsed.options, where, is_thirds=bool(parsed.said("RULE")))
    if frame.compass and not origin:
        origin = [Thing(name=name, definite=True) for name in parsed.standing_at]
        if not (origin or frame.kind == "camera"):
            raise ValueError("with a compass, the question must say from where")
    elif origin and not frame.compass:
        # Left of what one faces is one's own left. Left of anything else is another question.
        is_faced = isinstance(frame, FacingFrame) and same_thing(origin[0].phrase, frame.toward)
        if not (is_faced and sectors is Sectors.SIDES and not frame.away):  # type: ignore[union-attr]
            raise ValueError("that is a side of an object")
        origin = []
    is_behind = any("behind" in one for one in said) or (frame.kind == "asker" and not said)
    words = _WAY_WORDS if parsed.said("WHICH_WAY") else SIDE_WORDS if is_behind else {}
    if len(sides) == 1:
        words = {name: "yes" if name == sides[0] else "no" for name in sectors.spans}
    is_partial = 1 < len(sides) < len(sectors.spans) and not frame.compass
    answers = None if frame.compass and len(sides) != 1 else worded(sectors, words)
    offered = tuple(sides) if is_partial else None
    return skill.constraint(
        [*origin, target], frame=frame, sectors=sectors, answers=answers, offered=offered
    )


def _sectors(
    frame: ReferenceFrame, sides: list[str], options: Sequence[str], where: str, *, is_thirds: bool
) -> Sectors:
    compass = bool(frame.compass)
    if len(sides) == 1:
        if sides[0] not in Sectors.SIDES.spans:
            raise ValueError("only left and right part the turn between them")
        return Sectors.SIDES
    given = {sectors_of(own, compass=compass) for own in (sides, options) if own}
    if len(given) > 1 or (is_thirds and given - {Sectors.SIDES_AND_BACK}):
        raise ValueError("the options are not the sides that the question lists")
    if given == {Sectors.EIGHT_WAYS} and sides and {*sides} <= {*Sectors.FOUR_WAYS.spans}:
        return Sectors.FOUR_WAYS
    if given or is_thirds:
        return next(iter(given), Sectors.SIDES_AND_BACK)
    if re.search("side|hand", where):
        return Sectors.FOUR_WAYS if compass else Sectors.SIDES
    if "quadrant" in where or (frame.kind == "facing" and not compass and where):
        return Sectors.QUADRANTS
    return Sectors.FOUR_WAYS if frame.kind == "asker" or not where else Sectors.EIGHT_WAYS


_SKIPS = "IS RULE CHOICES FILM DOES CAN HAVE"
_FROM = "((FROM | OF | TO) place)"
SKILL = Skill(
    name="direction",
    measure=direction,
    roles=(1, 2),
    frames=("facing", "object", "camera", "asker"),
    needs=("sectors",),
    allows=("compass", "answers", "offered"),
    spelling=sector_named,
    sentence=lambda asked: (
        "{moved}{viewpoint}, as to whether the {b} is on that side, the answer is {value}"
        if "yes" in (asked.objective.answers or ())
        else "{moved}{viewpoint}, the {b} is to the {value}{of_a}"
    ),
    description="the object asked about; or the object to look from, then the one asked about",
    cues=f"{CUES_OF_DIRECTION}|{COMPASS_POINTS}",
    wording=[
        Template(
            r"if i am standing by the <a> and facing (?P<away>in the opposite direction of )?the "
            r"<b>, is the <c> to (?:(?(away)(?!)|the left or the right of the (?P=b)\?)|my "
            r"(?P<thirds>left, right, or back)\?(?: an object is to my back if i would have to "
            r"turn at least 135 degrees in order to face it\.)?|my (?P<quarters>front-left, "
            r"front-right, back-left, or back-right)\?(?: the directions refer to the quadrants "
            r"of a cartesian plane \(if i am standing at the origin and facing along the "
            r"positive y-axis\)\.)?)",
            _from_template,
        )
    ],
    grammar=[
        Production("WHICH_WAY (GOAL thing | PURPOSE) | (GOAL thing | PURPOSE) WHICH_WAY", _asked),
        Production(f"(WHERE | FIND) thing {_FROM}? RELATION? SIDES?", _asked, _SKIPS),
        Production("WHERE CAN_SEE thing", _asked),
        Production(f"thing (WHERE | SIDES) {_FROM}?", _asked, f"{_SKIPS} EXISTS"),
        Production("IS noun SIDE", _asked),
        Production("thing (SIDE | SIDES) OR SIDE_OF thing", _asked, _SKIPS),
        Production("WHERE OF ME thing RELATION?", _asked, _SKIPS),
        Production(
            "(WHERE (OF | FROM) thing thing RELATION?"
            " | (FROM | RELATION) thing (WHERE thing | thing WHERE)"
            " | (WHERE | WHICH_WAY | WHAT BEARING) FROM thing TO thing) SIDES?",
            partial(_asked, is_origin_first=True),
            _SKIPS,
        ),
    ],
)
