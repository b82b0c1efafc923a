"""The whole job on a rendered room, or on the user's own input."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from crossgate._api.asking import built
from crossgate.answering import Answer, Question
from crossgate.context import Context, Store
from crossgate.correcting import load_corrected
from crossgate.flows.launch import build_one, run_batch
from crossgate.flows.runtime import HERE
from crossgate.operators import surface_distance
from crossgate.perception.readers import open_input
from crossgate.pipeline.batch.run import Batch
from crossgate.pipeline.batch.scenes import context_or_request
from crossgate.pipeline.batch.settings import AnswerSettings, open_answerer
from crossgate.pipeline.build.request import BuildRequest
from crossgate.pipeline.build.settings import BuildSettings
from crossgate.simulation import Room, living_room, write_capture
from crossgate.vlm import VlmSettings

_SCENE = "crossgate-demo"
_Cases = list[tuple[Question, str | None]]


@dataclass(frozen=True)
class Case:
    question: Question
    truth: str | None
    answer: Answer


def run_demo(own_input: Path | None, store: Store, vlm: str) -> tuple[Context, list[Case]]:
    if own_input:
        open_input(own_input).check()
    with open_answerer(settings := AnswerSettings(VlmSettings(vlm)), store) as answerer:
        context, cases = _own_scene(own_input, store) if own_input else _rendered_scene(store)
        batch = Batch([question for question, _ in cases], answerer)
        answers = run_batch(batch, "the demo's questions", None, settings, HERE)
    return context, [Case(*case, answer) for case, answer in zip(cases, answers, strict=True)]


def _own_scene(path: Path, store: Store) -> tuple[Context, _Cases]:
    found = context_or_request(path, store)
    context = found if isinstance(found, Context) else built(found)
    return context, [(question, None) for question in _questions_about(context)]


def _rendered_scene(store: Store) -> tuple[Context, _Cases]:
    room, settings = living_room(), BuildSettings(profile="cpu")
    with tempfile.TemporaryDirectory(prefix="crossgate-demo-") as folder:
        write_capture(room, Path(folder))
        build_one(
            BuildRequest(Path(folder), _SCENE, store.root, settings, replace=True)
        ).raise_failures()
    return load_corrected(_SCENE, store), list(_known_cases(room))


def _known_cases(room: Room) -> Iterator[tuple[Question, str | None]]:
    """Questions with the truth from the room's plan, which the pipeline never sees."""
    (sofa,), (tv,), (fridge,) = (room.all(label) for label in ("sofa", "tv", "refrigerator"))
    to_the_left = np.cross(tv.center - sofa.center, fridge.center - sofa.center)[2] > 0
    yield Question(_SCENE, "How many chairs are in this room?"), str(len(room.all("chair")))
    yield Question(_SCENE, "How long is the couch, in centimetres?"), f"{sofa.size[0] * 100:.0f}"
    yield (
        Question(_SCENE, "How far is the sofa from the fridge, in metres?"),
        f"{surface_distance(sofa, fridge).value:.2f}",
    )
    yield (
        Question(
            _SCENE,
            "If I am standing by the sofa and facing the TV, is the fridge to my left or right?",
            options=("A. left", "B. right"),
        ),
        "A" if to_the_left else "B",
    )
    yield Question(_SCENE, "How many pianos are in this room?"), str(len(room.all("piano")))
    yield Question(_SCENE, "What colour is the sofa?"), "blue"


def _questions_about(context: Context) -> Iterator[Question]:
    """Questions on the objects that were seen most often."""
    by_views = sorted(context.instances, key=lambda instance: -instance.views)
    labels = list(dict.fromkeys(instance.label for instance in by_views))[:3]
    templates = (
        "How many {0}(s) are in this room?",
        "How far is the {0} from the {1}, in metres?",
        "If I am standing by the {0} and facing the {1}, where is the {2}?",
    )
    for template in templates[: len(labels)]:
        yield Question(context.scene, template.format(*labels))
    if labels:
        yield Question(context.scene, f"How tall is the {labels[0]}, in centimetres?")
    yield Question(context.scene, "What kind of room is this?")
