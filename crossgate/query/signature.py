"""What a quantity takes, and the constraint that a question's parts then make."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from crossgate.operators import Unit
from crossgate.query.constraint import (
    COUNT,
    END,
    START,
    AskerFrame,
    CameraFrame,
    Constraint,
    ObjectFrame,
    Objective,
    ReferenceFrame,
    WorldFrame,
)
from crossgate.query.options import amount_in
from crossgate.query.selection import Thing
from crossgate.query.times import Interval
from crossgate.vocabulary.names import bare


@dataclass(frozen=True, kw_only=True, eq=False)
class Signature:
    name: str
    """The quantity, in a few lower-case words."""
    roles: tuple[int, int] = (1, 1)
    """The least and the most objects that it takes."""
    frames: tuple[str, ...] = ("world",)
    """Of world, facing, object, camera and asker. The first is the usual one."""
    unit: Unit | None = None
    """The SI unit of an amount. A question may ask for any unit of that kind."""
    needs: tuple[str, ...] = ()
    """Settings that it must have, of interval, dimension, sectors and steps."""
    allows: tuple[str, ...] = ()
    """Settings that it may have: those, or centres, compass, offered and unit."""
    spelling: Callable[[str], str | None] | None = None
    """For an answer in words: the value that an option's text means, or None if unknown."""

    @property
    def takes_time(self) -> bool:
        return "interval" in self.needs + self.allows or self.frames[0] == "camera"

    def constraint(
        self,
        things: Iterable[Thing | str] = (),
        options: Sequence[str] = (),
        interval: Interval | None = None,
        *,
        frame: ReferenceFrame | Literal["object"] | None = None,
        unit: Unit | None = None,
        **settings: Any,
    ) -> Constraint:
        """Raises `ValueError` if the parts do not fit.

        The unit defaults to the options' or to SI, and a needed interval to the whole video.
        """
        own = tuple(
            one if isinstance(one, Thing) else Thing(name=bare(one), definite=self.name != COUNT)
            for one in things
        )
        if "interval" in self.needs:
            interval = interval or (START, END)
        elif self.frames[0] == "camera" and (interval is None or interval[0] != interval[1]):
            raise ValueError("this needs one instant")
        if interval and ("interval" in self.needs or self.frames[0] != "camera"):
            settings["start"], settings["end"] = interval
        if (frame or self.frames[0]) == "object" and own:
            frame = ObjectFrame(of=own[0].phrase)
        elif not frame and self.frames[0] == "asker":
            frame = AskerFrame()
        elif not frame and interval and self.frames[0] == "camera":
            frame = CameraFrame(at=interval[0])
        if options and self.spelling and "offered" in self.allows and "offered" not in settings:
            if None in (offered := list(map(self.spelling, options))):
                raise ValueError("an option that is not understood might be the right one")
            settings["offered"] = tuple(dict.fromkeys(offered))
        if unit is None and (unit := self.unit) and options:
            amount = amount_in(options[0])
            unit = amount[1] if amount and amount[1] and amount[1].base is unit else unit
        objective = Objective(quantity=self.name, things=own, unit=unit, **settings)
        return self.check(Constraint(frame=frame or _WORLD, objective=objective))  # type: ignore[arg-type]

    def check(self, constraint: Constraint) -> Constraint:
        frame, objective, (least, most) = constraint.frame, constraint.objective, self.roles
        needed = {"quantity", "things", *self.needs, *(["unit"] if self.unit else [])}
        given = {name for name, value in vars(objective).items() if value is not None}
        if given >= {"start", "end"}:
            given = given - {"start", "end"} | {"interval"}
        if not (
            frame.kind in self.frames
            and least <= len(objective.things) <= most
            and needed <= given <= needed.union(self.allows)
            and ((objective.unit and objective.unit.base) is self.unit or "unit" in self.allows)
        ):
            raise ValueError(
                f"a {self.name} takes the frame {' or '.join(self.frames)}, {least} to {most} "
                f"object(s), {f'a unit like {self.unit}' if self.unit else 'no unit'} and the "
                f"settings {list(self.needs)}"
            )
        if frame.compass and ("compass" not in self.allows or frame.kind == "world"):
            raise ValueError("a compass goes only with a direction, in a frame that has a forward")
        return constraint


_WORLD = WorldFrame()
