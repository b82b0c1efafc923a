"""What each stage of a store's earlier builds cost, from which later ones are estimated."""

import json
from collections import defaultdict
from contextlib import suppress
from statistics import median
from typing import NamedTuple

from crossgate._files import key_of
from crossgate.context import Store
from crossgate.pipeline.build.request import BuildRequest
from crossgate.pipeline.build.settings import BuildSettings

_FILE = "history.jsonl"
_LATEST = 200
_BY_KEY_FRAME = ("masks", "fusion")


class Cost(NamedTuple):
    seconds: float
    size: float
    """In bytes."""


def note_costs(request: BuildRequest, costs: dict[str, Cost]) -> None:
    settings = request.settings
    line = {"models": _models(settings), "frames": settings.frames, "stages": costs}
    # No build should fail for the sake of an estimate.
    with suppress(OSError), (request.store / _FILE).open("a") as file:
        file.write(json.dumps(line) + "\n")


def usual_costs(store: Store, settings: BuildSettings) -> dict[str, Cost]:
    """Each stage's median in the latest builds with these models. Others' say little of them."""
    costs, models = defaultdict(list), _models(settings)
    with suppress(OSError):
        for line in (store.root / _FILE).read_bytes().splitlines():
            with suppress(ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
                if (build := json.loads(line))["models"] == models:
                    for stage, cost in build["stages"].items():
                        times = settings.frames / build["frames"] if stage in _BY_KEY_FRAME else 1
                        costs[stage].append(Cost(*(times * float(part) for part in cost)))
    return {
        stage: Cost(*map(median, zip(*own[-_LATEST:], strict=True))) for stage, own in costs.items()
    }


def _models(settings: BuildSettings) -> str:
    return key_of(settings.profile, settings.geometry, settings.segmenter)
