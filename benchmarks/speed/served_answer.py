"""A served answer on a warm scene against the `ask` command, and the server's memory."""

import statistics
import time
from pathlib import Path

import psutil

from benchmarks.library.files import Setup
from benchmarks.library.processes import CROSSGATE, seconds
from benchmarks.library.rooms import built
from benchmarks.library.served import served
from benchmarks.speed.cached_question import QUESTIONS

_COMMANDS, _REQUESTS, _ROUNDS, _MEGABYTES = 3, 31, 3, 40


def compare(scene: str, store: Path) -> None:
    with served(store) as server:
        for question in QUESTIONS:
            ask = [*CROSSGATE, "ask", scene, question, "--store", store]
            command, replies = statistics.median(seconds(*ask) for _ in range(_COMMANDS)), []
            for _ in range(_REQUESTS):
                start = time.perf_counter()
                reply = server.client.post("/api/ask", json={"scene": scene, "question": question})
                replies.append(time.perf_counter() - start)
                reply.raise_for_status()
            ratio = command / statistics.median(replies)
            print(f"{ratio:.0f} times as fast as the command, on {scene}: {question}")


def watch_memory(store: Path) -> None:
    with served(store, "--memory", str(_MEGABYTES)) as server:
        scenes, used = [row["scene"] for row in server.client.get("/api/scenes").json()], []
        for _ in range(_ROUNDS):
            for scene, question in ((one, text) for one in scenes for text in QUESTIONS):
                server.client.post("/api/ask", json={"scene": scene, "question": question})
            used.append(f"{psutil.Process(server.pid).memory_info().rss / 1e6:.0f}")
    print(f"MB after each round of {len(scenes)} scenes, with --memory {_MEGABYTES}:", *used)


def run(setup: Setup) -> None:
    seconds(*CROSSGATE, "demo", "--vlm", "none", "--store", setup.work / "demo")
    compare("crossgate-demo", setup.work / "demo")
    if setup.given_data:
        compare(built(setup, "rgbd")[0], setup.store)
        watch_memory(setup.store)
