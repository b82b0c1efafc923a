"""Score the gate on scenes that its fit left out, and against the severity of faults."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from statistics import fmean

import numpy as np

from benchmarks.library.files import Setup
from benchmarks.library.rooms import KINDS, derived
from benchmarks.library.samples import GIVEN_WEIGHT, LLAVA, QWEN, GateData, as_people_count
from crossgate.evaluation.calibration import Row, summarise
from crossgate.evaluation.fitting import Sample, fit_gate, folds_of
from crossgate.gating import Decision, Gate, decide, default_gate
from crossgate.gating.baselines import scores_of

SEVERITIES = {"paper": (0, 1, 3), "video": (0, 1, 3)}
_MODEL = "Qwen3-VL-8B"
_HEADER = (
    "| Input | Questions | Video only | Ungated | Gated | Injected | Score when injected | AUROC "
    "| Calibration error | Intervals that hold | Their width |"
)

Judged = list[tuple[Sample, Decision | None]]


def judged(samples: Sequence[Sample], gate: Gate) -> Judged:
    return [(one, decide(one.facts, gate) if one.facts else None) for one in samples]


def refits(training: Sequence[Sample]) -> list[tuple[set[str], Gate]]:
    """The shipped fit made again, once without each fold's rooms."""
    return [
        (rooms, fit_gate([s for s in training if s.scene not in rooms], "").over(default_gate()))
        for rooms in folds_of(training)
    ]


def left_out(
    samples: Sequence[Sample], gates: list[tuple[set[str], Gate]], model: str = ""
) -> Judged:
    return [
        pair
        for rooms, gate in gates
        for pair in judged([one for one in samples if one.scene in rooms], gate.against(model))
    ]


def figures(results: Judged) -> str:
    """Intervals are those of lengths and areas."""
    injected = [one.credit for one, made in results if made and made.inject]
    whole = summarise(results, 0)
    amounts = summarise([pair for pair in results if pair[0].task != "count"], 0)
    numbers = (
        whole.auroc,
        whole.calibration_error,
        amounts.intervals_holding,
        amounts.interval_width,
    )
    shown = " | ".join("-" if x is None else f"{x:.2f}" for x in numbers)
    score = f"{100 * fmean(injected):.1f}" if injected else "-"
    return f"{len(injected) / len(results):.0%} | {score} | {shown}"


def arms(results: Judged) -> str:
    """Questions weigh alike. One with no recorded answer gets the model's mean on its task."""
    rows = []
    for one, made in results:
        video = (
            scores_of(_MODEL).get(str(one.task), 0.5)
            if one.video_credit is None
            else one.video_credit
        )
        ungated = one.credit if made else video
        rows.append((video, ungated, ungated if made and made.inject else video))
    return f"{len(rows)} | " + " | ".join(f"{100 * x:.1f}" for x in np.mean(rows, axis=0))


def average(results: Judged) -> Row:
    return summarise(results, 0).rows[-1]


def by_task_means(samples: Sequence[Sample], training: Sequence[Sample]) -> Judged:
    """The gate to beat. It knows only each task's mean on other rooms of one kind of input."""
    results: Judged = []
    for one in samples:
        alike = [
            s.credit for s in training if s.facts and s.task == one.task and s.scene != one.scene
        ]
        mean, bar = fmean(alike or [0.5]), scores_of(_MODEL).get(str(one.task), 0.5)
        results.append((one, Decision(mean > bar, mean, "") if one.facts else None))
    return results


def real_rooms(data: GateData) -> None:
    builds = data.run(data.real_rooms())
    gates = refits(as_people_count(list(chain(*builds.values()))))
    made = derived(data.setup)
    scenes = {kind: [*data.inputs_of(kind), *made.get(kind, ())] for kind in KINDS}
    scenes["stills"] += sorted(set(data.inputs_of("vsi")) - set(data.inputs))
    print(_HEADER)
    every, by_means = [], []
    for kind, own in scenes.items():
        given = [s for scene in own for s in builds[f"{scene} 0"] if s.weight == GIVEN_WEIGHT]
        every += (results := left_out(given, gates, _MODEL))
        by_means += by_task_means(given, [s for k, v in builds.items() if k[:-2] in own for s in v])
        print(f"| {kind} | {arms(results)} | {figures(results)} |")
    asked = left_out(data.run({"vsi": data.vsi_from_pixels})["vsi"], gates, _MODEL)
    for name, results in (("all", every), ("all, by means alone", by_means), ("VSI-Bench", asked)):
        print(f"| {name} | {arms(results)} | {figures(results)} |")


def detected_boxes(data: GateData) -> None:
    jobs = {name: partial(data.with_recorded, name) for name in (QWEN, LLAVA)}
    samples = data.run({"detected": data.detected, **jobs})
    gates = refits(as_people_count(samples["detected"]))
    for name in jobs:
        # Boxes give no floor, so every question on area goes to the video.
        results = left_out([one for one in samples[name] if one.task != "area"], gates, name)
        row = average(results)
        scores = f"{row.video_only:.1f} | {row.always_injected:.1f} | {row.gated:.1f}"
        print(f"| {name} | {row.questions} | {scores} | {figures(results)} |")


def simulated_rooms(data: GateData) -> None:
    jobs = {
        f"test {like} {severity}": partial(data.simulated, like, severity, 0, held_out=True)
        for like in SEVERITIES
        for severity in SEVERITIES[like]
    }
    gate = default_gate().against("InternVL3.5-8B")
    for name, own in data.run(jobs).items():
        print(f"| {name} | {arms(judged(own, gate))} |")


def run(setup: Setup) -> None:
    data = GateData(setup)
    real_rooms(data)
    detected_boxes(data)
    simulated_rooms(data)
