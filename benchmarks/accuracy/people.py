"""How much of what people ask is measured, and how well. No room is judged by a fit that saw it."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import numpy as np

from benchmarks.library.files import Setup
from benchmarks.library.people import BOXES, SETS, TASKS, PeopleData, relations_gate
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
    samples, gates = [replace(one, truth=None) for one in samples], dict[str, Gate]()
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


def run(setup: Setup) -> None:
    data = PeopleData(setup)
    print("| Boxes | Set | Questions | Measured | Injected | Right | AUROC | Error |")
    for boxes in BOXES:
        sets = dict(zip(SETS, data.run(data.written(boxes)).values(), strict=True))
        samples = list(chain(*sets.values()))
        gates = held_out_gates(samples)
        for name in SETS:
            print(f"| {boxes} | {name} | {figures(sets[name], gates)} |", flush=True)
    builds = data.run(data.on_real_rooms())
    gates = held_out_gates(list(chain(*builds.values())))
    for kind in ("rgbd", "video"):
        own = chain(*(builds[f"relations {scene} 0"] for scene in data.inputs_of(kind)))
        print(f"| {kind} | {figures((one for one in own if one.task in TASKS), gates)} |")
