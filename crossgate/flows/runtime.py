"""Where flows run. Unless a server is named, on a Prefect of our own, with no analytics."""

import atexit
import importlib.util
import logging
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from crossgate._addresses import is_same_server
from crossgate._errors import CrossgateError, SetupError, first_line

_SERVER = Path(__file__).with_name("private_server.py")
_STARTUP_SECONDS = 180
_WANTS_A_PASSWORD = (
    "it wants its password. Set PREFECT_API_AUTH_STRING, and if PREFECT_API_URL is set, "
    "make it this server's."
)
_CLOUD = "https://api.prefect.cloud"


@dataclass(frozen=True)
class Runtime:
    """Where a run's work is done."""

    workers: int | None = None
    ray: str | None = None
    """A running cluster's address. Without one, several workers get a temporary cluster."""
    server: str | None = None
    """A Prefect server's URL."""

    def __post_init__(self) -> None:
        if self.workers is not None and not 1 <= self.workers <= 4096:
            raise CrossgateError(f"--workers must be from 1 to 4096, not {self.workers}.")
        if self.on_ray and importlib.util.find_spec("prefect_ray") is None:
            raise CrossgateError("--workers and --ray need prefect-ray: pip install '.[ray]'")
        if self.server is not None and not self.server.startswith(("http://", "https://")):
            raise CrossgateError("--server must be a URL, such as http://127.0.0.1:4200/api.")

    @property
    def on_ray(self) -> bool:
        return bool(self.ray) or (self.workers or 1) > 1

    @property
    def is_watched(self) -> bool:
        """Whether anyone can see the run in Prefect."""
        return bool(self.server) or _inside_a_flow()


HERE = Runtime()


@cache
def _home() -> Path:
    """One for each process, as two runs on one SQLite file would lock each other out."""
    home = tempfile.mkdtemp(prefix="crossgate-prefect-")
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    return Path(home)


@cache
def _password() -> str:
    """Without one, any program or web page on this machine could read the private server's runs."""
    return f"crossgate:{secrets.token_urlsafe()}"


def _credentials_for(server: str | None) -> dict[str, object]:
    """Prefect settings that keep the environment's secrets from a server they are not meant for."""
    none: dict[str, object] = {"api.auth_string": "", "api.key": "", "client.custom_headers": {}}
    if server is None:
        return none | {"api.auth_string": _password()}
    if own := os.environ.get("PREFECT_API_URL"):
        return {} if is_same_server(server, own) else none
    return {} if is_same_server(server, _CLOUD) else {"api.key": ""}


@cache
def _private_server() -> str:
    """Prefect's own temporary server would be left running by a killed run."""
    server = subprocess.Popen(
        [sys.executable, "-P", _SERVER],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=_home(),
        env={
            **{name: value for name, value in os.environ.items() if not name.startswith("PREFECT")},
            "DO_NOT_TRACK": "1",
            "PREFECT_HOME": str(_home()),
            "PREFECT_LOGGING_LEVEL": "CRITICAL",
            "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
            "PREFECT_SERVER_API_AUTH_STRING": _password(),
            "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": "",
            "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
            "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
            "PREFECT_SERVER_UI_ENABLED": "false",
        },
        start_new_session=True,
    )
    # Registered before Prefect's own exit handlers, so it runs after they have sent their last.
    atexit.register(server.communicate)
    assert server.stdout is not None
    if not (port := server.stdout.readline().strip()):
        raise SetupError("Cannot start a temporary Prefect server on 127.0.0.1.")
    return f"http://127.0.0.1:{int(port)}/api"


@contextmanager
def environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)


def _inside_a_flow() -> bool:
    context = sys.modules.get("prefect.context")
    return bool(context and context.FlowRunContext.get())


@contextmanager
def prefect_session(server: str | None = None, *, quiet: bool = True) -> Iterator[None]:
    """Flows inside this leave the user's Prefect profile alone. Inside a flow, they join that."""
    if _inside_a_flow():
        yield
        return
    url = server.rstrip("/").removesuffix("/api") + "/api" if server else _private_server()
    level = "CRITICAL" if quiet else "INFO"
    # It reports its backlog at exit, outside the loggers that Prefect's settings reach.
    logging.getLogger("EventsWorker").setLevel(logging.CRITICAL)
    no_proxy = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    # Importing Prefect already makes its home, sets up logging and reports analytics.
    with environment(
        {
            "DO_NOT_TRACK": "1",
            "PREFECT_HOME": str(_home()),
            "PREFECT_PROFILE": "ephemeral",
            "PREFECT_LOGGING_LEVEL": level,
            "no_proxy": f"{no_proxy},127.0.0.1" if no_proxy else "127.0.0.1",
        }
    ):
        from prefect.settings import temporary_settings

        settings: dict[Any, Any] = {
            "home": _home(),
            "api.url": url,
            "api.request_timeout": _STARTUP_SECONDS,
            "cloud.enable_orchestration_telemetry": False,
            "internal.logging_level": "CRITICAL",
            "logging.level": level,
            "logging.to_api.enabled": bool(server),
            "results.persist_by_default": False,
            "server.ephemeral.enabled": False,
            "telemetry.enable_resource_metrics": False,
            **_credentials_for(server),
        }
        with temporary_settings(settings), _reporting_server_errors(is_private=not server):
            if server:
                _check_server()
            yield


@contextmanager
def _reporting_server_errors(*, is_private: bool) -> Iterator[None]:
    from httpx import HTTPError, HTTPStatusError

    try:
        yield
    except Exception as error:
        cause = error if isinstance(error, HTTPError) else error.__cause__
        if isinstance(error, CrossgateError) or not isinstance(cause, HTTPError):
            raise
        if not is_private:
            is_locked = isinstance(cause, HTTPStatusError) and cause.response.status_code == 401
            why = _WANTS_A_PASSWORD if is_locked else first_line(error)
            raise SetupError(f"The Prefect server failed: {why}") from error
        # Its own error is out of reach, and it needs nothing but room for its database.
        folder = _home().parent
        raise SetupError(
            f"The temporary Prefect server failed. Is the disk full? It writes in {folder}, which "
            f"has {shutil.disk_usage(folder).free / 1e6:.1f} MB free. Make room there, or set "
            "TMPDIR to another folder. Finished work is kept."
        ) from error


def _check_server() -> None:
    from prefect.client.orchestration import get_client

    with get_client(sync_client=True) as client:
        if error := client.api_healthcheck():
            raise SetupError(
                f"No Prefect server answers at {client.api_url.netloc.decode()} "
                f"({first_line(error)}). Start one with `prefect server start`, or name yours "
                "with --server."
            )
