"""What VLMs score from video alone, which is the bar that a measurement must beat."""

import re
import tomllib
from functools import cache
from pathlib import Path

# No model's scores are known for a task in time.
_OTHER_TASKS = 0.5
# A guess scores 0.5 where there are two answers, and a VLM is taken to do better.
_TWO_WAYS = dict.fromkeys(("whether", "visible", "comparison", "fit", "open way"), 0.65)
_ASSUMED_MODEL = "Qwen3-VL-32B-Thinking"


@cache
def known_models() -> dict[str, dict[str, float]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def scores_of(model: str) -> dict[str, float]:
    """By task. `model` is a name or a path that holds a known one, however it is punctuated."""
    known = known_models()
    return next((known[name] for name in known if _letters(name) in _letters(model)), {})


def assumed_score(task: str) -> float:
    """That of a strong model, so that an unknown one is not made worse."""
    return known_models()[_ASSUMED_MODEL].get(task, _TWO_WAYS.get(task, _OTHER_TASKS))


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
