"""What a scene's objects stand in. Each part was `seen` or inferred, and has its `chance`."""

from dataclasses import dataclass

Place = tuple[float, float]
"""x and y."""


@dataclass(frozen=True)
class Storey:
    floor: float
    ceiling: float | None
    """Both are levels of z. A ceiling that was not seen has none."""
    seen: bool
    chance: float


@dataclass(frozen=True)
class Wall:
    """Along its middle, or along its face where only one was seen."""

    storey: int
    start: Place
    end: Place
    thickness: float
    seen: bool
    chance: float


@dataclass(frozen=True)
class Opening:
    storey: int
    kind: str
    """A door, a window, or an opening, which is a gap between walls."""
    start: Place
    end: Place
    seen: bool
    chance: float


@dataclass(frozen=True)
class Room:
    storey: int
    outline: tuple[Place, ...]
    seen: bool
    """If not, it is only the rectangle that some objects span."""
    chance: float
    """That it ends where its outline does."""
    error: float
    """One standard deviation of its area, as a share."""
    kind: str | None = None
    named: bool = False
    """Whether its kind was given. Otherwise it follows from its objects."""


@dataclass(frozen=True)
class Structure:
    storeys: tuple[Storey, ...]
    """From the lowest. The other parts refer to one by its place here."""
    walls: tuple[Wall, ...] = ()
    openings: tuple[Opening, ...] = ()
    rooms: tuple[Room, ...] = ()
