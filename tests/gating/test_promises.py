"""What every gate promises, on the shipped fits and on fits to careless data."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossgate.answering import Answerer, Question
from crossgate.answering.analysis.grounding import check_grounded
from crossgate.context import Appearance, Basis, Estimate, Kind, Provenance
from crossgate.evaluation.fitting import Sample, fit_gate
from crossgate.gating import Facts, default_gate
from crossgate.gating.features import DOUBTS, SUPPORTS, feature_name, task_of
from crossgate.gating.stacks import Stack, stack_of
from crossgate.skills.catalog import default_skills
from crossgate.skills.evidence import QualityFlag
from crossgate.vocabulary.name_vectors import vector_of
from tests.support import SENSED, scene, thing

COUNT, SIZE = "How many sofas are there?", "How long is the sofa in cm?"
GAP = "How far is the sofa from the tv?"
WHERE = "If I am standing by the sofa and facing the tv, is the lamp to my left or right?"
NEAREST = "Which is closer to the sofa, the tv or the lamp?"
TASKS = ("count", "size", "distance", "direction", "closest")
MADE_WITH = {Stack.SAM3: {"segmenter": "sam3 x"}, Stack.MODEL_DEPTH: {"geometry": "da3 x"}}

stacks = st.sampled_from(Stack)
questions = st.sampled_from([COUNT, SIZE, GAP, WHERE, NEAREST])


@cache
def fitted(seed):
    """Seed 0 has seen every flag, and never a wrong answer. The rest have seen only noise."""
    random, samples = np.random.default_rng(seed), []
    for number in range(200):
        flags = tuple(flag for flag in QualityFlag if random.random() < 0.2)
        features = {name: random.exponential() for name in (*SUPPORTS, *DOUBTS)}
        features |= dict.fromkeys(map(feature_name, flags), 1.0)
        facts = Facts(Stack.DENSE_DEPTH, TASKS[number % 5], 0.5, flags, features)
        samples.append(Sample("one", facts.task, facts, float(random.random() > seed / 10), 0.0))
    gate = fit_gate(samples, "made-up questions")
    return gate.model_copy(update={"kinds": dict.fromkeys(Stack, gate.kinds[Stack.DENSE_DEPTH])})


def eager():
    return default_gate().model_copy(update={"video_only": dict.fromkeys(TASKS, 0.0)})


gates = st.one_of(st.builds(default_gate), st.builds(eager), st.integers(0, 3).map(fitted))


def room(stack, lamps=((-1.5, 0.5),), lamp=None, sofa=None, scale=SENSED):
    def one(label, center, size, fields):
        fields = {"views": 8, **(fields or {})}
        if stack is Stack.OPEN_VOCABULARY:
            fields["appearance"] = Appearance(vector_of(label), fields.get("score", 1.0))
        return thing(label, center, size, **fields)

    context = scene(
        one("sofa", (0, 0, 0.4), (2, 0.9, 0.8), sofa),
        one("tv", (0, 3, 1.2), (1, 0.1, 0.6), None),
        *(one("lamp", (x, y, 1), (0.3, 0.3, 0.7), lamp) for x, y in lamps),
        kind=Kind(stack) if stack in list(Kind) else Kind.DENSE_DEPTH,
        scale=scale,
    )
    context = replace(context, provenance=Provenance("k", "", "", MADE_WITH.get(stack, {})))
    assert stack_of(context) is stack
    return context


def asked(question, context, gate):
    return Answerer(Path(), gate=gate).answer(Question("scene", question), context)


def assert_measured_and_refused(row):
    assert (row.route, row.prediction, row.evidence) == ("video", None, None), row.reason
    assert row.skill_answer is not None


@pytest.mark.parametrize("stack", Stack)
def test_clear_evidence_is_injected_so_that_a_refusal_means_something(stack):
    for gate in (default_gate(), eager(), fitted(0)):
        assert asked(WHERE, room(stack), gate).prediction == "left"


@given(stacks, gates, st.floats(1, 2.5))
def test_a_target_on_a_boundary_scores_as_a_coin_flip(stack, gate, ahead):
    assert asked(WHERE, room(stack, [(1e-9, ahead)]), gate).confidence <= 0.5


@given(stacks, gates, st.floats(0.6, 1), st.floats(1, 4))
def test_so_do_two_candidates_that_give_opposite_answers(stack, gate, score, out):
    context = room(stack, [(-out, 1), (2, 1.5)], lamp={"score": score})
    assert asked(WHERE, context, gate).confidence < default_gate().video_only_score("direction")


@given(stacks, gates, questions, st.floats(0.01, 1))
def test_one_rule_decides(stack, gate, question, score):
    row = asked(question, room(stack, sofa={"score": score}), gate)
    task = task_of(default_skills().parse(question), has_options=False)
    if abs(row.confidence - (bar := gate.video_only_score(task))) > 1e-3 and bar >= 0.5:
        assert (row.route == "evidence") == (row.confidence > bar)


@given(stacks, gates, questions)
def test_a_capture_that_contradicts_itself_is_never_injected(stack, gate, question):
    context = room(stack)
    contract = replace(context.contract, contradiction="its views disagree")
    row = asked(question, replace(context, contract=contract), gate)
    assert_measured_and_refused(row)
    assert (row.confidence, "its views disagree" in row.reason) == (0, True)


WORSE = {
    "score": lambda x: {"sofa": {"score": 1 - 0.98 * x}},
    "error": lambda x: {"sofa": {"size_error": (x, x, x)}},
    "views": lambda x: {"sofa": {"views": round(20 - 19 * x)}},
    "cut off": lambda x: {"sofa": {"truncated": (x > 0.3, x > 0.6, x > 0.9)}},
    "scale": lambda x: {"scale": Estimate(Basis.PRIOR if x > 0.5 else Basis.MODEL, x / 2, "")},
}


@pytest.mark.parametrize("way", WORSE)
@given(stacks, gates, questions)
def test_worse_evidence_never_gets_a_higher_confidence(way, stack, gate, question):
    contexts = (room(stack, **WORSE[way](x)) for x in np.linspace(0, 1, 7).tolist())
    confidences = [asked(question, context, gate).confidence for context in contexts]
    assert confidences == sorted(confidences, reverse=True)


@pytest.mark.parametrize(
    "question",
    [
        "How many sofas do I need?",
        "How many lamps would I want in here?",
        "How many sofas can I get in here?",
        "How many sofas fit in here?",
        "Is the tall lamp brighter than the tv?",
        "Is the lamp tall?",
        "Which is the tall lamp?",
        "Show me the long sofa.",
        "Is there a gap between the sofa and the tv?",
        "Do you know if the sofa is wide?",
    ],
)
def test_evidence_for_another_question_is_never_given(question):
    row = asked(question, room(Stack.ANNOTATED_BOXES), eager())
    assert (row.route, row.skill_answer) == ("video", None)


def test_a_yes_or_no_question_gets_no_length():
    assert (
        asked("Is the tall lamp near the tv?", room(Stack.ANNOTATED_BOXES), eager()).skill_answer
        == "no"
    )


@pytest.mark.parametrize(
    "question",
    [
        "I need the height of the lamp.",
        "Hi, can I get the lamp's height?",
        "Do you know the height of the lamp?",
        "The lamp is how many metres tall?",
    ],
)
def test_a_courtesy_is_still_no_other_question(question):
    assert asked(question, room(Stack.ANNOTATED_BOXES), default_gate()).prediction == "0.70"


@pytest.mark.parametrize("question", ["How many sofas do I need?", "Is there a sofa? Count."])
def test_nor_may_a_vlm_write_a_constraint_for_another_question(question):
    count = default_skills().parse(COUNT)
    with pytest.raises(ValueError, match="does not ask for an amount"):
        check_grounded(count, question, (), default_skills())
