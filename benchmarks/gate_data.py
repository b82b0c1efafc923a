"""VSI-Bench's boxes and questions as samples for the gate. Contexts are kept in a work folder."""

import json
import os
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import crossgate
from crossgate.answering.reading import read_fallback_answers
from crossgate.evaluation.calibration import gather
from crossgate.evaluation.cases import read_cases
from crossgate.evaluation.fitting import Sample

HELD_OUT = "arkitscenes"


class GateData:
    def __init__(self, folder: Path, work: Path) -> None:
        self.folder, self.work = folder, work
        self.true, self.detected = work / "true", work / "detected"
        crossgate.import_boxes(folder / "true_boxes.json", format="vsi-meta", store=self.true)
        crossgate.import_boxes(
            folder / "predicted_boxes.jsonl", format="boxes", store=self.detected
        )
        self.rows = self.read("box_questions.jsonl")
        self.held_out = sorted({r["scene_name"] for r in self.rows if r["dataset"] == HELD_OUT})
        self.others = sorted({row["scene_name"] for row in self.rows} - set(self.held_out))

    def read(self, name: str) -> list[dict]:
        return [json.loads(line) for line in (self.folder / name).read_text().splitlines()]

    def write(self, name: str, rows: list[dict]) -> Path:
        (self.work / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return self.work / name

    def questions(self, scenes: list[str], *, with_singles: bool = False) -> Path:
        """VSI-Bench never counts what there is one of, so alone it teaches that 1 is wrong."""
        rows = [row for row in self.rows if row["scene_name"] in scenes]
        for scene in scenes if with_singles else ():
            counts = Counter(i.label for i in crossgate.load(scene, store=self.true).instances)
            rows += [
                {
                    "id": f"{scene} {label}",
                    "scene_name": scene,
                    "question_type": "object_counting",
                    "question": f"How many {label}(s) are in this room?",
                    "ground_truth": "1",
                }
                for label, count in sorted(counts.items())
                if count == 1
            ]
        return self.write("questions.jsonl", rows)

    def simulated(self, scenes: list[str], like: str, severity: float, seed: int = 0) -> Path:
        out = self.work / f"{like}-{severity}-{seed}"
        film = partial(
            crossgate.simulate, out=out, like=like, severity=severity, seed=seed, store=self.true
        )
        os.environ["OMP_NUM_THREADS"] = "1"
        with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
            list(pool.map(film, scenes))
        return out

    def samples(self, questions: Path, store: Path, answers: str | None = None) -> list[Sample]:
        recorded = read_fallback_answers(self.folder / answers) if answers else {}
        return gather(
            read_cases(questions), recorded, lambda q: crossgate.load(q.scene, store=store)
        )
