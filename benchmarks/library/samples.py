"""Labelled questions on boxes, real rooms and simulated ones, as samples for the gate.

Samples are kept in the work folder, job by job, for as long as the features stay the same.
"""

import os
import pickle
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain
from multiprocessing import get_context
from pathlib import Path

import crossgate
from benchmarks.library.box_questions import TEMPLATES, questions_on
from benchmarks.library.files import Row, Setup, imported, read, write
from benchmarks.library.probes import probed_features
from benchmarks.library.rooms import KINDS, built, derived, scenes_of
from benchmarks.library.subsets import from_subset
from crossgate._files import key_of
from crossgate.answering.reading import read_fallback_answers
from crossgate.context import Context
from crossgate.evaluation.calibration import gather
from crossgate.evaluation.cases import read_cases
from crossgate.evaluation.fitting import Sample
from crossgate.skills.catalog import default_skills

QWEN = "recorded_qwen3_vl_8b.jsonl"
LLAVA, INTERNVL = "recorded_llava_onevision_7b.jsonl", "recorded_internvl3.5_8b.jsonl"
HELD_OUT = "arkitscenes"
BUILDS = 3
"""Of each real input: one from all its key frames, and the rest from subsets."""
# Generated questions name rarer things than people ask about, and so count for less.
GIVEN_WEIGHT, GENERATED_WEIGHT = 1.5 / BUILDS, 0.75 / BUILDS
# In SQA3D and Beacon3D, 10% of the counts of a whole room are one, and 35% of all counts.
SINGLES = 0.2
_EVERY = 8

Job = Callable[[], list[Sample]]


def samples_of(
    rows: list[Row], context_of: Callable[[str], Context], answers: Path | None = None
) -> list[Sample]:
    """Each has its room for a scene, so that a fold holds out all scans and videos of that."""
    if not rows:
        return []
    with tempfile.TemporaryDirectory() as folder:
        cases = read_cases(write(Path(folder, "questions.jsonl"), rows))
    recorded = read_fallback_answers(answers) if answers else {}
    samples = gather(cases, recorded, lambda asked: context_of(asked.scene), default_skills())
    return [replace(one, scene=one.scene.partition("_")[0]) for one in samples]


def as_people_count(samples: list[Sample]) -> list[Sample]:
    """Weighted so that a count's answer is one about as often as when people ask."""
    counts = [one.truth == 1 for one in samples if one.task == "count"]
    weight = SINGLES / (1 - SINGLES) * counts.count(False) / counts.count(True)
    return [
        replace(s, weight=s.weight * weight) if (s.task, s.truth) == ("count", 1) else s
        for s in samples
    ]


class GateData:
    def __init__(self, setup: Setup) -> None:
        data, work = setup.data, setup.work
        self.setup, self.data, self.work, self.vsi = setup, data, work, data / "vsibench"
        self.rows = read(self.vsi / "box_questions.jsonl")
        self.held_out = sorted({r["scene_name"] for r in self.rows if r["dataset"] == HELD_OUT})
        self.others = sorted({row["scene_name"] for row in self.rows} - set(self.held_out))
        self.room_rows = [r for k in KINDS for r in read(data / f"rooms/{k}_questions.jsonl")]
        self.inputs = sorted({row["scene"] for row in self.room_rows})
        self.vsi_rows = read(data / "rooms/vsi_questions.jsonl")
        crossgate.import_boxes(self.vsi / "true_boxes.json", format="vsi-meta", store=work / "true")

    def inputs_of(self, kind: str) -> list[str]:
        return scenes_of(self.data / f"rooms/{kind}_questions.jsonl")

    def run(self, jobs: Mapping[str, Job]) -> dict[str, list[Sample]]:
        """By name. Those that the work folder holds are not run again."""
        os.environ["OMP_NUM_THREADS"] = "1"
        folder = self.work / "samples" / key_of(probed_features())
        paths = [folder / f"{name}.pickle" for name in jobs]
        with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
            return dict(zip(jobs, pool.map(kept, paths, jobs.values()), strict=True))

    def all_of(self, jobs: Mapping[str, Job]) -> list[Sample]:
        return list(chain(*self.run(jobs).values()))

    def vsi_questions(self, scenes: Iterable[str]) -> list[Row]:
        """VSI-Bench never counts what there is one of, so alone it teaches that 1 is wrong."""
        truths, scenes = imported(self.vsi / "true_boxes.json"), set(scenes)
        singles = [
            {
                "id": f"{scene} {label}",
                "scene_name": scene,
                "question_type": "object_counting",
                "question": TEMPLATES["object_counting"].format(label),
                "ground_truth": "1",
            }
            for scene in sorted(scenes)
            for label, count in Counter(one.label for one in truths[scene].instances).items()
            if count == 1
        ]
        return [row for row in self.rows if row["scene_name"] in scenes] + singles

    def annotated(self) -> list[Sample]:
        truths = imported(self.vsi / "true_boxes.json")
        return samples_of(self.vsi_questions(self.others), truths.__getitem__)

    def detected(self) -> list[Sample]:
        files = (folder / "predicted_boxes.jsonl" for folder in (self.vsi, self.data / "people"))
        vsi, people = map(imported, files)
        truths = imported(self.data / "people/boxes.jsonl").values()
        generated = [row for truth in truths for row in questions_on(truth, each=6)]
        on_vsi = samples_of(self.vsi_questions(vsi), vsi.__getitem__)
        return on_vsi + samples_of(generated, people.__getitem__)

    def with_recorded(self, answers: str) -> list[Sample]:
        """VSI-Bench's questions that have both a detector's boxes and one of these answers."""
        contexts, known = (
            imported(self.vsi / "predicted_boxes.jsonl"),
            read_fallback_answers(self.vsi / answers),
        )
        rows = [r for r in self.rows if r["scene_name"] in contexts and str(r["id"]) in known]
        return samples_of(rows, contexts.__getitem__, self.vsi / answers)

    def vsi_from_pixels(self) -> list[Sample]:
        load = partial(crossgate.load, store=self.setup.store)
        return samples_of(self.vsi_rows, load, self.vsi / QWEN)

    def real_rooms(self) -> dict[str, Job]:
        scenes = [*built(self.setup, *KINDS, "vsi"), *chain(*derived(self.setup).values())]
        return {
            f"{scene} {seed}": partial(self._real_room, scene, seed)
            for seed in range(BUILDS)
            for scene in sorted(set(scenes))
        }

    def _real_room(self, scene: str, seed: int) -> list[Sample]:
        context = from_subset(self.setup.store, scene, seed)
        room, asked = re.sub("_[a-z]+$", "", scene), re.sub("_(?:posed|stills)$", "", scene)
        truth = imported(self.data / "rooms/boxes.jsonl").get(room)
        given = [row for row in self.room_rows if row["scene"] == asked]
        given = given or [row for row in self.vsi_rows if row["scene"] == asked]
        generated = list(questions_on(truth, each=12)) if truth else []
        return [
            replace(sample, weight=weight)
            for rows, weight in ((given, GIVEN_WEIGHT), (generated, GENERATED_WEIGHT))
            for sample in samples_of(rows, lambda _: context)
        ]

    def simulated(self, like: str, severity: float, seed: int, *, held_out: bool) -> list[Sample]:
        """Each seed has rooms of its own. Held-out ones are asked what InternVL has answered."""
        store, rooms = (
            self.work / f"{like}-{severity}-{seed}",
            self.held_out if held_out else self.others,
        )
        scenes = rooms[seed % _EVERY :: _EVERY]
        crossgate.simulate(
            *scenes, out=store, like=like, severity=severity, seed=seed, store=self.work / "true"
        )
        rows, load = self.vsi_questions(scenes), partial(crossgate.load, store=store)
        if not held_out:
            return samples_of(rows, load)
        known = read_fallback_answers(self.vsi / INTERNVL)
        return samples_of([r for r in rows if str(r["id"]) in known], load, self.vsi / INTERNVL)


def kept(path: Path, job: Job) -> list[Sample]:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        # A run that is cut off must leave no half of a file.
        (scratch := path.with_suffix(".partial")).write_bytes(pickle.dumps(job()))
        scratch.replace(path)
    samples: list[Sample] = pickle.loads(path.read_bytes())
    return samples
