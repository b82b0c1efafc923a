"""The JSON of a `CapturedRoom` or a `CapturedStructure` from Apple's RoomPlan."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, BeforeValidator, Field

from crossgate._errors import CrossgateError
from crossgate._files import parse_object, read_text, validate
from crossgate.context import Context, Instance
from crossgate.context.box_rows import BoxRow, Coordinate, Length
from crossgate.context.importers import ImportedScene, contexts_of
from crossgate.operators import Box
from crossgate.structure.building import building_of

# Its boxes come from a detector, which is this sure of each grade.
_SCORES = {"high": 0.95, "medium": 0.85, "low": 0.7}
_LABELS = {"storage": "cabinet", "washer dryer": "washing machine", "television": "tv"}
_Y_UP = np.array([(1, 0, 0), (0, 0, -1), (0, 1, 0)], float)


def _case_name(given: Any) -> str:
    """Swift writes an enum as an object with one key, in camel case."""
    name = next(iter(given), "") if isinstance(given, dict) else given
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", str(name)).lower()


_Case = Annotated[str, BeforeValidator(_case_name), Field(min_length=1, max_length=60)]


class _Part(BaseModel):
    category: _Case
    confidence: _Case = "high"
    dimensions: tuple[Length, Length, Length]
    transform: Annotated[list[Coordinate], Field(min_length=16, max_length=16)]

    def as_row(self) -> BoxRow:
        pose = np.reshape(self.transform, (4, 4)).T
        if not np.allclose(pose[:3, :3].T @ pose[:3, :3], np.eye(3), atol=0.01):
            raise CrossgateError(f"The transform of a {self.category} is not rigid.")
        return BoxRow(
            _LABELS.get(self.category, self.category),
            tuple(pose[:3, 3].tolist()),
            self.dimensions,
            tuple(pose[:3, :3].ravel().tolist()),
            _SCORES.get(self.confidence, _SCORES["low"]),
        )


class _Section(BaseModel):
    label: _Case
    center: tuple[Coordinate, Coordinate, Coordinate]


class _Capture(BaseModel):
    walls: list[_Part]
    objects: list[_Part] = []
    doors: list[_Part] = []
    windows: list[_Part] = []
    openings: list[_Part] = []
    floors: list[_Part] = []
    sections: list[_Section] = []


def read_roomplan(path: Path) -> list[Context]:
    """One scene, named after the file. Its walls and openings are objects too."""
    found = validate(_Capture, parse_object(read_text(path), str(path)), str(path))
    # A floor's box is only the rectangle round it, and the walls give its outline better.
    parts = [*found.objects, *found.doors, *found.windows, *found.openings, *found.walls]
    scene = ImportedScene(path.stem, {n: part.as_row() for n, part in enumerate(parts)})
    (context,) = contexts_of([scene] if parts else [], path, "roomplan", 1.0, "y")
    building = building_of(context)
    rooms = list(building.rooms)
    for section in found.sections:
        place = Instance(0, "", 1.0, Box(_Y_UP @ section.center, np.zeros(3), np.eye(3)))
        for number in building.rooms_holding(place) if section.label != "unidentified" else ():
            rooms[number] = replace(rooms[number], kind=section.label, named=True)
    return [replace(context, structure=replace(building.structure, rooms=tuple(rooms)))]
