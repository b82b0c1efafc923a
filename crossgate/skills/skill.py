"""All that is known about one skill."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property, partial

from crossgate._errors import PluginError
from crossgate._files import key_of
from crossgate._registry import origin_of
from crossgate._validation import check_fields
from crossgate.context import Context
from crossgate.query.constraint import (
    CameraFrame,
    Constraint,
    FacingFrame,
    ObjectFrame,
    Objective,
    ReferenceFrame,
)
from crossgate.query.grammar import Production
from crossgate.query.selection import Move
from crossgate.query.signature import Signature
from crossgate.query.templates import Phrase, Template
from crossgate.query.units import is_spelled, plural
from crossgate.skills.evidence import Evidence

_SETTINGS = {"interval", "dimension", "sectors", "steps", "centres", "compass", "offered", "unit"}
_FRAMES = {"world", "facing", "object", "camera"}

CUES_OF_DISTANCE = r"far|distan|gap|apart|away|clos|near|between|separat|clearance"
CUES_OF_MOTION = r"mov|travel|walk|go\b|goes|went|displace|path|cover"
CUES_OF_DIRECTION = r"where|direction|way\b|side|left|right|front|behind|back|ahead|position"
CUES_OF_RELATION = (
    r"on (?:the|a|my|top)\b|under|below|above|near|clos|next to|beside|between|behind|front|left|"
    r"right|against|corner|within|opposite|f[au]rth|(?:tall|larg|bigg|small|long|high|low)est"
)
COMPASS_POINTS = r"north|south|east|west"


@dataclass(frozen=True, kw_only=True, eq=False)
class Skill(Signature):
    """One quantity: what it takes, how it is asked for, how it is measured and how it is told."""

    measure: Callable[[Context, Constraint], Evidence]
    """Binds the roles, calls operators and states its error. It may raise `Refusal`."""
    sentence: str | Callable[[Constraint], str]
    """What a VLM reads, with `{value}`, and `{a}` and `{b}` for the first and last objects."""
    description: str
    """Tells a VLM that writes constraints which objects it takes, and what it gives."""
    cues: str
    """A regular expression for the start of a word that any question on it must hold."""
    wording: Sequence[str | Template] = ()
    """Whole questions as regular expressions, in which `<a>`, `<b>` and `<c>` are the objects.
    Leave out any time, which is read separately."""
    grammar: Sequence[Production] = ()
    """Questions over noun phrases. Only built-in skills have these."""
    identity: str = ""
    """Change it when results change for a reason outside the file that defines `measure`."""

    def __post_init__(self) -> None:
        # The built-in ones are tested instead, as this would slow the start of every question.
        if self.origin:
            try:
                self._check_declaration()
            except (AttributeError, LookupError, TypeError, ValueError, re.error) as error:
                problem = f"{type(error).__name__}: {error}"
                raise PluginError(f"The skill {self.name!r} is not valid ({problem}).") from error

    def _check_declaration(self) -> None:
        check_fields(self)
        if not re.fullmatch("[a-z][a-z0-9 ]{0,59}", self.name) or self.name == "none":
            raise ValueError("its name must be a few lower-case words")
        if unknown := set(self.needs + self.allows) - _SETTINGS | set(self.frames) - _FRAMES:
            raise ValueError(f"there is no setting or frame {min(unknown)!r}")
        if self.unit and (self.unit.base is not self.unit or not is_spelled(self.unit)):
            raise ValueError("its unit must be an SI one such as Unit.METRE, or None for a ratio")
        least, most = self.roles
        for pattern in (one.pattern for one in self.templates if isinstance(one, Phrase)):
            if not least <= len(pattern.groupindex.keys() & set("abc")) <= most:
                raise ValueError(f"by its roles, each wording must name {least} to {most} objects")
        self.state(Constraint(objective=Objective(quantity=self.name)), "", ())
        self.is_cued("")
        if self.spelling:
            object.__setattr__(self, "spelling", partial(_none_on_error, self.spelling))

    @cached_property
    def origin(self) -> str:
        """For a plug-in, what its results depend on. Empty for a built-in skill."""
        declared = [getattr(self, one.name) for one in fields(self)]
        code = origin_of(self.measure)
        return code and f"{code} {key_of(repr([x for x in declared if not callable(x)]))}"

    @cached_property
    def templates(self) -> list[Template]:
        return [Phrase(one) if isinstance(one, str) else one for one in self.wording]

    @property
    def is_of_a_path(self) -> bool:
        """Whether, with no object named, the camera's path is all that it reads."""
        return not self.origin and self.roles[0] == 0 and "interval" in self.needs

    def is_cued(self, text: str) -> bool:
        return bool(re.search(rf"\b(?:{self.cues})", text.casefold()))

    def state(self, constraint: Constraint, value: str, found: Collection[str]) -> str:
        """Objects go by the question's names, so no text of the context's own is passed on."""
        frame, objective = constraint.frame, constraint.objective
        names, unit = objective.roles or ("camera",), objective.unit
        start, end = objective.start, objective.end
        sentence = self.sentence(constraint) if callable(self.sentence) else self.sentence
        if constraint.room:
            sentence = f"in the {constraint.room}, {sentence}".replace("whole scene", "whole room")
        return sentence.format(
            value=f"{value} {plural(unit)}" if unit and not value[:1].isalpha() else value,
            quantity=objective.quantity,
            a=names[0],
            b=names[-1],
            before=names[-2:][0],
            all=" and ".join(names),
            rest=", ".join(name for name in names[1:] if name in found),
            found=", ".join(name for name in names if name in found),
            ends="centers" if objective.centres else "closest surfaces",
            part="center" if objective.centres else "closest surface",
            dimension=objective.dimension,
            viewpoint=_viewpoint(frame, "starting" if objective.steps else "standing"),
            of_a=f" of the {names[0]}" if names[1:] else "",
            viewer="it" if isinstance(frame, ObjectFrame) else "the camera",
            at=frame.at if isinstance(frame, CameraFrame) else None,
            when=f"at {start}" if start == end else f"from {start} to {end}",
            end=end,
            moved="".join(map(_after, constraint.asker.moves if constraint.asker else ())),
            lengths=" by ".join(f"{x:.3g} m" for x in (objective.metres, objective.across) if x),
            tested=" and ".join(map(str, objective.tested or ())),
            criterion=objective.ranking and objective.ranking.by,
            ranking=objective.ranking and objective.ranking.comparative,
        )


def _after(move: Move) -> str:
    if move.metres:
        way = {0: "forward", 90: "left", -90: "right"}.get(round(move.bearing), "back")
        return f"after going {move.metres:.3g} m {way}, "
    way = "around" if abs(move.turn) == 180 else "left" if move.turn > 0 else "right"
    angle = "" if abs(move.turn) in (90, 180) else f" by {abs(move.turn):g} degrees"
    return f"after turning {way}{angle}, " if move.turn else ""


def _none_on_error(spelling: Callable[[str], str | None], text: str) -> str | None:
    with suppress(Exception):
        return spelling(text)
    return None


def _viewpoint(frame: ReferenceFrame, verb: str) -> str | None:
    if isinstance(frame, FacingFrame) and frame.compass and not frame.away:
        return f"with the {frame.toward} {frame.compass} of the {frame.origin}"
    if isinstance(frame, FacingFrame):
        facing = "facing away from" if frame.away else "facing"
        where = f"{verb} by the {frame.origin} and {facing} the {frame.toward}"
    elif isinstance(frame, ObjectFrame):
        where = f"facing the way that the {frame.of} does"
    elif isinstance(frame, CameraFrame):
        where = f"facing the way that the camera does at {frame.at}"
    else:
        return "from my place" if frame.kind == "asker" else None
    return f"{where}, which is {frame.compass}" if frame.compass else where
