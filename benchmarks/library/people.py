"""Questions on relations, most of them written by people, as samples for the gate."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.library.files import Row, imported, read
from benchmarks.library.instances import boxes_from_world
from benchmarks.library.relation_questions import (
    OF_RELATIONS,
    OF_THE_ASKER,
    OF_THE_ROOM,
    TO_THE_ASKER,
    relation_questions,
)
from benchmarks.library.rooms import built
from benchmarks.library.samples import GateData, Job, samples_of
from benchmarks.library.subsets import from_subset
from crossgate.context import Context
from crossgate.evaluation.fitting import Sample, fit_gate
from crossgate.gating import Gate
from crossgate.gating.features import COUNT_BY_RELATIONS
from crossgate.query.constraint import COUNT

SETS = ("SQA3D with viewer", "SQA3D from words alone", "Beacon3D")
BOXES = {"true": "boxes.jsonl", "detected": "predicted_boxes.jsonl"}
TASKS = {*OF_THE_ROOM, *OF_RELATIONS, *OF_THE_ASKER, *TO_THE_ASKER}
BUILDS = 2
"""Of each real input: one from all its key frames, and the rest from subsets."""
_COUNTS = (COUNT, COUNT_BY_RELATIONS)


def of_set(rows: Iterable[Row], name: str) -> list[Row]:
    own = [row for row in rows if row["question_type"].startswith(name.split()[0].lower())]
    return own if "viewer" in name else [row | {"viewer": None} for row in own]


def exactly(samples: list[Sample]) -> list[Sample]:
    """People's counts are scored by the exact number."""
    return [replace(s, credit=float(s.credit == 1)) if s.task in _COUNTS else s for s in samples]


def relations_gate(samples: Iterable[Sample], source: str) -> Gate:
    """These tasks share weights only with each other."""
    return fit_gate([one for one in samples if one.task in TASKS], source)


class PeopleData(GateData):
    def written(self, boxes: str) -> dict[str, Job]:
        return {f"{name} on {boxes}": partial(self._written, name, boxes) for name in SETS}

    def _written(self, name: str, boxes: str) -> list[Sample]:
        rows = of_set(read(self.data / "people/questions.jsonl"), name)
        return exactly(samples_of(rows, imported(self.data / "people" / BOXES[boxes]).__getitem__))

    def generated(self) -> list[Sample]:
        """On the detector's boxes, for the tasks that those people did not ask."""
        truths, found = (imported(self.data / "people" / name) for name in BOXES.values())
        rows = [
            row
            for truth in truths.values()
            for templates in (OF_THE_ROOM, TO_THE_ASKER)
            for row in relation_questions(truth, templates, 4, placed=templates is TO_THE_ASKER)
        ]
        return samples_of(rows, found.__getitem__)

    def on_real_rooms(self) -> dict[str, Job]:
        built(self.setup)
        return {
            f"relations {scene} {seed}": partial(self._on_real_room, scene, seed)
            for seed in range(BUILDS)
            for scene in self.inputs
            if scene not in self.inputs_of("stills")
        }

    def _on_real_room(self, scene: str, seed: int) -> list[Sample]:
        context = from_subset(self.setup.store, scene, seed)
        room = scene.removesuffix("_video")
        truth = imported(self.data / "rooms/boxes.jsonl")[room]
        written = [r for r in read(self.data / "people/questions.jsonl") if r["scene"] == room]
        rows = [row | {"viewer": None} for row in written]
        rows += relation_questions(truth, OF_THE_ROOM | OF_RELATIONS, 12)
        # Only a capture's own poses tie its world to that of the boxes.
        if scene in self.inputs_of("rgbd"):
            placed = [row | {"id": f"{row['id']} placed"} for row in written if "viewer" in row]
            placed += relation_questions(truth, OF_THE_ASKER | TO_THE_ASKER, 24, placed=True)
            rows += _in_its_world(placed, context, self.data)
        samples = exactly(samples_of(rows, lambda _: context))
        return [replace(one, weight=1 / BUILDS) for one in samples]


def _in_its_world(rows: list[Row], context: Context, data: Path) -> list[Row]:
    move = np.linalg.inv(boxes_from_world(context, data))
    turn = float(np.degrees(np.arctan2(move[1, 0], move[0, 0])))
    places = [(move @ (*row["viewer"]["position"], 0, 1))[:2].tolist() for row in rows]
    return [
        row | {"viewer": {"position": place, "heading": row["viewer"]["heading"] + turn}}
        for row, place in zip(rows, places, strict=True)
    ]
