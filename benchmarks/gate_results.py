"""Score the gate on scenes that it was not fitted on, and draw it against the severity of faults.

Usage: gate_results.py VSIBENCH_FOLDER WORK_FOLDER CURVE.png

Each run's questions and answers stay in the work folder, for any other scorer.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain
from multiprocessing import get_context
from pathlib import Path

from gate_data import GateData
from matplotlib.figure import Figure

import crossgate
from crossgate.evaluation.fitting import fit_gate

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


def simulated_rooms(data: GateData, picture: str) -> None:
    """One gate a fold is fitted on the other rooms at all severities, and is never told which."""
    known = {str(row["id"]) for row in data.read(INTERNVL)}
    asked = [r for r in data.rows if r["scene_name"] in data.held_out and str(r["id"]) in known]
    questions = data.write("held-out.jsonl", asked)
    filmings = [(like, severity) for like in SEVERITIES for severity in SEVERITIES[like]]
    stores = [data.simulated(data.held_out, *filming) for filming in filmings]
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        samples = list(chain(*pool.map(partial(data.samples, questions, answers=INTERNVL), stores)))
        for fold in range(FOLDS):
            own = data.held_out[fold::FOLDS]
            gate = fit_gate([one for one in samples if one.scene not in own], "the other rooms")
            (data.work / f"gate-{fold}.json").write_text(gate.as_json())
            data.write(f"fold-{fold}.jsonl", [row for row in asked if row["scene_name"] in own])
        scores = dict(zip(filmings, pool.map(partial(arms, data), stores), strict=True))
    for filming, own_scores in scores.items():
        print(*filming, {arm: round(score, 1) for arm, score in own_scores.items()})

    figure = Figure((10, 3.4), layout="constrained")
    for axes, like in zip(figure.subplots(1, 3, sharey=True), SEVERITIES, strict=True):
        for arm in scores[like, 0]:
            curve = [scores[like, severity][arm] for severity in SEVERITIES[like]]
            axes.plot(SEVERITIES[like], curve, "o-" if "gate" in arm else ":", label=arm)
        axes.set(title=f"Simulated, like {like}", xlabel="severity of faults")
    figure.axes[0].set_ylabel("average score")
    figure.axes[-1].legend()
    figure.savefig(picture, dpi=90)


def arms(data: GateData, store: Path) -> dict[str, float]:
    questions = data.work / "held-out.jsonl"
    run = partial(answers, store=store, fallback_answers=data.folder / INTERNVL)
    shipped = run(questions)
    folds = [(data.work / f"fold-{n}.jsonl", data.work / f"gate-{n}.json") for n in range(FOLDS)]
    rows = {
        "video only": data.read(INTERNVL),
        "always injected": [
            r | {"prediction": r["skill_answer"] or r["prediction"]} for r in shipped
        ],
        "shipped gate": shipped,
        "calibrated gate": [row for own, gate in folds for row in run(own, gate=gate)],
    }
    return {arm: average(data, questions, rows[arm], f"{store.name} {arm}") for arm in rows}


if __name__ == "__main__":
    data = GateData(Path(sys.argv[1]), Path(sys.argv[2]))
    detected_boxes(data)
    simulated_rooms(data, sys.argv[3])
