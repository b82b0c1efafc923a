"""Corrections as they are stored. docs/corrections.md describes the file.

Places are in the world that the context had when the correction was made, before any correction
of scale. A rebuild numbers objects anew and may move that world, so neither is relied on.
"""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from crossgate._errors import CrossgateError, NewerFormatError
from crossgate._files import key_of, parse_object, read_text, validate

FORMAT = 3
MAX_CORRECTIONS = 1000

Triple = tuple[float, float, float]
Action = Literal[
    "rename",
    "relabel",
    "confirm-all",
    "merge",
    "split",
    "drop",
    "add",
    "move",
    "resize",
    "scale",
    "front",
    "name-room",
    "split-room",
    "join-rooms",
]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Anchor(_Frozen):
    """What an object is known again by."""

    id: int
    label: str
    center: Triple
    size: Triple
    neighbours: tuple["Anchor", ...] | None = None
    """The objects that it could be mistaken for. Format 1 did not record them."""
    twins: tuple[int, ...] | None = None
    """The numbers of those that it may be a duplicate of."""


class World(_Frozen):
    key: str
    """Of the context that the correction was made on."""
    cameras: dict[int, Annotated[tuple[float, ...], Field(min_length=12, max_length=12)]]
    """Some poses by frame, as 3x4 matrices, from which a later world is related to this one."""
    input: str | None = None
    """The digest of the context's input."""
    landmarks: tuple[Anchor, ...] | None = None
    """Its main objects, by which the room is known again. Format 1 did not record them."""


class Record(_Frozen):
    number: int
    action: Action
    world: World
    objects: tuple[Anchor, ...] = ()
    label: str | None = None
    place: Triple | None = None
    """An object's new centre, a point of a cut, or the point that a front looks at."""
    size: Triple | None = None
    """In metres."""
    metres: Annotated[float, Field(gt=0)] | None = None
    alike: tuple[Anchor, ...] | None = None
    """The objects of an added one's kind that were already near its place."""
    other_place: Triple | None = None
    """The end of a line that splits a room, or a place in the second room of a join."""
    new_label: str | None = None
    """What a relabelling puts in place of `label`."""
    id: str = ""
    """It stays the same in every store. Formats 1 and 2 had none, so theirs is their content's."""
    unaware_of: tuple[str, ...] = ()
    """The ids of earlier corrections that were made elsewhere, unseen by whoever made this one."""

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        needed = {
            "rename": (self.objects, self.label),
            "relabel": (self.label, self.new_label),
            "confirm-all": (self.label,),
            "merge": (self.objects[1:],),
            "split": (self.objects,),
            "move": (self.objects, self.place),
            "resize": (self.objects, self.size),
            "drop": (self.objects,),
            "add": (self.label, self.place),
            "scale": (self.label, self.metres),
            "front": (self.objects, self.place),
            "name-room": (self.label, self.place),
            "split-room": (self.place, self.other_place),
            "join-rooms": (self.place, self.other_place),
        }
        if not all(needed[self.action]):
            raise ValueError(f"this {self.action} is not complete")
        if not self.id:
            object.__setattr__(self, "id", key_of(self.identity))
        return self

    @property
    def identity(self) -> str:
        """As format 1 wrote it, so that answers made under that format still fit their scene."""
        later: dict[str, Any] = {
            **dict.fromkeys(("alike", "id", "unaware_of"), True),
            "world": {"input", "landmarks"},
            "objects": {"__all__": {"neighbours", "twins"}},
        }
        unused = {name: True for name in ("other_place", "new_label") if not getattr(self, name)}
        return self.model_dump_json(exclude=later | unused)

    def __str__(self) -> str:
        objects = " and ".join(f"{one.label} {one.id}" for one in self.objects)
        return {
            "rename": f"rename {objects} to {self.label}",
            "relabel": f"relabel every {self.label} as {self.new_label}",
            "confirm-all": f"confirm every {self.label}: {objects or 'there is none'}",
            "add": f"add {self.label}",
            "scale": f"scale by {objects or self.label} = {self.metres or 0:g} m",
            "front": f"set the front of {objects}",
            "name-room": f"name a room {self.label}",
            "split-room": "split a room",
            "join-rooms": "join two rooms",
        }.get(self.action, f"{self.action} {objects}")


class History(_Frozen):
    corrections: tuple[Record, ...] = ()
    undone: tuple[str, ...] = ()
    """The ids of those that were undone, so that no other store's copy brings one back."""

    def as_json(self) -> str:
        if len(self.corrections) > MAX_CORRECTIONS:
            raise CrossgateError(f"A scene can have at most {MAX_CORRECTIONS:,} corrections.")
        return _File(format=3, **vars(self)).model_dump_json(exclude_none=True) + "\n"

    @classmethod
    def from_json(cls, text: str, where: str) -> Self:
        fields = parse_object(text, where)
        version = fields.get("format")
        if isinstance(version, int) and version > FORMAT:
            raise NewerFormatError(
                f"{where} has format {version}, and this crossgate reads up to {FORMAT}. "
                "Upgrade crossgate."
            )
        file = validate(_File, fields, where)
        return cls(corrections=file.corrections, undone=file.undone)


class _File(_Frozen):
    format: Literal[1, 2, 3]
    corrections: Annotated[tuple[Record, ...], Field(max_length=MAX_CORRECTIONS)]
    undone: tuple[str, ...] = ()


def read_history(path: Path) -> History:
    try:
        return History.from_json(read_text(path), str(path)) if path.exists() else History()
    except NewerFormatError:
        raise
    except CrossgateError as error:
        raise CrossgateError(
            f"{error} Restore this file of corrections, or delete it to go on without them."
        ) from error
