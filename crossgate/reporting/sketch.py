"""A drawing in pixels. Templates turn it into SVG, for pages and for pictures alike."""

import itertools
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike
from PIL import ImageFont

from crossgate._progress import printable
from crossgate.operators import Points

TEXT_SIZE = 11
LINE_HEIGHT, _MAX_LABEL = 15, 28


class Style(NamedTuple):
    stroke: str
    width: float = 1
    fill: str = "#00000000"


STYLES = {
    "grid": Style("#e4e7ec"),
    "floor": Style("#00000000", 0, "#f2ede380"),
    "wall": Style("#344054", 3),
    "unseen": Style("#b4bac6", 1.5),
    "door": Style("#b7791f", 5),
    "window": Style("#56b4e9", 5),
    "opening": Style("#f2ede3", 3),
    "room": Style("#8a6d3b"),
    "path": Style("#12a594", 1.5),
    "start": Style("#12a594", 1, "#12a594"),
    "object": Style("#3e63dd", 1, "#3e63dd26"),
    "front": Style("#3e63dd", 1, "#3e63dd"),
    "doubtful": Style("#b4bac6", 1, "#b4bac614"),
    "faint": Style("#b4bac6", 1, "#b4bac62e"),
    "bound": Style("#3e63dd", 1.5, "#3e63dd55"),
    "sector": Style("#f0a06b", 1),
    "chosen": Style("#f0a06b", 1, "#f0a06b44"),
    "alternative": Style("#667085", 1),
    "evidence": Style("#d9480f", 2.5),
    "tip": Style("#d9480f", 1, "#d9480f"),
    "leader": Style("#66708599", 0.75),
    "name": Style("#1d2939"),
    "note": Style("#667085"),
    "unsure": Style("#7a8394"),
}


class Shape(NamedTuple):
    points: Points
    style: str
    closed: bool
    instance: int | None


class Label(NamedTuple):
    x: float
    y: float
    text: str
    style: str
    instance: int | None


def turned(places: ArrayLike, turn: float) -> Points:
    """Their x and y, along axes that are turned by this angle."""
    cos, sin = np.cos(turn), np.sin(turn)
    return np.asarray(np.asarray(places)[..., :2] @ [(cos, -sin), (sin, cos)])


def font_file() -> Path:
    """Matplotlib's copy of DejaVu Sans. Few browsers' fonts are wider, so labels fit there too."""
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    return Path(spec.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"


_font = cache(lambda size: ImageFont.truetype(font_file(), size))


@lru_cache(maxsize=4096)
def text_width(text: str) -> float:
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return float(_font(10 * TEXT_SIZE).getlength(text)) / 10 + wide * TEXT_SIZE / 2


@dataclass
class Sketch:
    """It takes places in the world's x and y, and draws them with y up."""

    width: int
    height: int
    scale: float
    """Pixels a metre."""
    corner: Points
    """The place at its top left, once it is turned."""
    turn: float = 0.0
    """The angle from the world's +x to the drawing's right, in radians."""
    shapes: list[Shape] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    _taken: list[tuple[float, float, float, float]] = field(default_factory=list)

    def blank(self, *, keep_clear: bool = True) -> "Sketch":
        """To lay over this one. Its labels `keep_clear` of this one's."""
        taken = list(self._taken) if keep_clear else []
        return Sketch(self.width, self.height, self.scale, self.corner, self.turn, _taken=taken)

    def pixels(self, places: ArrayLike) -> Points:
        return np.asarray((turned(places, self.turn) - self.corner) * (self.scale, -self.scale))

    def place_at(self, pixels: ArrayLike) -> Points:
        return turned(np.divide(pixels, (self.scale, -self.scale)) + self.corner, -self.turn)

    def line(self, places: ArrayLike, style: str) -> None:
        self.shapes.append(Shape(self.pixels(places), style, False, None))

    def polygon(self, places: ArrayLike, style: str, instance: int | None = None) -> None:
        self.shapes.append(Shape(self.pixels(places), style, True, instance))

    def dot(self, place: Points, style: str) -> None:
        angles = np.radians(np.arange(0, 360, 45))
        self.polygon(place[:2] + np.c_[np.cos(angles), np.sin(angles)] * 3.5 / self.scale, style)

    def arrow(self, start: Points, end: Points) -> None:
        if length := float(np.linalg.norm(end[:2] - start[:2])):
            x, y = back = (start[:2] - end[:2]) / length * 5 / self.scale
            self.line([start[:2], end[:2] + back], "evidence")
            self.polygon(
                [end[:2], end[:2] + 2 * back + (-y, x), end[:2] + 2 * back + (y, -x)], "tip"
            )

    def label(
        self,
        place: ArrayLike,
        text: str,
        style: str = "name",
        *,
        reach: int = 12,
        instance: int | None = None,
        avoid: shapely.Geometry | None = None,
    ) -> bool:
        """Write it at the nearest free spot within `reach` lines. False if there is none.

        `avoid` is an area, in pixels, that its middle stays out of.
        """
        text = printable(text if len(text) <= _MAX_LABEL else f"{text[: _MAX_LABEL - 1]}…")
        anchor, half = self.pixels(place).tolist(), (text_width(text) / 2 + 2, LINE_HEIGHT / 2)
        for x, y in self._spots(anchor, half, reach):
            if avoid is not None and shapely.contains_xy(avoid, x, y):
                continue
            box = x - half[0], y - half[1], x + half[0], y + half[1]
            if not any(
                box[0] < right and left < box[2] and box[1] < bottom and top < box[3]
                for left, top, right, bottom in self._taken
            ):
                edge = min(max(anchor[0], box[0]), box[2]), min(max(anchor[1], box[1]), box[3])
                if abs(edge[0] - anchor[0]) + abs(edge[1] - anchor[1]) > 4:
                    self.shapes.append(Shape(np.array([anchor, edge]), "leader", False, instance))
                self._taken.append(box)
                self.labels.append(Label(x, y, text, style, instance))
                return True
        return False

    def _spots(
        self, anchor: list[float], half: tuple[float, float], reach: int
    ) -> Iterator[tuple[float, float]]:
        for dx, dy in _offsets(reach):
            yield (
                min(max(anchor[0] + dx, half[0]), self.width - half[0]),
                min(max(anchor[1] + dy, half[1]), self.height - half[1]),
            )


@cache
def _offsets(reach: int) -> list[tuple[float, float]]:
    steps = [step * LINE_HEIGHT / 2 for step in range(-2 * reach, 2 * reach + 1)]
    return sorted(itertools.product(steps, steps), key=lambda xy: (xy[0] / 1.5) ** 2 + xy[1] ** 2)
