import os
import signal
import socket
import subprocess
import sys

import httpx
import pytest

import crossgate
from crossgate import CrossgateError
from crossgate.flows.schedule import Timing, parse_interval
from tests.support import cli, small_capture, stamps, wait_for, write_jsonl

POLL = {"PREFECT_RUNNER_POLL_FREQUENCY": "1"}


def test_a_deployment_builds_what_was_added_and_leaves_the_rest(tmp_path, prefect_server):
    inbox, store, other = (tmp_path / name for name in ("in {{box}}", "store", "other"))
    small_capture(inbox / "old")
    command = [sys.executable, "-m", "crossgate", "schedule", inbox, "--store", store]
    command += ["--every", "10s", "--settle", "1", "--labels", "sofa", "--server", prefect_server]
    api = httpx.Client(base_url=prefect_server, trust_env=False, timeout=60)

    def run_that_says(text):
        only = {"flows": {"name": {"any_": ["crossgate-scheduled-build"]}}, "sort": "END_TIME_DESC"}
        runs = api.post("/flow_runs/filter", json=only).json()
        return next((run for run in runs if text in (run["state"]["message"] or "")), None)

    def start(flow, parameters):
        served = api.get(f"/deployments/name/{flow}/crossgate").json()["id"]
        # The server's SQLite file is sometimes busy.
        url, body = f"/deployments/{served}/create_flow_run", {"parameters": parameters}
        wait_for(lambda: api.post(url, json=body).status_code != 503)

    with api, subprocess.Popen(command, env={**os.environ, **POLL}) as serving:
        try:
            assert wait_for(lambda: run_that_says("1 built"))["state_type"] == "COMPLETED"
            before = stamps(store)
            small_capture(tmp_path / "new").rename(inbox / "new")
            (inbox / "bad.mp4").write_text("junk")
            assert wait_for(lambda: run_that_says("bad.mp4"))["state_type"] == "FAILED"
            # What the form in Prefect's UI sends.
            elsewhere = {
                "inputs": [str(small_capture(tmp_path / "own"))],
                "settings": {"frames": 3},
            }
            start("crossgate-scheduled-build", elsewhere | {"settle": 0, "store": str(other)})
            wait_for(lambda: crossgate.scenes(store=other))
            asked = write_jsonl(
                tmp_path / "q.jsonl", {"scene": "old", "question": "How many sofas?"}
            )
            start("crossgate-answer", {"questions": str(asked), "out": str(tmp_path / "a.jsonl")})
            wait_for((tmp_path / "a.jsonl").exists)
        finally:
            serving.send_signal(signal.SIGINT)
            serving.wait(120)
        deployment = api.get("/deployments/name/crossgate-scheduled-build/crossgate").json()
    assert crossgate.scenes(store=store) == ["new", "old"]
    assert crossgate.load("new", store=store).contract.searched == ("sofa",)
    assert sum(bool(view.image) for view in crossgate.load("own", store=other).trajectory) == 3
    assert '"prediction": "1"' in (tmp_path / "a.jsonl").read_text()
    assert before.items() < stamps(store).items()
    assert deployment["paused"] or not deployment["schedules"][0]["active"]


@pytest.mark.parametrize("text", ["90m", "1.5 Hours", " 5400s", "90 min"])
def test_an_interval_as_people_type_it(text):
    assert parse_interval(text).total_seconds() == 5400


@pytest.mark.parametrize(
    ("timing", "cause"),
    [
        ((None, None, "UTC"), "either"),
        (("* * * * *", "1h", "UTC"), "either"),
        ((None, "30", "UTC"), "a unit"),
        ((None, "0s", "UTC"), "a unit"),
        (("at two", None, "UTC"), "cron"),
        (("0 2 * * *", None, "Mars/Base"), "not valid"),
    ],
)
def test_a_bad_schedule_is_refused(timing, cause):
    with pytest.raises(CrossgateError, match=cause):
        Timing(*timing).as_schedule()


def test_without_a_server_the_message_says_how_to_start_one(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        done = cli("schedule", tmp_path, "--cron", "0 2 * * *", "--server", url)
    assert done.returncode == 1
    assert "`prefect server start`" in done.stderr and "Traceback" not in done.stderr
