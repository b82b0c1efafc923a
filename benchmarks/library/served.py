"""A real `crossgate serve`, in a process of its own."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx

from benchmarks.library.processes import CROSSGATE


class Served(NamedTuple):
    link: str
    """As it was printed."""
    client: httpx.Client
    pid: int


@contextmanager
def served(store: Path, *options: str, token: str = "") -> Iterator[Served]:
    command = [*CROSSGATE, "serve", "--store", str(store), "--port", "0", *options]
    env = os.environ | {"CROSSGATE_TOKEN": token}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as process:
        try:
            assert process.stdout is not None
            link = process.stdout.readline().strip()
            address, _, made_up = link.partition("#token=")
            headers = {"Authorization": f"Bearer {token or made_up}"}
            with httpx.Client(
                base_url=address, headers=headers, timeout=300, trust_env=False
            ) as client:
                yield Served(link, client, process.pid)
        finally:
            process.terminate()
