"""Order of first appearance from 32 stills, with answers derived from RGB-D captures and boxes."""

import json
import random
from collections.abc import Iterator
from itertools import pairwise, permutations
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.library.files import Setup, write
from benchmarks.library.instances import NOT_OBJECTS
from benchmarks.library.rooms import STILLS, answered, capture_at, derived, input_of, summary
from crossgate.perception.camera import unproject
from crossgate.perception.readers.capture import Capture

_QUESTIONS_A_ROOM = 60
# A thing has appeared once it fills this share of a frame.
_SEEN_SHARE = 0.01
_QUESTION = "What will be the first-time appearance order of the following categories in the video"


def first_frames(capture: Capture, data: Path) -> dict[str, int]:
    scene = capture.path.name
    rows = map(json.loads, (data / "rooms/boxes.jsonl").read_text().splitlines())
    boxes = [row for row in rows if row["scene"] == scene and row["label"] not in NOT_OBJECTS]
    move = np.array(json.loads((data / "captures/T_boxes_poses.json").read_text())[scene])
    firsts: dict[str, int] = {}
    for view in map(capture.geometry, range(len(capture.views))):
        assert view.depth is not None
        points = unproject(view, view.depth > 0) @ move[:3, :3].T + move[:3, 3]
        for box in boxes:
            inside = (np.abs(points - box["center"]) < np.divide(box["size"], 2)).all(axis=1)
            if inside.sum() > _SEEN_SHARE * view.depth.size:
                firsts.setdefault(box["label"], view.index)
    return firsts


def questions_on(capture: Capture, data: Path) -> Iterator[dict[str, Any]]:
    """Each two of a question's things first appear at least one still apart."""
    firsts, chance = first_frames(capture, data), random.Random(0)
    for number in range(_QUESTIONS_A_ROOM):
        gaps = [0]
        while min(gaps) < len(capture.views) / STILLS:
            names = chance.sample(sorted(firsts), 4)
            truth = tuple(sorted(names, key=firsts.__getitem__))
            gaps = [firsts[b] - firsts[a] for a, b in pairwise(truth)]
        orders = [truth, *chance.sample([o for o in permutations(names) if o != truth], 3)]
        chance.shuffle(orders)
        yield {
            "id": f"{capture.path.name}-{number}",
            "scene": capture.path.name,
            "question_type": "obj_appearance_order",
            "question": f"{_QUESTION}: {', '.join(names)}?",
            "options": [f"{x}. {', '.join(o)}" for x, o in zip("ABCD", orders, strict=True)],
            "ground_truth": "ABCD"[orders.index(truth)],
        }


def run(setup: Setup) -> None:
    data = setup.data
    for scene in derived(setup)["stills"]:
        capture = capture_at(input_of(data, scene.removesuffix("_stills")))
        rows = (row | {"scene": scene} for row in questions_on(capture, data))
        questions = write(setup.work / f"order {scene}.jsonl", rows)
        print(f"| {scene} | {summary(answered(questions, setup.store))} |", flush=True)
