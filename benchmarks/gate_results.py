"""Score the gate on scenes that it was not fitted on, and draw it against the severity of faults.

Usage: gate_results.py VSIBENCH_FOLDER WORK_FOLDER CURVE.png

Each run's questions and answers stay in the work folder, for any other scorer.
"""

import sys
from pathlib import Path

import numpy as np
from gate_data import GateData
from matplotlib.figure import Figure

import crossgate

LLAVA, INTERNVL = "recorded_llava_onevision_7b.jsonl", "recorded_internvl3.5_8b.jsonl"
FOLDS = 10
SEVERITIES = {"paper": (0, 0.5, 1, 2, 3), "rgbd": (0, 1, 3), "video": (0, 1, 3)}


def average(data: GateData, questions: Path, rows: list[dict], name: str) -> float:
    return crossgate.score(questions, data.write(f"{name}.jsonl", rows)).lines[-1].score


def answers(questions: Path, **options: Path) -> list[dict]:
    return [vars(row) for row in crossgate.answer(questions, **options)]


def detected_boxes(data: GateData) -> None:
    """Each fold's gate is fitted by `calibrate` on the box questions of the other scenes."""
    scenes, gate, rows = crossgate.scenes(store=data.detected), data.work / "gate.json", []
    asked = data.read("gate_questions.jsonl")
    options = {"store": data.detected, "fallback_answers": data.folder / LLAVA}
    for fold in range(FOLDS):
        held_out = scenes[fold::FOLDS]
        crossgate.calibrate(data.questions(sorted({*scenes} - {*held_out})), out=gate, **options)
        own = data.write("fold.jsonl", [row for row in asked if row["scene_name"] in held_out])
        rows += answers(own, gate=gate, **options)
    questions = data.folder / "gate_questions.jsonl"
    print(f"Detected boxes: {average(data, questions, rows, 'detected'):.1f}")


def simulated_rooms(data: GateData, like: str) -> np.ndarray:
    """The shipped gate. Gives the video-only, always-injected and gated scores at each severity."""
    recorded = data.read(INTERNVL)
    known = {str(row["id"]) for row in recorded}
    asked = [r for r in data.rows if r["scene_name"] in data.held_out and str(r["id"]) in known]
    questions, curve = data.write("held-out.jsonl", asked), []
    for severity in SEVERITIES[like]:
        store = data.simulated(data.held_out, like, severity)
        gated = answers(questions, store=store, fallback_answers=data.folder / INTERNVL)
        always = [row | {"prediction": row["skill_answer"] or row["prediction"]} for row in gated]
        arms = {"video": recorded, "always": always, "gated": gated}
        curve.append([average(data, questions, arms[a], f"{like}-{severity}-{a}") for a in arms])
        print(like, severity, dict(zip(arms, np.round(curve[-1], 1).tolist(), strict=True)))
    return np.array(curve)


if __name__ == "__main__":
    data = GateData(Path(sys.argv[1]), Path(sys.argv[2]))
    detected_boxes(data)
    figure = Figure((10, 3.4), layout="constrained")
    for axes, like in zip(figure.subplots(1, 3, sharey=True), SEVERITIES, strict=True):
        names = ["video only", "always injected", "gated"]
        axes.plot(SEVERITIES[like], simulated_rooms(data, like), marker="o", label=names)
        axes.set(title=f"Simulated, like {like}", xlabel="severity of faults")
    figure.axes[0].set_ylabel("average score")
    figure.axes[-1].legend()
    figure.savefig(sys.argv[3], dpi=90)
