import os
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from hypothesis import settings

import crossgate
from crossgate.simulation import living_room, write_capture

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def no_default_store(monkeypatch, tmp_path):
    monkeypatch.setenv("CROSSGATE_STORE", str(tmp_path / "default-store"))


@pytest.fixture(scope="session")
def data():
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("CROSSGATE_DATA", default))
    if not folder.is_dir():
        pytest.skip("the public data sets are absent; set CROSSGATE_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def room_capture(tmp_path_factory):
    """The rendered living room. Tests that change it take `capture` instead."""
    folder = tmp_path_factory.mktemp("captures") / "room"
    write_capture(living_room(), folder, frames=24, width=240)
    return folder


@pytest.fixture
def capture(room_capture, tmp_path):
    return shutil.copytree(room_capture, tmp_path / "room")


@pytest.fixture(scope="session")
def room_store(room_capture, tmp_path_factory):
    """A store that holds the scene `room`. Tests that change it take `store` instead."""
    folder = tmp_path_factory.mktemp("stores") / "store"
    crossgate.build(room_capture, store=folder, profile="cpu")
    return folder


@pytest.fixture
def store(room_store, tmp_path):
    return shutil.copytree(room_store, tmp_path / "store")


@pytest.fixture
def dataset(tmp_path):
    from tests.support import small_capture

    for name in ("a", "b", "more/c"):
        small_capture(tmp_path / "dataset" / name)
    return tmp_path / "dataset"


@pytest.fixture(scope="session")
def prefect_server(tmp_path_factory):
    """A real one, started by the command that the docs give."""
    from tests.support import wait_for

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    env = {
        **os.environ,
        "DO_NOT_TRACK": "1",
        "PREFECT_HOME": str(tmp_path_factory.mktemp("prefect")),
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS": "2",
    }
    command = [sys.executable, "-m", "prefect", "server", "start", "--no-ui", "--port", str(port)]
    url = f"http://127.0.0.1:{port}/api"

    def is_up():
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/health", trust_env=False).is_success

    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as server:
        try:
            wait_for(is_up)
            yield url
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def sam3_folder(tmp_path_factory):
    from tests.tiny_models import save_sam3

    return save_sam3(tmp_path_factory.mktemp("sam3"))


@pytest.fixture(scope="session")
def saved_da3(tmp_path_factory):
    from tests.tiny_models import save_da3

    return save_da3(tmp_path_factory.mktemp("da3"))


@pytest.fixture
def da3_folder(saved_da3, monkeypatch):
    monkeypatch.setattr("crossgate.perception.geometry.da3._PROCESS_SIDE", 112)
    monkeypatch.setattr("crossgate.perception.geometry.loops.DINOV2", (str(saved_da3 / "dino"), ""))
    return saved_da3


@pytest.fixture
def vllm(monkeypatch):
    from tests.strict_vllm import StrictVllm

    for name in list(os.environ):
        if name.startswith(("VLLM_", "OPENAI_", "GEMINI_")):
            monkeypatch.delenv(name)
    with StrictVllm() as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not path:
        pytest.skip("chromium is not on PATH; install it or set CHROMIUM")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=quiet)
