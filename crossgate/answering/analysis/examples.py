"""Worked examples for the VLM that writes constraints, chosen by their likeness to the question."""

import json
import math
import re
from collections import Counter
from typing import Any

_SHOWN = 4
_NOTHING = "Where was the oven bought?"
EXAMPLES: dict[str, dict[str, Any]] = {
    "Perched on the bench, which side would the lamp be on?": {
        "quantity": "direction",
        "objects": ["lamp"],
        "frame": "object",
        "anchor": "bench",
    },
    "What sort of a gap lies from the green vase to the oven, in feet?": {
        "quantity": "distance",
        "objects": ["green vase", "oven"],
        "unit": "ft",
    },
    "Take the mirror as east of the desk. Seen from the rug, where does the piano lie?": {
        "quantity": "direction",
        "objects": ["rug", "piano"],
        "frame": "facing",
        "anchor": "desk",
        "toward": "mirror",
        "compass": "east",
    },
    "How deep does the dresser under the mirror go, front to back?": {
        "quantity": "size",
        "objects": ["dresser under the mirror"],
        "dimension": "depth",
    },
    "Count up how many stools someone has parked near the piano.": {
        "quantity": "tally",
        "objects": ["stools near the piano"],
    },
    "What has been put on the desk nearest the window?": {
        "quantity": "which",
        "objects": ["object on the desk nearest the window"],
    },
    "Did anyone leave a bag under the bench?": {
        "quantity": "whether",
        "objects": ["bag under the bench"],
    },
    "Would I catch sight of the clock, or is it out of view?": {
        "quantity": "visible",
        "objects": ["clock in view of me"],
    },
    "I have to get rid of this at the trash can. Which way do I head?": {
        "quantity": "side",
        "objects": ["trash can"],
    },
    "Of the dresser and the piano, which stands taller?": {
        "quantity": "comparison",
        "objects": ["dresser", "piano"],
        "degree": "taller",
    },
    "Is there space enough for a 90 cm shelf to fit between the oven and the door?": {
        "quantity": "fit",
        "objects": ["oven", "door"],
        "length": "90 cm",
    },
    "Going round the furniture, how long a walk is it from the bench to the oven?": {
        "quantity": "walking distance",
        "objects": ["bench", "oven"],
    },
    _NOTHING: {"quantity": "none", "objects": []},
}


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]+", text.casefold()))


def examples_like(question: str) -> list[tuple[str, str]]:
    """By shared words, weighed by inverse document frequency. The likest comes last.

    One with nothing to measure is always there, so that the VLM knows that it may say so.
    """
    counts, asked = Counter(word for one in EXAMPLES for word in _words(one)), _words(question)

    def likeness(example: str) -> float:
        return sum(math.log(len(EXAMPLES) / counts[word]) for word in _words(example) & asked)

    likest = sorted((one for one in EXAMPLES if one != _NOTHING), key=likeness)[-_SHOWN:]
    return [(one, json.dumps(EXAMPLES[one], separators=(",", ":"))) for one in (_NOTHING, *likest)]
