"""Score the gate on scenes that its fit left out, and draw it against the severity of faults."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

from matplotlib.figure import Figure

from benchmarks.library.files import Setup
from benchmarks.library.rooms import KINDS
from benchmarks.library.samples import GIVEN_WEIGHT, GateData, as_people_count
from crossgate.evaluation.calibration import Row, summarise
from crossgate.evaluation.fitting import Sample, fit_gate, folds_of
from crossgate.gating import Decision, Gate, decide, default_gate

SEVERITIES = {"paper": (0, 0.5, 1, 2, 3), "rgbd": (0, 1, 3), "video": (0, 1, 3)}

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
    shown = " | ".join("-" if x is None else f"{x:.3f}" for x in numbers)
    score = f"{100 * fmean(injected):.1f}" if injected else "-"
    return f"{len(results)} | {len(injected) / len(results):.1%} | {score} | {shown}"


def average(results: Judged) -> Row:
    return summarise(results, 0).rows[-1]


def real_rooms(data: GateData) -> None:
    builds = data.run(data.real_rooms())
    gates = refits([one for own in builds.values() for one in own])
    given = {
        s: [one for one in builds[f"{s} 0"] if one.weight == GIVEN_WEIGHT] for s in data.inputs
    }
    print("| Input | Questions | Injected | Score | AUROC | Calibration error | Holding | Width |")
    for kind in KINDS:
        own = [one for scene in data.inputs_of(kind) for one in given[scene]]
        print(f"| {kind} | {figures(left_out(own, gates))} |")
    every = [one for own in given.values() for one in own]
    print(f"| all | {figures(left_out(every, gates))} |")
    print(f"| all, by the shipped fit | {figures(judged(every, default_gate()))} |")
    generated = [one for s in data.inputs for one in builds[f"{s} 0"] if one.weight != GIVEN_WEIGHT]
    print(f"| generated questions | {figures(left_out(generated, gates))} |")


def detected_boxes(data: GateData) -> None:
    samples = data.run({"detected": data.detected, "gate questions": data.gate_questions})
    results = left_out(
        samples["gate questions"],
        refits(as_people_count(samples["detected"])),
        "LLaVA-OneVision-7B",
    )
    print(f"| detected boxes | {figures(results)} |", *summarise(results, 0).rows, sep="\n")


def simulated_rooms(data: GateData, picture: Path) -> None:
    jobs = {
        f"test {like} {severity}": partial(data.simulated, like, severity, 0, held_out=True)
        for like in SEVERITIES
        for severity in SEVERITIES[like]
    }
    gate = default_gate().against("InternVL3.5-8B")
    rows = {name: average(judged(own, gate)) for name, own in data.run(jobs).items()}
    for name, row in rows.items():
        print(f"| {name} | {row.video_only:.1f} | {row.always_injected:.1f} | {row.gated:.1f} |")

    figure = Figure((10, 3.4), layout="constrained")
    arms = {"video only": "video_only", "ungated": "always_injected", "gated": "gated"}
    for axes, like in zip(figure.subplots(1, 3, sharey=True), SEVERITIES, strict=True):
        for arm, field in arms.items():
            curve = [getattr(rows[f"test {like} {one}"], field) for one in SEVERITIES[like]]
            axes.plot(SEVERITIES[like], curve, "o-" if arm == "gated" else ":", label=arm)
        axes.set(title=f"Simulated, like {like}", xlabel="severity of faults")
    figure.axes[0].set_ylabel("average score")
    figure.axes[-1].legend()
    figure.savefig(picture, dpi=90)


def run(setup: Setup) -> None:
    data = GateData(setup)
    real_rooms(data)
    detected_boxes(data)
    simulated_rooms(data, setup.work / "severity.png")
