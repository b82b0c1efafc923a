import json
from dataclasses import replace

import pytest

import crossgate
from benchmarks.library.probes import FITTED_TO, probed_features
from crossgate.context import Basis, ChunkAlignment, Estimate, Kind, Observation
from crossgate.gating import decide, describe, facts_of
from crossgate.gating.gate import UNFITTED, default_gate, read_gate
from crossgate.gating.stacks import Stack
from crossgate.skills.catalog import default_skills
from crossgate.skills.evidence import QualityFlag
from crossgate.vlm import VlmSettings
from tests.support import scene, thing

COUNT, SIZE = "How many sofas are there?", "How long is the sofa in cm?"
GAP = "How far is the sofa from the tv?"
WHERE = "If I am standing by the sofa and facing the tv, is the lamp to my left or right?"


def room(*more, sofa=None, lamp=(-2, 1, 0), **options):
    return scene(
        thing("couch", (0, 0, 0), (2, 1, 1), **(sofa or {})),
        thing("tv", (0, 3, 0)),
        thing("lamp", lamp),
        *more,
        **options,
    )


def evidence(question, context):
    return default_skills().measure(context, default_skills().parse(question))


def decided(question, context, gate=UNFITTED):
    return decide(facts_of(evidence(question, context), context), gate)


@pytest.mark.parametrize("question", [COUNT, SIZE, GAP, WHERE])
def test_exact_evidence_is_injected(question):
    decision = decided(question, room())
    assert decision.inject
    assert decision.confidence == pytest.approx(1)


FRAGMENTS = [thing("couch", (x, 9, 0), score=0.4) for x in (0, 2, 4)]
GUESSED = Estimate(Basis.PRIOR, 0.1, "")


@pytest.mark.parametrize(
    ("question", "context", "flag"),
    [
        (COUNT, room(*FRAGMENTS, kind=Kind.DENSE_DEPTH), QualityFlag.FRAGMENTED),
        (COUNT, room(kind=Kind.SPARSE_POINTS), QualityFlag.INCOMPLETE),
        (GAP, room(sofa={"score": 0.3}), QualityFlag.DOUBTFUL_OBJECT),
        (GAP, room(sofa={"size_error": (1, 1, 1)}), QualityFlag.UNCERTAIN_GEOMETRY),
        (GAP, room(scale=GUESSED), QualityFlag.SCALE_NOT_MEASURED),
        (SIZE, room(scale=GUESSED), QualityFlag.SCALE_NOT_MEASURED),
        (SIZE, room(sofa={"truncated": (True, False, False)}), QualityFlag.TRUNCATED),
        (SIZE, room(sofa={"size_error": (0.5, 0, 0)}), QualityFlag.UNSTABLE_EXTENT),
        (SIZE, room(thing("couch", (5, 5, 0))), QualityFlag.AMBIGUOUS_ROLE),
        (WHERE, room(lamp=(-0.001, 2, 0)), QualityFlag.NEAR_BOUNDARY),
        (WHERE, room(lamp=(-0.02, 0, 1)), QualityFlag.DEGENERATE_FACING),
        (WHERE, room(thing("lamp", (2, 1, 0))), QualityFlag.AMBIGUOUS_ROLE),
    ],
)
def test_each_doubt_lowers_the_confidence_and_is_named(question, context, flag):
    decision = decided(question, context)
    assert flag in evidence(question, context).flags
    assert flag.value.removeprefix("an object ") in decision.why
    assert decision.confidence < decided(question, room()).confidence


def test_a_reason_names_the_doubted_object_and_what_stood_in_for_it():
    weak = room(sofa={"score": 0.3}, kind=Kind.DETECTED_BOXES)
    assert "the sofa (couch 0) was detected only weakly" in decided(GAP, weak).why
    other = room(thing("desk", (4, 0, 0), score=0.9), kind=Kind.DETECTED_BOXES)
    assert "desk 3 stood in for the table" in decided("How long is the table?", other).why


def test_a_reason_never_sets_a_figure_against_itself():
    context = room(sofa={"score": 0.6}, kind=Kind.DETECTED_BOXES)
    bar = UNFITTED.model_copy(update={"video_only": {"distance": decided(GAP, context).confidence}})
    assert "score is no better than" in decided(GAP, context, bar).why


def test_the_bar_is_never_under_chance():
    context, eager = (
        room(sofa={"score": 0.02}),
        UNFITTED.model_copy(update={"video_only": {"direction": 0}}),
    )
    facts = facts_of(evidence(WHERE, context), context, options=2)
    assert "0.50 from guessing" in decide(facts, eager).why


def test_a_weak_object_is_no_veto_where_its_answers_are_right():
    context = room(sofa={"score": 0.45}, kind=Kind.DETECTED_BOXES)
    assert decided(WHERE, context, default_gate().against("Qwen/Qwen3-VL-8B-Instruct")).inject


def test_two_things_that_touch_are_surely_no_distance_apart():
    context = room(thing("table", (1.45, 0, 0), size_error=(0.05,) * 3), kind=Kind.DETECTED_BOXES)
    assert decided("How far is the sofa from the table?", context).confidence > 0.8


def test_the_shipped_fit_is_of_todays_features():
    assert json.loads(FITTED_TO.read_text()) == probed_features(), "Run `make gate`."


def test_a_retired_feature_of_an_old_gate_file_counts_at_its_usual_value(tmp_path):
    tasks = {"distance": {"questions": 10, "intercept": 1, "weights": {"few_views": -2}}}
    fields = {"format": 2, "kinds": {"dense_depth": {"fitted_on": "x", "tasks": tasks}}}
    (tmp_path / "gate.json").write_text(json.dumps(fields))
    gate = read_gate(tmp_path / "gate.json", default_skills())
    assert decided(GAP, room(kind=Kind.DENSE_DEPTH), gate).confidence == 0.5


@pytest.mark.parametrize(("residual", "inject"), [(0.02, True), (0.3, False)])
def test_a_bad_join_between_da3_chunks_falls_back(residual, inject):
    context = room()
    joined = replace(
        context, contract=replace(context.contract, joins=(ChunkAlignment(9, residual, 1),))
    )
    assert decided(WHERE, joined).inject is inject


def test_confidence_falls_with_error_until_video_is_the_better_bet():
    errors = (0.01, 0.15, 0.25, 0.39)
    contexts = [room(sofa={"size_error": (error, 0, 0), "score": 0.85}) for error in errors]
    decisions = [decided(SIZE, context) for context in contexts]
    confidences = [decision.confidence for decision in decisions]
    assert confidences == sorted(confidences, reverse=True)
    assert (decisions[0].inject, decisions[-1].inject) == (True, False)
    assert "does not beat" in decisions[-1].why


def test_the_filter_gives_the_quantity_unit_frame_and_warnings_and_nothing_else():
    assert describe(evidence(WHERE, room())) == (
        "Measured in 3D: standing by the sofa and facing the tv, the lamp is to the left."
    )
    assert describe(evidence(GAP, room(thing("tv", (0, 9, 0))))) == (
        "Measured in 3D: the distance between the closest surfaces of the sofa and the tv is "
        "2.00 meters. Note: several objects match, so the closest pair was used."
    )


def test_the_shipped_gate_says_what_each_stack_was_fitted_on_and_the_rest_are_uncalibrated():
    fits = default_gate().kinds
    assert set(Stack) - set(fits) == {Stack.SUPPLIED_MASKS, Stack.SAM3, Stack.MODEL_DEPTH}
    assert all("simulated" in fits[k].fitted_on for k in (Stack.DENSE_DEPTH, Stack.SPARSE_POINTS))
    assert "real captures" in fits[Stack.OPEN_VOCABULARY].fitted_on
    assert "uncalibrated" in decided(GAP, room(kind=Kind.SUPPLIED_MASKS), default_gate()).why
    assert "uncalibrated" not in decided(GAP, room(kind=Kind.DENSE_DEPTH), default_gate()).why


def by_da3():
    context = room(kind=Kind.DENSE_DEPTH)
    return replace(context, provenance=replace(context.provenance, settings={"geometry": "da3 x"}))


def test_a_depth_model_starts_from_the_papers_gains():
    gap, where, size, count = (
        decided(q, by_da3(), default_gate()) for q in (GAP, WHERE, SIZE, COUNT)
    )
    assert gap.interval == pytest.approx((2 / 2.1, 2 * 2.1))
    assert [one.inject for one in (gap, where, size, count)] == [True, True, False, False]
    assert (gap.confidence, "uncalibrated" in gap.why) == (0.534, True)


def test_a_format_1_fit_for_dense_depth_still_serves_a_depth_model(tmp_path):
    tasks = {"distance": {"questions": 10, "intercept": 0, "weights": {}}}
    fields = {"format": 1, "kinds": {"dense_depth": {"fitted_on": "x", "tasks": tasks}}}
    (tmp_path / "gate.json").write_text(json.dumps(fields))
    decision = decided(GAP, by_da3(), read_gate(tmp_path / "gate.json", default_skills()))
    assert decision.confidence == 0.5


@pytest.mark.parametrize(
    ("model", "bar"),
    [
        (None, "an assumed 0.50"),
        ("my-own-model", "an assumed 0.50"),
        ("Qwen/Qwen3-VL-32B-Thinking-FP8", "beats 0.50"),
        ("Qwen/Qwen3-VL-8B-Instruct", "beats 0.50"),
        ("OpenGVLab/InternVL3_5-8B", "beats 0.38"),
        ("llava-onevision-7b", "beats 0.23"),
    ],
)
def test_the_bar_is_the_named_vlms_own_score_or_is_said_to_be_assumed(model, bar):
    assert bar in crossgate.ask(room(), GAP, vlm=VlmSettings("none", model=model)).reason


def test_a_distorted_scene_gives_only_a_count_of_what_one_frame_shows():
    def seen_in(*frames, distorted=True):
        context = room(thing("couch", (5, 5, 0)), kind=Kind.DENSE_DEPTH)
        seen = tuple(
            Observation(instance, frame, "couch", 1, (0, 0, 1, 1), (0, 0, 0), 9, False)
            for instance, frame in zip((0, 3), frames, strict=True)
        )
        contract = replace(context.contract, distorted=distorted)
        return replace(context, contract=contract, observations=seen)

    together, apart, sound = (
        evidence(COUNT, context)
        for context in (seen_in(4, 4), seen_in(4, 5), seen_in(4, 5, distorted=False))
    )
    assert (together.value, together.flags) == (2, ())
    assert (apart.value, QualityFlag.AT_LEAST in apart.flags, apart.agreement) == (1, True, 0.5)
    assert (sound.value, sound.flags) == (2, (QualityFlag.NOT_SEEN_TOGETHER,))
    assert QualityFlag.BROKEN_PATH in evidence(WHERE, seen_in(4, 4)).flags
