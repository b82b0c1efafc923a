"""Order of first appearance from 32 stills, with answers derived from RGB-D captures and boxes.

Usage: order.py DATA WORK
"""

import json
import random
import sys
from collections.abc import Iterator
from itertools import pairwise, permutations
from pathlib import Path
from typing import Any

import numpy as np
from instances import NOT_OBJECTS
from rooms import answered, input_of, scenes_of, summary

import crossgate
from crossgate.perception.fusion.camera import unproject
from crossgate.perception.readers import open_input
from crossgate.perception.readers.capture import Capture

_STILLS, _QUESTIONS_A_ROOM = 32, 60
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
        while min(gaps) < len(capture.views) / _STILLS:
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


if __name__ == "__main__":
    data, work = map(Path, sys.argv[1:])
    for scene in scenes_of(data / "rooms/rgbd_questions.jsonl"):
        capture = open_input(input_of(data, scene))
        picks = np.linspace(0, len(capture.views) - 1, _STILLS).astype(int)
        crossgate.build(*(capture.views[n].color for n in picks), name=scene, store=work)
        questions = work / f"{scene}.jsonl"
        questions.write_text("".join(f"{json.dumps(q)}\n" for q in questions_on(capture, data)))
        print(f"| {scene} | {summary(answered(questions, work))} |", flush=True)
