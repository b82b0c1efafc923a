"""Pairs of questions whose answers must agree. Things {a}, {b} and {c} are of different kinds."""

from operator import eq, ne

from crossgate.query.selection import Viewer

_FROM_CLOSEST = "Measuring from the closest point of each object, "
_STANDING = "If I am standing by the {a} and facing the {b}, "

SAME_QUESTION = {
    "count": [
        "How many {a}(s) are in this room?",
        "How many {a}s are there?",
        "Could you count the {a}s for me?",
        "What is the total number of {a}s in here?",
    ],
    "size": [
        "What is the length of the longest dimension (length, width, or height) of the {a}, "
        "measured in centimeters?",
        "In cm, how long is the longest side of the {a}?",
        "I'm working in centimetres. What is the {a}'s largest dimension?",
    ],
    "distance": [
        _FROM_CLOSEST + "what is the distance between the {a} and the {b} (in meters)?",
        "How far is the {a} from the {b}?",
        "How far apart are the {a} and the {b}?",
        "How much space is there between the {a} and the {b}?",
    ],
    "closest": [
        _FROM_CLOSEST + "which of these objects ({b}, {c}) is the closest to the {a}?",
        "Which is nearer to the {a}, the {b} or the {c}?",
        "Is the {a} closer to the {b} or the {c}?",
        "Of the {b} and the {c}, which is nearest the {a}?",
    ],
    "direction": [
        _STANDING + "is the {c} to the left or the right of the {b}?",
        _STANDING + "is the {c} on my left or right?",
        "I am standing at the {a}, looking at the {b}. Which side is the {c} on?",
    ],
    "nearby": ["How many {a}s are near the {b}?", "Count the {a}s that are close to the {b}."],
}
"""Wordings of one question, which must give one constraint."""


def _yes_if(answer):
    return lambda first, second, names: (first == answer.format(**names)) == (second == "yes")


def _by(relation):
    return lambda first, second, names: relation(first, second)


def _not_both(first, second):
    return "no" in (first, second)


RELATED = [
    ("How far is the {a} from the {b}?", "How far is the {b} from the {a}?", _by(eq)),
    (
        "Which is closer to the {a}, the {b} or the {c}?",
        "Is the {b} closer to the {a} than the {c} is?",
        _yes_if("{b}"),
    ),
    (
        "Which is closer to the {a}, the {b} or the {c}?",
        "Which is farther from the {a}, the {b} or the {c}?",
        _by(ne),
    ),
    (
        "Is the {a} closer to the {b} than to the {c}?",
        "Is the {a} closer to the {c} than to the {b}?",
        _by(ne),
    ),
    ("Is the {a} taller than the {b}?", "Is the {b} taller than the {a}?", _by(_not_both)),
    ("Which is taller, the {a} or the {b}?", "Is the {a} taller than the {b}?", _yes_if("{a}")),
    (
        "How many {a}s are there?",
        "Is the number of {a}s odd or even?",
        _by(lambda count, parity: ("even", "odd")[int(count) % 2] == parity),
    ),
    (
        "How many {a}s are near the {b}?",
        "Is there a {a} near the {b}?",
        _by(lambda count, answer: (count != "0") == (answer == "yes")),
    ),
    ("Is the {a} next to the {b}?", "Is the {b} next to the {a}?", _by(eq)),
    (
        _STANDING + "is the {c} left or right?",
        _STANDING + "is the {c} on my left?",
        _yes_if("left"),
    ),
    (
        _STANDING + "is the {c} left or right?",
        "If I am standing by the {a} with my back to the {b}, is the {c} left or right?",
        _by(ne),
    ),
    ("Is the {a} on my left?", "Is the {a} on my right?", _by(_not_both)),
    ("Is the {a} on my left or my right?", "I turn around. Is the {a} left or right?", _by(ne)),
]
"""Two questions, and whether their two answers agree."""


def pairs():
    """Of both kinds."""
    same = [(own[0], other, _by(eq)) for own in SAME_QUESTION.values() for other in own[1:]]
    return [*same, *RELATED]


def viewer_for(question, context):
    """In the middle of the room, unless the question says where."""
    x, y, _ = sum(one.box.center for one in context.instances) / len(context.instances)
    return None if "standing" in question else Viewer(position=(x, y), heading=30)
