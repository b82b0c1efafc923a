"""`find` against merely loading its scenes, and at ten times as many.

Every scene has both things that the phrase names, so that each must be measured.
"""

import random
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import crossgate
from benchmarks.library.files import Setup, write
from benchmarks.library.processes import peak_memory
from benchmarks.speed.batch_rate import boxes

_PHRASE, _SCENES, _RUNS = "a chair within 1 m of a table", 1000, 3
_FIND = f"import crossgate, sys; crossgate.find({_PHRASE!r}, store=sys.argv[1])"


def _seconds(work: Callable[[Path], object], store: Path) -> float:
    start = time.perf_counter()
    work(store)
    return time.perf_counter() - start


def _load(store: Path) -> None:
    for scene in crossgate.scenes(store=store):
        crossgate.load(scene, store=store)


def compare(store: Path) -> float:
    """Gives the time of the search."""
    works = _load, lambda store: crossgate.find(_PHRASE, store=store)
    runs = [[_seconds(work, store) for work in works] for _ in range(_RUNS)]
    ratio, count = statistics.median(b / a for a, b in runs), len(crossgate.scenes(store=store))
    print(f"Over {count:,} scenes, find takes {ratio:.2f} times as long as loading them")
    return statistics.median(found for _, found in runs)


def run(setup: Setup) -> None:
    random.seed(0)
    times, peaks = [], []
    with tempfile.TemporaryDirectory() as folder:
        for count in (_SCENES, 10 * _SCENES):
            store, file = Path(folder, str(count)), write(Path(folder, "b.jsonl"), boxes(count))
            crossgate.import_boxes(file, format="boxes", store=store)
            times.append(compare(store))
            peaks.append(peak_memory(_FIND, store))
    print(
        f"Ten times the scenes take {times[1] / times[0]:.1f} times as long, "
        f"and {peaks[1] / peaks[0]:.2f} times the memory"
    )
    if setup.given_data:
        compare(setup.store)
