"""The time and the memory of whole commands, each in a fresh process."""

import subprocess
import sys
import time

CROSSGATE = [sys.executable, "-m", "crossgate"]


def seconds(*command: object) -> float:
    start = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return time.perf_counter() - start


def peak_memory(program: str, *arguments: object) -> int:
    report = "\nimport resource; print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
    # A shell in between, since a child's peak starts from that of the process that forked it.
    command = ["sh", "-c", '"$@"; exit', "sh", sys.executable, "-c", program + report]
    return int(subprocess.check_output([*command, *map(str, arguments)]))
