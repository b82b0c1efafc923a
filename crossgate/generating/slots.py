"""What a scene offers to fill a wording with: its objects, its moments, and units."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from random import Random
from string import Formatter
from typing import NamedTuple

from pluralizer import Pluralizer

from crossgate.context import LIKELY, Context
from crossgate.generating.doubt import doubt_of
from crossgate.generating.frames import Frames
from crossgate.generating.wordings import Wording
from crossgate.skills.binding import Role, bind_among
from crossgate.skills.evidence import Refusal
from crossgate.skills.tracks import camera_of, travelled
from crossgate.skills.worlds.layout import SURFACES
from crossgate.vocabulary.names import distinct_labels, is_name, is_plural, labels_meant

_UNITS = {
    "length": ("meters", "meters", "feet"),
    "small": ("centimeters", "centimeters", "meters", "inches"),
    "area": ("square meters", "square meters", "square feet"),
    "speed": ("meters per second", "meters per second", "feet per second"),
}
_WIDTHS = ("50 cm", "80 cm", "1.2 m", "1.5 m", "2 m", "2.5 m")
_WAYS = ("forward", "backward", "left", "right")
# Anything else could be read as markup, as `<image>` is by a trainer.
_PLAIN = re.compile(r"[^\W_]{1,20}(?: [^\W_]{1,20}){0,2}")
_VEHICLE_SPEED = 3.0
_DRAWS = 60
_pluralizer = cache(Pluralizer)


class Draft(NamedTuple):
    text: str
    options: tuple[str, ...]
    names: tuple[str, ...]
    """The objects that it was written about."""
    varies: bool
    """Whether the scene offers other questions of its kind."""


class Slots:
    def __init__(self, context: Context, frames: Frames, doubt: float) -> None:
        self.roles = {role.name: role for role in _roles(context)}
        self._kinds = [
            name for name, role in self.roles.items() if doubt_of(role, context) <= doubt
        ]
        self._singles = [name for name in self._kinds if _is_single(self.roles[name])]
        self._moments = _moments(context, frames)
        self._has = {None: True, "every_frame": frames.are_all and bool(context.observations)}
        self._has["vehicle"] = _speed(context) > _VEHICLE_SPEED

    def drafts(self, wording: Wording, most: int, random: Random) -> Iterator[Draft]:
        """No two ask the same thing, in other words or units."""
        slots = sorted({slot for _, slot, _, _ in Formatter().parse(wording.ask[0]) if slot})
        facts = [slot for slot in slots if slot not in _UNITS]
        asked: set[tuple[str, ...]] = set()
        for _ in range(max(_DRAWS, 3 * most) if self._has[wording.needs] else 0):
            if len(asked) == most:
                return
            words = self._draw(random)
            if not words.keys() >= set(slots):
                return
            names = tuple(words[slot] for slot in facts if slot in ("a", "b", "c", "d", "kinds"))
            overlap = any(len(labels_meant([name], names)) > 1 for name in names)
            if overlap or (fact := tuple(words[slot] for slot in facts)) in asked:
                continue
            asked.add(fact)
            options = tuple(option.format(**words) for option in wording.options)
            yield Draft(random.choice(wording.ask).format(**words), options, names, bool(facts))

    def _draw(self, random: Random) -> dict[str, str]:
        words = {slot: random.choice(units) for slot, units in _UNITS.items()}
        words |= {"width": random.choice(_WIDTHS), "way": random.choice(_WAYS)}
        singles = random.sample(self._singles, min(4, len(self._singles)))
        words |= zip("abcd", singles, strict=False)
        if self._kinds:
            words["kinds"] = _pluralizer().plural(random.choice(self._kinds))
        if len(moments := self._moments) > 1:
            start, end = (moments[n] for n in sorted(random.sample(range(len(moments)), 2)))
            words |= {"start": start, "end": end, "span": f"from {start} to {end}"}
            words["moment"] = random.choice(moments)
        return words


def _roles(context: Context) -> Iterator[Role]:
    likely = sorted({one.label for one in context.instances if one.score >= LIKELY})
    for name in distinct_labels(likely):
        if _PLAIN.fullmatch(name) and is_name(name) and name not in SURFACES:
            with suppress(Refusal):
                yield bind_among(context, name, (name,))


def _is_single(role: Role) -> bool:
    return len(role.instances) == 1 and not is_plural(role.name)


def _moments(context: Context, frames: Frames) -> list[str]:
    """Only those that a frame shows, if there are frames."""
    known = (round(view.time, 1) for view in context.trajectory if view.time is not None)
    inner = sorted(set(frames.times or known))[1:-1]
    return ["the start", *(f"{time:g} s" for time in inner), "the end"] * bool(context.trajectory)


def _speed(context: Context) -> float:
    with suppress(Refusal):
        camera = camera_of(context)
        camera.require_times()
        start, end = map(float, camera.path.times[[0, -1]])
        return travelled(camera, start, end)[0].value / (end - start)
    return 0.0
