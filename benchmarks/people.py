"""How much of what people ask is measured, and how well. No room is judged by a fit that saw it.

Usage: people.py DATA WORK [STORE]

With STORE, which is that of rooms.py, it also prints the results on real pixels.
"""

import sys
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
from people_data import BOXES, SETS, TASKS, PeopleData, relations_gate

from crossgate.evaluation.fitting import Sample, folds_of
from crossgate.evaluation.reliability import auroc, calibration_error
from crossgate.gating import Gate, decide
from crossgate.gating.gate import default_gate


def held_out_gates(samples: list[Sample]) -> dict[str, Gate]:
    """By room: the shipped gate, with its relations fitted again without that room."""
    kinds = {
        stack: fit.model_copy(update={"tasks": {t: fit.tasks[t] for t in fit.tasks.keys() - TASKS}})
        for stack, fit in default_gate().kinds.items()
    }
    # Without their numbers no intervals are fitted, which takes ten times as long.
    samples, gates = [replace(one, truth=None) for one in samples], {}
    for rooms in folds_of(samples):
        fitted = relations_gate((one for one in samples if one.scene not in rooms), "")
        gates |= dict.fromkeys(rooms, fitted.over(Gate(kinds=kinds)))
    return gates


def figures(samples: Iterable[Sample], gates: dict[str, Gate]) -> str:
    samples = list(samples)
    made = [(decide(one.facts, gates[one.scene]), one.credit) for one in samples if one.facts]
    injected, confidence, credit = np.transpose([(d.inject, d.confidence, c) for d, c in made])
    shares = f"{len(made) / len(samples):.1%} | {injected.sum() / len(samples):.1%}"
    right = f"{credit[injected > 0].mean():.1%}" if injected.any() else "-"
    ranking, error = auroc(confidence, credit), calibration_error(confidence, credit)
    return f"{len(samples)} | {shares} | {right} | {ranking:.2f} | {error:.3f}"


if __name__ == "__main__":
    folder, work, *store = map(Path, sys.argv[1:])
    data = PeopleData(folder, work)
    print("| Boxes | Set | Rooms | Questions | Measured | Injected | Right | AUROC | Error |")
    for boxes in BOXES:
        sets = dict(zip(SETS, data.run(data.written(boxes)).values(), strict=True))
        samples = list(chain(*sets.values()))
        gates, rooms = held_out_gates(samples), sorted({one.scene for one in samples})
        # The grammar and the relations were developed on every other room.
        for half, own in {"developed on": rooms[::2], "held back": rooms[1::2]}.items():
            for name in SETS:
                chosen = (one for one in sets[name] if one.scene in own)
                print(f"| {boxes} | {name} | {half} | {figures(chosen, gates)} |")
    if store:
        builds = data.run(data.on_real_rooms(store[0]))
        gates = held_out_gates(list(chain(*builds.values())))
        for kind in ("rgbd", "video"):
            own = chain(*(builds[f"relations {scene} 0"] for scene in data.inputs_of(kind)))
            print(f"| {kind} | {figures((one for one in own if one.task in TASKS), gates)} |")
