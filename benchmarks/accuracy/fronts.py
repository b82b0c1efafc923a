"""Directions by an object's own front and by a compass, on rendered rooms. All is simulated."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

import crossgate
from benchmarks.library.arranging import arranged_room
from benchmarks.library.files import Setup
from crossgate.context import Provenance
from crossgate.operators import Points
from crossgate.simulation import Room
from crossgate.simulation.filming import Filming

_SIDES, _POINTS = ("front", "left", "back", "right"), ("north", "west", "south", "east")
_SEEDS = range(1000, 1060)
Case = tuple[str, str, tuple[str, ...], str]


def quarter(forward: Points, step: Points) -> int:
    angle = math.atan2(step[1], step[0]) - math.atan2(forward[1], forward[0])
    return round(angle / (math.pi / 2)) % 4


def cases(room: Room) -> Iterator[Case]:
    boxes = {piece.label: piece.box for piece in room.furniture}
    for own, target in itertools.permutations(boxes, 2):
        side = _SIDES[
            quarter(boxes[own].R_world_box[:, 1], boxes[target].center - boxes[own].center)
        ]
        if own == "sofa":
            yield "sofa", f"Sitting on the sofa, where is the {target}?", _SIDES, side
        elif own in ("bed", "chair", "refrigerator", "tv"):
            question = f"From the {own}'s point of view, where is the {target}?"
            yield "other fronts", question, _SIDES, side
    rest = [label for label in boxes if label not in ("window", "bed")]
    for number, (start, target) in enumerate(itertools.combinations(rest, 2)):
        if {"window", "bed"} <= boxes.keys():
            axis = boxes["window"].center - boxes["bed"].center
            turn = quarter(axis, boxes[target].center - boxes[start].center)
            question = (
                f"The window is {_POINTS[number % 4]} of the bed. "
                f"In which direction is the {target} from the {start}?"
            )
            yield "compass", question, _POINTS, _POINTS[(number + turn) % 4]


def results(seeds: range, severity: float) -> dict[str, tuple[float, ...]]:
    """By kind: its questions, the share injected, and of those the share right and confidence."""
    marks: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for seed in seeds:
        room, made = arranged_room(seed), Provenance(str(seed), "", "", {})
        labels = tuple(piece.label for piece in room.furniture)
        context = Filming.asked(severity, {}, "rgbd", seed).film_room(room, "room", made, labels)
        for kind, question, options, truth in cases(room):
            row = crossgate.ask(context, question, options=options)
            right = row.prediction == "ABCD"[options.index(truth)]
            marks[kind].append((right, row.confidence) if row.prediction else (math.nan,) * 2)
    return {
        kind: (len(own), float(np.mean(~np.isnan(own))), *np.nanmean(own, axis=0))
        for kind, own in sorted(marks.items())
    }


def run(setup: Setup) -> None:
    for severity in (0, 1):
        found = results(_SEEDS, severity)
        for kind, (count, covered, right, confidence) in found.items():
            print(
                f"At {severity}, {kind}: {count} asked, {covered:.1%} injected, {right:.1%} right, "
                f"at a mean confidence of {confidence:.2f}"
            )
