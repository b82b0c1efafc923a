"""Questions in VSI-Bench's templates about any labelled boxes, with the boxes' own answers."""

import random
from collections import Counter
from collections.abc import Iterator

from benchmarks.library.files import Row
from crossgate.answering.measuring import measure_question
from crossgate.context import Context
from crossgate.query.options import label_options
from crossgate.skills.catalog import default_skills
from crossgate.vocabulary.matching import THINGS
from crossgate.vocabulary.names import is_kind_of, labels_meant, plain_label

FROM_CLOSEST = "Measuring from the closest point of each object, "
TEMPLATES = {
    "object_counting": "How many {0}(s) are in this room?",
    "object_size_estimation": "What is the length of the longest dimension (length, width, or "
    "height) of the {0}, measured in centimeters?",
    "object_abs_distance": FROM_CLOSEST + "what is the distance between the {0} and the {1} (in "
    "meters)?",
    "object_rel_direction_medium": "If I am standing by the {0} and facing the {1}, is the {2} to "
    "my left, right, or back?",
    "object_rel_distance": FROM_CLOSEST + "which of these objects ({1}, {2}, {3}, {4}) is the "
    "closest to the {0}?",
}
NAMES_IN = dict(zip(TEMPLATES, (1, 1, 2, 3, 5), strict=True))
# As VSI-Bench does, leave out what a person could not judge: in metres, or degrees for a direction.
LEAST_GAP, LEAST_LEAD, LEAST_ANGLE = 0.5, 0.15, 10


def questions_on(truth: Context, each: int) -> Iterator[Row]:
    """Up to `each` of every type. Only a count names a thing of which there are several."""
    counts = clear_counts(truth)
    singles = sorted(label for label, count in counts.items() if count == 1)
    draw = random.Random(truth.scene)
    for kind, size in NAMES_IN.items():
        pool = sorted(counts) if kind == "object_counting" else singles
        tries = (tuple(draw.sample(pool, size)) for _ in range(4 * each) if len(pool) >= size)
        rows = (asked(truth, kind, names) for names in dict.fromkeys(tries))
        yield from (row for _, row in zip(range(each), filter(None, rows), strict=False))


def clear_counts(truth: Context) -> Counter[str]:
    labels = truth.contract.searched
    # "The cabinet" would be unclear beside a file cabinet.
    clear = {n for n in labels if plain_label(n) in THINGS and kinds_of(n, labels) == 1}
    return Counter(one.label for one in truth.instances if one.label in clear)


def kinds_of(name: str, labels: tuple[str, ...]) -> int:
    return len({*labels_meant([name], labels), *(one for one in labels if is_kind_of(one, name))})


def asked(truth: Context, kind: str, names: tuple[str, ...]) -> Row | None:
    sides = {
        "object_rel_direction_medium": ("left", "right", "back"),
        "object_rel_distance": names[1:],
    }
    options = [
        f"{letter}. {text}" for letter, text in zip("ABCD", sides.get(kind, ()), strict=False)
    ]
    text = TEMPLATES[kind].format(*names)
    measured = measure_question(text, label_options(options), truth, default_skills())
    evidence = measured.evidence
    least = LEAST_ANGLE if "direction" in kind else LEAST_LEAD if options else LEAST_GAP
    if not evidence or evidence.flags:
        return None
    if ((evidence.margin if options else evidence.number) or 0) < least:
        return None
    return {
        "id": f"{truth.scene} {kind} {'/'.join(names)}",
        "scene": truth.scene,
        "question_type": kind,
        "question": text,
        "options": options or None,
        "ground_truth": measured.skill_answer,
    }
