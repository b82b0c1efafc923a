"""A Prefect of our own: a temporary server and home, no analytics and no chatter."""

import atexit
import logging
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path


@cache
def _home() -> Path:
    """One for each process, as two runs on one SQLite file would lock each other out."""
    home = tempfile.mkdtemp(prefix="crossgate-prefect-")
    # Registered before Prefect's own exit handlers, so it runs after its server has stopped.
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    return Path(home)


@contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def private_prefect() -> Iterator[None]:
    """Flows run inside this leave the user's own Prefect profile, database and server alone."""
    home = _home()
    # It reports its backlog at exit, outside the loggers that Prefect's settings reach.
    logging.getLogger("EventsWorker").setLevel(logging.CRITICAL)
    no_proxy = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    # Importing Prefect already makes its home, sets up logging and reports analytics.
    with _environment(
        {
            "DO_NOT_TRACK": "1",
            "PREFECT_HOME": str(home),
            "PREFECT_PROFILE": "ephemeral",
            "PREFECT_LOGGING_LEVEL": "CRITICAL",
            "no_proxy": f"{no_proxy},127.0.0.1" if no_proxy else "127.0.0.1",
        }
    ):
        from prefect.settings import temporary_settings

        with temporary_settings(
            {
                "home": home,
                "api.url": None,
                "cloud.enable_orchestration_telemetry": False,
                "internal.logging_level": "CRITICAL",
                "logging.level": "CRITICAL",
                "logging.to_api.enabled": False,
                "results.persist_by_default": False,
                "server.analytics_enabled": False,
                "server.database.connection_url": f"sqlite+aiosqlite:///{home / 'prefect.db'}",
                "server.ephemeral.enabled": True,
                "server.ephemeral.startup_timeout_seconds": 180,
                "server.logging_level": "CRITICAL",
                "server.memo_store_path": home / "memo_store.toml",
                "telemetry.enable_resource_metrics": False,
            }
        ):
            yield
