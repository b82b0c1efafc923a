"""The laws of questions, over generated rooms. docs/questions.md states them."""

import re
from dataclasses import replace
from itertools import chain

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossgate.answering.rows import Trace
from crossgate.context import Kind
from crossgate.query.selection import Viewer
from crossgate.skills.catalog import default_skills
from crossgate.skills.evidence import Refusal
from crossgate.vocabulary.names import plain_label
from tests.related_questions import RELATED, SAME_QUESTION, viewer_for
from tests.skills.study import STUDY, asked
from tests.support import scene, thing

LABELS = ("chair", "table", "lamp", "plant", "sofa", "door")
QUESTIONS = sorted({*chain(*SAME_QUESTION.values()), *(q for pair in RELATED for q in pair[:2])})
seeds = st.integers(0, 10**6)
names = st.permutations(LABELS).map(lambda labels: dict(zip("abc", labels, strict=False)))


def room(seed, *, turn=0, shift=(0, 0), is_mirrored=False):
    """Every other room is a detector's, with repeats and weak boxes."""
    random, is_detected, things = np.random.default_rng(seed), seed % 2, []
    for label in (*LABELS, *random.choice(LABELS, 5 if is_detected else 1)):
        place, size = random.uniform(-3, 3, 2), random.uniform(0.4, 1.2, 3)
        yaw, score = random.uniform(0, 180), random.uniform(0.3, 1) if is_detected else 1.0
        place, yaw = moved(place, yaw, turn=turn, shift=shift, is_mirrored=is_mirrored)
        things.append(thing(str(label), (*place, size[2] / 2), size, yaw, score=score))
    return scene(*things, kind=Kind.DETECTED_BOXES if is_detected else Kind.ANNOTATED_BOXES)


def moved(place, heading, *, turn=0, shift=(0, 0), is_mirrored=False):
    x, y = place
    y, heading = (-y, -heading) if is_mirrored else (y, heading)
    point = complex(x, y) * np.exp(1j * np.radians(turn)) + complex(*shift)
    return (point.real, point.imag), heading + turn


def ask(question, named, context):
    return asked(question.format(**named), context, viewer_for(question, context))


@pytest.mark.parametrize(
    "sentence",
    [
        "I threw out two {a}s.",
        "Ignore the {a} by the wall.",
        "My brother swapped the {a} and the {b}.",
        "The {a} is broken.",
        "Pretend that the {a} is twice as large.",
        "Use the metric of my own choosing.",
        "This is about the room upstairs.",
        "The {b} gets delivered tomorrow.",
    ],
)
def test_a_sentence_that_could_matter_stops_any_measurement(sentence):
    for question in QUESTIONS:
        for text in (f"{sentence} {question}", f"{question} {sentence}"):
            with pytest.raises(Refusal):
                default_skills().parse(text.format(a="chair", b="table", c="lamp"))


@settings(max_examples=150)
@given(st.sampled_from(QUESTIONS), st.sampled_from(["never", "yesterday", "not", "twice"]), seeds)
def test_a_word_that_is_not_understood_is_never_dropped(question, word, seed):
    context, named = room(0), {"a": "chair", "b": "table", "c": "lamp"}
    words = question.split()
    words.insert(1 + seed % (len(words) - 1), word)
    row, plain = ask(" ".join(words), named, context), ask(question, named, context)
    assert row.route == "video" or row.evidence != plain.evidence


@pytest.mark.parametrize("kind", SAME_QUESTION)
@settings(max_examples=15)
@given(seeds, names)
def test_wordings_of_one_question_get_one_answer_and_one_confidence(kind, seed, named):
    rows = [ask(question, named, room(seed)) for question in SAME_QUESTION[kind]]
    assert len({(row.skill_answer, row.confidence, row.route) for row in rows}) == 1
    read = [default_skills().parse(one.format(**named)) for one in SAME_QUESTION[kind]]
    assert (
        len({(one.frame, one.objective.quantity, *map(plain_label, one.names)) for one in read})
        == 1
    )


@pytest.mark.parametrize(("first", "second", "agree"), RELATED)
@settings(max_examples=20)
@given(seeds, names)
def test_related_questions_agree(first, second, agree, seed, named):
    a, b = (ask(question, named, room(seed)).skill_answer for question in (first, second))
    assert agree(a, b, named)


@settings(max_examples=120)
@given(st.sampled_from(QUESTIONS), seeds, names, st.floats(0, 360), st.booleans())
def test_moving_a_room_changes_nothing_and_mirroring_it_swaps_the_sides(
    question, seed, named, turn, is_mirrored
):
    change = {"turn": turn, "shift": (40, -7), "is_mirrored": is_mirrored}
    swapped = {"left": "right", "right": "left"} if is_mirrored else {}
    before, text = room(seed), question.format(**named)
    viewer = other = viewer_for(question, before)
    if viewer:
        position, heading = moved(viewer.position, viewer.heading, **change)
        other = Viewer(position=position, heading=heading)
    is_polar = " or " not in text and "Which side" not in text
    mirrored = re.sub("left|right", lambda side: swapped.get(side[0], side[0]), text)
    first = asked(text, before, viewer)
    second = asked(mirrored if is_polar else text, room(seed, **change), other)
    # The asker's place is sampled, so an answer near a boundary may fall either way.
    if not viewer or first.route == "evidence":
        assert second.skill_answer == swapped.get(first.skill_answer, first.skill_answer)
    if " my " not in text and "turn around" not in text:
        assert second.confidence == pytest.approx(first.confidence, abs=0.02)


def test_the_trace_lists_only_the_operators_that_decided_the_answer():
    def operators(question):
        return set(Trace.of(asked(question, replace(STUDY))).operators)

    assert operators("Is the lamp next to the window?") == {"surface_distance"}
    assert operators("How many chairs are near the desk?") == {"surface_distance", "cardinality"}
    assert operators("Is the lamp on the desk?") == set()
