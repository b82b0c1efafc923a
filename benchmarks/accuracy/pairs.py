"""How often related questions about a detector's boxes conflict, or take different routes."""

import random
from collections import Counter

import crossgate
from benchmarks.library.box_questions import clear_counts
from benchmarks.library.files import Setup, imported
from tests.related_questions import pairs, viewer_for


def run(setup: Setup) -> None:
    truths, draw = imported(setup.data / "people/boxes.jsonl"), random.Random(0)
    counts = Counter[str]()
    for context in imported(setup.data / "people/predicted_boxes.jsonl").values():
        labels = sorted(set(clear_counts(truths[context.scene])) & set(context.contract.searched))
        for *questions, agree in pairs() if len(labels) > 2 else ():
            names = dict(zip("abc", draw.sample(labels, 3), strict=True))
            viewer = viewer_for(questions[0], context)
            first, second = (
                crossgate.ask(context, one.format(**names), viewer=viewer and viewer.model_dump())
                for one in questions
            )
            answers = first.skill_answer, second.skill_answer
            is_conflict = all(answers) and not agree(*answers, names)
            counts["pairs"] += 1
            counts["conflict"] += is_conflict
            counts["take different routes"] += first.route != second.route
    total = counts.pop("pairs")
    for name, count in counts.items():
        print(f"{count} of {total} pairs {name} ({count / total:.1%})")
