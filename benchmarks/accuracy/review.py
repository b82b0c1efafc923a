"""How many actions it takes to put a real room right, in a browser and against the real server.

A script that knows the scan's labels presses the keys. Typing a name counts as a second action.
"""

import shutil
import tempfile
from collections import Counter
from pathlib import Path
from statistics import fmean

from playwright.sync_api import Page, sync_playwright

import crossgate
from benchmarks.library.files import Setup
from benchmarks.library.instances import judge, true_labels
from benchmarks.library.rooms import answered, built, summary
from benchmarks.library.served import served
from crossgate.vocabulary.names import labels_meant


def decide(page: Page, truth: dict[int, str]) -> str:
    label, _, number = page.inner_text("#review-title").removesuffix("?").rpartition(" ")
    if (right := truth.get(int(number))) is None:
        page.keyboard.press("d")
        return "dropped"
    if labels_meant([right], [label]):
        page.keyboard.press("c")
        return "confirmed"
    for key, name in (
        one.split(" ", 1) for one in page.locator("#review-names button").all_inner_texts()
    ):
        if labels_meant([right], [name]):
            page.keyboard.press(key)
            return "renamed"
    page.keyboard.type(f"r{right}\n")
    return "typed"


def review(page: Page, truth: dict[int, str]) -> Counter[str]:
    page.click("#start-review")
    done = Counter(decide(page, truth) for _ in range(page.locator("#objects tbody tr").count()))
    page.keyboard.press("Escape")
    page.wait_for_selector("body[aria-busy=false]", timeout=300_000)
    assert not page.is_visible("#trouble"), page.inner_text("#trouble")
    return done


def run(setup: Setup) -> None:
    scenes = built(setup, "rgbd")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        store = Path(folder)
        shutil.copytree(setup.store / "scenes", store / "scenes")
        (store / "stages").symlink_to((setup.store / "stages").resolve())
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        with served(store) as server:
            for scene in scenes:
                page.goto(server.link.replace("/#", f"/scenes/{scene}#"))
                done = review(page, true_labels(crossgate.load(scene, store=store), setup.data))
                faults = done.total() - done["confirmed"]
                outcomes, precision = judge(crossgate.load(scene, store=store), setup.data)
                recall = fmean(outcome == "found" for _, outcome in outcomes)
                print(
                    f"{scene}: {dict(done)}, {1 + done['typed'] / faults:.2f} actions a fault. "
                    f"Recall is then {recall:.0%}, and precision {precision:.0%}."
                )
        print("| Questions | Measured | Score | Injected | Score |")
        print(
            "", summary(answered(setup.data / "rooms/rgbd_questions.jsonl", store)), "", sep=" | "
        )
