import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import crossgate
from crossgate.flows.cluster import divide
from tests.support import small_capture, stamps, stored, wait_for


def holders(store):
    """The processes that hold a scene's lock, from the kernel's own list."""
    inodes = {str(lock.stat().st_ino) for lock in store.glob("work/*/lock")}
    locks = (line.split() for line in Path("/proc/locks").read_text().splitlines())
    return {int(lock[-4]) for lock in locks if lock[-3].rpartition(":")[2] in inodes}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="workers are found through /proc")
def test_two_workers_finish_the_build_although_one_is_killed(tmp_path):
    for number in range(12):
        small_capture(tmp_path / "in" / f"scan{number}")
    (tmp_path / "in/bad.mp4").write_text("junk")
    store, workers = tmp_path / "store", set()
    command = [sys.executable, "-m", "crossgate", "build", tmp_path / "in", "--store", store]

    def two_at_work():
        assert build.poll() is None
        workers.update(now := holders(store))
        return len(now) == 2 and crossgate.scenes(store=store) and now

    with (tmp_path / "log").open("w") as log:
        build = subprocess.Popen([*command, "--workers", "2"], stderr=log)
        try:
            os.kill(min(wait_for(two_at_work)), signal.SIGKILL)
            finished = {p: stamp for p, stamp in stamps(store).items() if "stages" in p.parts}
            wait_for(lambda: workers.update(holders(store)) or build.poll() is not None)
        finally:
            build.terminate()
    said = (tmp_path / "log").read_text()
    assert build.returncode == 1
    assert "bad.mp4 is truncated" in said and "1 set aside" in said and "Traceback" not in said
    assert len(workers) <= 3, "models would have been loaded again"
    assert finished.items() <= stamps(store).items()
    crossgate.build(tmp_path / "in/scan*", store=tmp_path / "clean")
    assert stored(store) == stored(tmp_path / "clean")


def test_an_address_where_no_cluster_listens_is_refused_at_once(tmp_path):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(crossgate.CrossgateError, match="Cannot reach or start Ray"):
            crossgate.build(
                small_capture(tmp_path / "a"), ray=f"127.0.0.1:{reserved.getsockname()[1]}"
            )


@pytest.mark.parametrize(
    ("nodes", "asked", "expected"),
    [
        ([{"CPU": 2}], 4, (4, {"num_cpus": 0.5})),
        ([{"CPU": 16}], 2, (2, {"num_cpus": 8})),
        ([{"CPU": 16}, {"CPU": 8}, {}], None, (2, {"num_cpus": 8})),
        ([{"CPU": 4}, {"CPU": 32, "GPU": 4}], None, (4, {"num_gpus": 1, "num_cpus": 8})),
        ([{"CPU": 32, "GPU": 2}], 8, (2, {"num_gpus": 1, "num_cpus": 16})),
    ],
)
def test_a_worker_gets_a_gpu_or_a_share_of_a_machine(nodes, asked, expected):
    assert divide(nodes, asked) == expected
