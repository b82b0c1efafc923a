"""What a VLM's check of doubtful objects gains on the labelled rooms: a scripted one, and --vlm."""

import json
import random
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import crossgate
from benchmarks.library.files import Setup
from benchmarks.library.instances import judge, true_labels
from benchmarks.library.rooms import answered, built, summary
from crossgate.answering.checking import check_objects
from crossgate.context import Context, Store
from crossgate.correcting.verdicts import read_checks
from crossgate.vlm import Picture, VlmSettings, open_vlm
from crossgate.vocabulary.names import is_kind_of, labels_meant

_RIGHT = 0.9


class Scripted:
    """It knows the scan's label for each marked object, and gives it nine times in ten."""

    def __init__(self, contexts: Sequence[Context], data: Path) -> None:
        self._labels: dict[tuple[float, ...], str | None] = {}
        for context in contexts:
            labels = true_labels(context, data)
            self._labels |= {s.box_xyxy: labels.get(s.instance) for s in context.observations}

    def reply(self, pictures: Sequence[Picture], prompt: str, schema: Any) -> str:
        options, mark = schema["properties"]["object"]["enum"], pictures[0].mark
        label = (mark and self._labels[mark]) or ""
        fits = (one for one in options if labels_meant([one], [label]) or is_kind_of(label, one))
        right, draw = next(fits, options[-1]), random.Random(repr(mark))
        wrong = draw.choice([one for one in options if one != right])
        return json.dumps({"object": right if draw.random() < _RIGHT else wrong})


def run(setup: Setup) -> None:
    scenes = built(setup, "rgbd")
    scripted = Scripted([crossgate.load(one, store=setup.store) for one in scenes], setup.data)
    print(
        "| Model | Weight | Recall | Precision | Questions | Measured | Score | Injected | Score |"
    )
    for name, vlm in (("none", "none"), ("scripted", scripted), (setup.vlm, setup.vlm)):
        with tempfile.TemporaryDirectory() as folder, open_vlm(VlmSettings.of(vlm)) as model:
            store, weights = Store(folder), []
            shutil.copytree(setup.store / "scenes", store.root / "scenes")
            (store.root / "stages").symlink_to((setup.store / "stages").resolve())
            for scene in scenes:
                if model:
                    check_objects(model, store, scene)
                    checks = read_checks(store, scene, store.load(scene).provenance.key)
                    weights.append(f"{checks.accuracy_of(str(model.identity['model'])):.2f}")
            judged = [judge(crossgate.load(one, store=folder), setup.data) for one in scenes]
            recalls = [f"{fmean(x == 'found' for _, x in own):.0%}" for own, _ in judged]
            precisions = [f"{precision:.0%}" for _, precision in judged]
            cells = (", ".join(one) for one in (weights, recalls, precisions))
            scores = summary(answered(setup.data / "rooms/rgbd_questions.jsonl", store.root))
            print("", name, *cells, scores, "", sep=" | ", flush=True)
