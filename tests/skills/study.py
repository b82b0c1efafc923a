"""A room of 6 m by 4 m. Its sofa is at the south wall, and faces the TV at the north wall."""

from pathlib import Path

from crossgate.answering import Answerer, Question
from crossgate.query.selection import Viewer
from tests.support import scene, thing

SHELL = (
    thing("floor", (3, 2, 0), (6, 4, 0.01)),
    thing("ceiling", (3, 2, 2.6), (6, 4, 0.01)),
    *(thing("wall", (3, y, 1.3), (6, 0.1, 2.6)) for y in (-0.05, 4.05)),
    *(thing("wall", (x, 2, 1.3), (0.1, 4, 2.6)) for x in (-0.05, 6.05)),
)
FURNITURE = (
    thing("sofa", (3, 0.5, 0.4), (2, 0.9, 0.8)),
    thing("coffee table", (3, 1.7, 0.2), (1, 0.5, 0.4)),
    thing("chair", (4.95, 2, 0.45), (0.5, 0.5, 0.9)),
    thing("chair", (1, 2.4, 0.55), (0.5, 0.5, 1.1)),
    thing("book", (3, 1.7, 0.425), (0.3, 0.2, 0.05)),
    thing("tv", (3, 3.95, 1.2), (1.2, 0.08, 0.7)),
    thing("door", (0, 1, 1), (0.08, 0.9, 2)),
    thing("window", (6, 2, 1.5), (0.08, 1.2, 1)),
    thing("desk", (5.6, 2, 0.375), (0.7, 1.4, 0.75)),
    thing("lamp", (5.6, 2.4, 0.95), (0.25, 0.25, 0.4)),
    thing("trash can", (5.6, 1.6, 0.15), (0.3, 0.3, 0.3)),
    thing("plant", (0.3, 3.7, 0.8), (0.5, 0.5, 1.6)),
    thing("plant", (4.4, 0.3, 0.3), (0.4, 0.4, 0.6)),
    thing("picture", (3, 0.03, 1.5), (0.9, 0.04, 0.6)),
)
STUDY = scene(*FURNITURE, *SHELL)
FACING_THE_TV = Viewer(position=(3, 2.6), heading=90)


def asked(question, context=STUDY, viewer=None, options=()):
    return Answerer(Path()).answer(Question("scene", question, options, viewer=viewer), context)
