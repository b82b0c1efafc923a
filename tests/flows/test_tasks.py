"""What a real Prefect server shows of a run."""

import json
import logging
from collections import Counter

import httpx
import pytest

import crossgate
from crossgate import BuildError
from tests.plugins.parts import Parrot, Raising
from tests.support import python, small_capture, wait_for, write_jsonl

STAGES = ["checking", "frames", "geometry", "masks", "fusion"]


@pytest.fixture
def shown(prefect_server, tmp_path):
    """The runs on this test's store, and all that belongs to the only one."""

    def find(kind, **only):
        return api.post(f"/{kind}/filter", json=only).json()

    def look(task_count):
        runs = find("flow_runs", sort="START_TIME_DESC")
        (run,) = (run for run in runs if str(tmp_path) in run["parameters"].get("store", ""))
        own = {"flow_run_id": {"any_": [run["id"]]}}

        def ended():
            tasks = [task for task in find("task_runs", task_runs=own) if task["end_time"]]
            assert len(tasks) == len({task["name"] for task in tasks})
            return len(tasks) >= task_count and {task["name"]: task for task in tasks}

        tasks, (artifact,) = wait_for(ended), find("artifacts", artifacts=own)
        for task in tasks.values():
            task["logs"] = lambda task=task: " ".join(
                line["message"]
                for line in find("logs", logs={"task_run_id": {"any_": [task["id"]]}})
            )
        return run, tasks, json.loads(artifact["data"])

    with httpx.Client(base_url=prefect_server, trust_env=False, timeout=60) as api:
        yield look


def states(tasks):
    return {name: task["state_type"] for name, task in tasks.items()}


def test_each_stage_is_a_task_and_a_bad_input_a_failed_one(tmp_path, prefect_server, shown):
    good, empty = small_capture(tmp_path / "{good}"), tmp_path / "empty.mp4"
    empty.touch()
    with pytest.raises(BuildError, match="is empty"):
        crossgate.build(good, empty, frames=4, server=prefect_server)
    run, tasks, table = shown(6)
    done = {f"{stage}: {{good}}": "COMPLETED" for stage in STAGES}
    assert states(tasks) == done | {"checking: empty": "FAILED"}
    assert (run["state_type"], tasks["checking: empty"]["run_count"]) == ("FAILED", 1)
    assert run["parameters"]["inputs"] == [str(good), str(empty)]
    assert run["parameters"]["settings"]["frames"] == 4
    assert [(row["scene"], row["state"]) for row in table] == [
        ("{good}", "built"),
        ("empty", "set aside"),
    ]
    wait_for(lambda: "empty.mp4 is empty" in tasks["checking: empty"]["logs"]())
    wait_for(lambda: "Merging views" in tasks["fusion: {good}"]["logs"]())
    # With nothing to do, no second run is started.
    crossgate.build(good, frames=4, server=prefect_server)
    assert shown(6)[0]["id"] == run["id"]


def test_an_input_that_is_not_there_is_a_failed_task_too(tmp_path, prefect_server, shown):
    (tmp_path / "hollow").mkdir()
    with pytest.raises(BuildError):
        crossgate.build(tmp_path / "gone.mp4", tmp_path / "hollow", server=prefect_server)
    assert states(shown(2)[1]) == {"checking: gone": "FAILED", "checking: hollow": "FAILED"}


def test_a_fault_that_can_pass_is_tried_again(tmp_path, prefect_server, shown):
    flaky = Raising(ConnectionResetError("the model's server is restarting"))
    assert crossgate.build(small_capture(tmp_path / "a"), segmenter=flaky, server=prefect_server)
    run, tasks, _ = shown(5)
    assert [tasks[f"{stage}: a"]["run_count"] for stage in STAGES] == [1, 1, 1, 2, 1]
    assert run["state_type"] == "COMPLETED"


def test_a_batch_shows_each_scenes_steps(dataset, tmp_path, prefect_server, shown):
    crossgate.build(dataset / "b")
    rows = ({"scene": scene, "question": "How many sofas?"} for scene in ("a", "b", "attic"))
    questions = write_jsonl(tmp_path / "q.jsonl", *rows)
    options = {"videos": dataset, "vlm": Parrot("1"), "server": prefect_server}
    crossgate.answer(questions, out=tmp_path / "a.jsonl", **options)
    run, tasks, table = shown(10)
    done = [f"{step}: a" for step in (*STAGES, "measuring", "asking")] + [
        "measuring: b",
        "asking: b",
    ]
    assert states(tasks) == dict.fromkeys(done, "COMPLETED") | {"measuring: attic": "FAILED"}
    assert (run["state_type"], run["parameters"]["questions"]) == ("FAILED", str(questions))
    assert table[2] == {"scene": "attic", "evidence": 0, "video": 0, "error": 1}


def test_a_batch_with_nothing_left_starts_no_flow(store, tmp_path, prefect_server, shown):
    questions = write_jsonl(tmp_path / "q.jsonl", {"scene": "room", "question": "How many sofas?"})
    for _ in range(2):
        rows = crossgate.answer(
            questions, out=tmp_path / "a.csv", store=store, server=prefect_server
        )
        assert rows[0].prediction == "1"
    assert states(shown(1)[1]) == {"measuring: room": "COMPLETED"}


def test_on_ray_the_stages_are_tasks_and_a_scripts_object_is_sent(tmp_path, prefect_server, shown):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "script.py").write_text("""
import sys, crossgate
from crossgate.plugins import FrameMasks
class Blind:
    def labels_for(self, names):
        return ["ghost"]
    def segment(self, frames, labels):
        return (FrameMasks(frame.index, []) for frame in frames)
try:
    crossgate.build(*sys.argv[2:], segmenter=Blind(), workers=2, server=sys.argv[1])
except crossgate.BuildError as error:
    print(*error.scenes, *error.failures.values())
print(*crossgate.build(sys.argv[2], segmenter=Blind(), ray="127.0.0.1:0", server=sys.argv[1]))
""")
    inputs = small_capture(tmp_path / "a"), tmp_path / "empty.mp4"
    done = python(tmp_path / "script.py", prefect_server, *inputs)
    # The second build names no cluster that exists, so it had nothing to do.
    assert done.stdout.splitlines() == [f"a {inputs[1]} is empty.", "a"], done.stderr
    assert crossgate.load("a").contract.searched == ("ghost",)
    _, tasks, table = shown(8)
    assert Counter(states(tasks).values()) == {"COMPLETED": 6, "FAILED": 2}
    assert states(tasks)["scene: empty"] == states(tasks)["checking: empty"] == "FAILED"
    assert len(table) == 2
    wait_for(lambda: "Merging views" in tasks["fusion: a"]["logs"]())


def test_a_build_logs_only_at_the_level_that_the_user_set(tmp_path, prefect_server, caplog):
    caplog.set_level(logging.WARNING, "crossgate")
    caplog.handler.setLevel(logging.NOTSET)
    crossgate.build(small_capture(tmp_path / "a"), server=prefect_server)
    assert crossgate.scenes() == ["a"]
    assert not [record for record in caplog.records if record.name == "crossgate"]
