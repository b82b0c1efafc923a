import json

import numpy as np
import pytest
from PIL import Image

import crossgate
from crossgate import CrossgateError
from crossgate.evaluation.conformal import conformal_quantile
from crossgate.evaluation.reliability import auroc, calibration_error
from tests.support import cli, write_jsonl

SIZE, COUNT = "How long is the crate in cm?", "How many crates are there?"
SCENES = 60


@pytest.fixture
def labelled(tmp_path):
    """A detector that is right when it is sure, and a VLM that can count but not measure."""
    boxes, questions, video = [], [], []
    for n in range(SCENES):
        sure = n % 3 > 0
        box = {"label": "crate", "center": [0, 0, 0], "size": [2, 1, 1], "score": 0.6 + 0.3 * sure}
        boxes.append({"scene": f"s{n}", **box})
        for text, truth, said in (
            (SIZE, 200 if sure else 90, 140),
            (COUNT, 1 + 2 * (n % 4 == 0), 0),
        ):
            key = len(questions)
            questions.append({"id": key, "scene": f"s{n}", "question": text, "ground_truth": truth})
            video.append({"id": key, "prediction": str(said or truth)})
    crossgate.import_boxes(write_jsonl(tmp_path / "boxes.jsonl", *boxes), format="boxes")
    return write_jsonl(tmp_path / "q.jsonl", *questions), write_jsonl(tmp_path / "v.jsonl", *video)


def test_a_fitted_gate_injects_only_where_that_beats_this_vlm(labelled, tmp_path):
    questions, video = labelled
    results = crossgate.calibrate(questions, fallback_answers=video, out=tmp_path / "gate.json")
    rows = {row.task: row for row in results.rows}
    assert (rows["count"].coverage, rows["count"].gated) == (0, 100)
    assert rows["size"].coverage == pytest.approx(200 / 3)
    assert rows["average"].gated > max(rows["average"].video_only, rows["average"].always_injected)

    sure, unsure, count = (
        crossgate.ask(scene, text, gate=tmp_path / "gate.json")
        for scene, text in (("s1", SIZE), ("s0", SIZE), ("s1", COUNT))
    )
    assert [row.route for row in (sure, unsure, count)] == ["evidence", "video", "video"]
    assert sure.low < 200 < sure.high
    assert "what was detected in this scene is doubtful" in unsure.reason
    assert "does not beat 0.98 from video alone" in count.reason


def test_a_scene_is_never_judged_by_a_gate_that_saw_it(tmp_path):
    # Two like scenes with opposite outcomes: each fold learns what is wrong for the other.
    box = {"label": "crate", "center": [0, 0, 0], "size": [2, 1, 1], "score": 0.9}
    boxes = write_jsonl(tmp_path / "b.jsonl", *({"scene": name, **box} for name in "ab"))
    crossgate.import_boxes(boxes, format="boxes")
    rows = [
        {"id": f"{name}{n}", "scene": name, "question": SIZE, "ground_truth": truth}
        for name, truth in (("a", 200), ("b", 20))
        for n in range(30)
    ]
    results = crossgate.calibrate(write_jsonl(tmp_path / "q.jsonl", *rows), out=tmp_path / "g.json")
    assert (results.folds, results.auroc) == (2, 0)


def test_the_command_takes_answers_to_only_some_and_draws_the_plot(labelled, tmp_path):
    questions, video = labelled
    video.write_text("".join(video.read_text().splitlines(keepends=True)[:40]))
    gate, plot = tmp_path / "gate.json", tmp_path / "gate.png"
    done = cli("calibrate", questions, "--fallback-answers", video, "--out", gate, "--plot", plot)
    assert "on 120 measurements" in done.stdout
    assert np.asarray(Image.open(plot).convert("L")).std() > 10
    fitted = json.loads(gate.read_text())
    assert fitted["kinds"]["detected_boxes"]["fitted_on"] == "120 questions on 60 scenes: q.jsonl"
    assert fitted["video_only"]["count"] == pytest.approx((20 + 3 * 0.608) / 23, abs=1e-3)


def test_inputs_are_not_overwritten_and_foreign_answers_are_refused(labelled, tmp_path):
    questions, video = labelled
    before = video.read_text()
    with pytest.raises(CrossgateError):
        crossgate.calibrate(questions, fallback_answers=video, out=video)
    assert video.read_text() == before
    write_jsonl(video, {"id": "other", "prediction": "1"})
    with pytest.raises(CrossgateError, match="No id"):
        crossgate.calibrate(questions, fallback_answers=video, out=tmp_path / "gate.json")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{}", "not a gate"),
        ('{"format": 4}', "Upgrade"),
        ('{"format": 1, "video_only": {"size": 74}}', "video_only.size"),
        ('{"format": 1, "video_only": {"weight": 0.5}}', "no task has this name"),
    ],
)
def test_a_bad_gate_file_is_named(room_store, tmp_path, text, cause):
    (tmp_path / "gate.json").write_text(text)
    with pytest.raises(CrossgateError, match=cause):
        crossgate.ask("room", COUNT, gate=tmp_path / "gate.json", store=room_store)


def test_the_measures_of_reliability_on_a_worked_example():
    confidence, credit = np.array([0.95, 0.95, 0.55, 0.15]), np.array([1, 0.4, 0.5, 0])
    assert auroc(confidence, credit) == (0.5 + 1 + 0 + 1) / 4
    assert calibration_error(confidence, credit) == pytest.approx((0.5 + 0.05 + 0.15) / 4)


def test_fitted_intervals_hold_nine_truths_in_ten_on_new_scenes(tmp_path):
    # The detector's lengths are off by far more than it states, and now and then wildly.
    errors = np.exp(0.25 * np.random.default_rng(0).standard_t(3, 500)).clip(0.1, 10)
    box = {"label": "crate", "center": [0, 0, 0], "size": [2, 1, 1], "score": 0.9}
    boxes = write_jsonl(tmp_path / "b.jsonl", *({"scene": f"s{n}", **box} for n in range(100)))
    crossgate.import_boxes(boxes, format="boxes")
    rows = [
        {"scene": f"s{n}", "question": SIZE, "ground_truth": 200 * errors[n]} for n in range(100)
    ]
    gate = tmp_path / "g.json"
    results = crossgate.calibrate(write_jsonl(tmp_path / "q.jsonl", *rows), out=gate)
    assert 0.85 <= results.intervals_holding <= 0.95
    row, truths = crossgate.ask("s0", SIZE, gate=gate), 200 * errors[100:]
    assert 0.85 <= np.mean((row.low <= truths) & (truths <= row.high)) <= 0.95


def test_the_conformal_quantile_is_the_usual_rank_and_no_scene_outweighs_another():
    assert conformal_quantile([(str(n), 1, n) for n in range(1, 9)]) is None
    assert conformal_quantile([(str(n), 1, n) for n in range(1, 20)]) == 18
    assert conformal_quantile([("easy", 1, 1)] * 99 + [("hard", 1, 7)]) == 7


def test_one_command_builds_records_the_vlm_and_fits(vllm, dataset, tmp_path):
    rows = [
        {"id": f"{name}{n}", "scene": name, "question": "How many sofas?", "ground_truth": 1}
        for name in "ab"
        for n in range(10)
    ]
    questions, out = write_jsonl(tmp_path / "q.jsonl", *rows), tmp_path / "gate.json"
    results = crossgate.calibrate(questions, videos=dataset, vlm=vllm.url, out=out)
    assert (results.rows[0].video_only, results.rows[0].gated) == (0, 100)
    assert len((tmp_path / "gate.video-only.jsonl").read_text().splitlines()) == 20
    assert (
        json.loads(out.read_text())["kinds"]["supplied_masks"]["tasks"]["count"]["questions"] == 20
    )
