"""Loaded beside Pillow, pycolmap can corrupt the heap, so it gets a process of its own."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from crossgate._errors import CrossgateError

_WORKER = Path(__file__).with_name("colmap_worker.py")


def ask_colmap(step: str, folder: Path, *more: object, doing: str = "") -> Any:
    command = [sys.executable, "-P", str(_WORKER), step, str(folder), *map(str, more)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        last_words = (done.stderr.strip().splitlines() or [f"exit status {done.returncode}"])[-1]
        raise CrossgateError(f"COLMAP failed {doing or f'at its {step} step'}. ({last_words})")
    return json.loads(done.stdout.splitlines()[-1])
