"""Questions on relations and on the room, about any labelled boxes, with the boxes' own answers."""

import random
from collections import Counter
from collections.abc import Iterator

from benchmarks.library.box_questions import clear_counts
from benchmarks.library.files import Row
from crossgate.answering.measuring import measure_question
from crossgate.context import Context
from crossgate.query.selection import Viewer
from crossgate.skills.catalog import default_skills

# {a} and {b} are things of which there is one, {kind} is any, and {side} is a side of the asker.
OF_THE_ROOM = {
    "room size": ["How long is the room?", "How wide is the room?"],
    "free floor": ["How much free floor space is there?"],
    "face area": ["What is the area of the {a}?"],
    "fit": ["Will a {metres} m shelf fit between the {a} and the {b}?"],
    "walking distance": ["What is the walking distance from the {a} to the {b}?"],
    "clearance": ["How much clearance is there in front of the {a}?"],
    "list": ["What objects are on the {a}?"],
}
OF_RELATIONS = {
    "count by relations": [
        "How many {kind}s are near the {a}?",
        "How many {kind}s are on the {a}?",
        "Is the number of {kind}s near the {a} odd or even?",
    ],
    "whether": ["Is the {a} next to the {b}?", "Is there a {kind} near the {a}?"],
    "which": ["What is on the {a}?", "What is under the {a}?", "What is closest to the {a}?"],
    "place": ["Where is the {a}?"],
    "comparison": [
        "Is the {a} taller than the {b}?",
        "Which is larger, the {a} or the {b}?",
    ],
}
OF_THE_ASKER = {
    "count by relations": ["How many {kind}s are {side}?"],
    "whether": ["Is there a {kind} {side}?"],
    "which": ["What is {side}?"],
    "direction from asker": ["Which direction should I go to reach the {a}?"],
    "visible": ["Can I see the {a}?"],
    "open way": ["Can I walk forward?"],
}
TO_THE_ASKER = {"distance from asker": ["How far am I from the {a}?"]}
_SIDES = ("on my left", "on my right", "in front of me", "behind me")
_TRIES = 8


def relation_questions(
    truth: Context, templates: dict[str, list[str]], each: int, *, placed: bool = False
) -> Iterator[Row]:
    """Up to `each` from every template, of which at most half have any one answer."""
    counts, draw = clear_counts(truth), random.Random(truth.scene)
    singles = sorted(label for label, count in counts.items() if count == 1)
    for task, template in ((task, one) for task, own in templates.items() for one in own):
        answers, asked = Counter[str | None](), set[object]()
        for _ in range(_TRIES * each if len(singles) > 2 else 0):
            text = template.format(
                **dict(zip("abc", draw.sample(singles, 3), strict=True)),
                kind=draw.choice(sorted(counts)),
                side=draw.choice(_SIDES),
                metres=draw.choice((0.5, 1, 1.5, 2)),
            )
            viewer = _anywhere(truth, draw) if placed else None
            if (text, viewer) in asked or answers.total() == each:
                continue
            asked.add((text, viewer))
            found = measure_question(text, (), truth, default_skills(), viewer=viewer)
            answer = found.skill_answer
            if found.evidence and not found.evidence.flags and answers[answer] < each / 2:
                answers[answer] += 1
                yield {
                    "id": f"{truth.scene} {template} {len(asked)}",
                    "scene": truth.scene,
                    "question_type": task,
                    "question": text,
                    "ground_truth": answer,
                    "viewer": viewer and viewer.model_dump(),
                }


def _anywhere(truth: Context, draw: random.Random) -> Viewer:
    """Between the room's things, and so within it."""
    a, b = (one.box.center[:2] for one in draw.sample(truth.instances, 2))
    return Viewer(position=((a + b) / 2).round(2).tolist(), heading=draw.randrange(360))
