"""Small scenes that between them can answer a question for every skill."""

import math
from dataclasses import replace

import numpy as np

from crossgate.context import Kind, Observation
from crossgate.simulation import camera_pose
from tests.skills.study import FURNITURE, SHELL
from tests.support import filmed, scene, thing


def _looking(x, y, degrees):
    angle = math.radians(degrees)
    return camera_pose((x, y, 1.5), (math.cos(angle), math.sin(angle), -0.2))


def _touring(time):
    """Round a rectangle in 12 s, always facing north."""
    corners = np.array([(1.5, 1), (4.5, 1), (4.5, 3.2), (1.5, 3.2), (1.5, 1)])
    return _looking(*(np.interp(time, (0, 3, 6, 9, 12), axis) for axis in corners.T), 90)


def _study():
    more = thing("bed", (1.1, 0.6, 0.3), (1.4, 1, 0.6)), thing("wardrobe", (2, 2.7, 1), (0.6, 2, 2))
    things = *FURNITURE, *more, *SHELL
    context = filmed(_touring, np.arange(121) / 10, *things, kind=Kind.SUPPLIED_MASKS, name="study")
    seen = (
        Observation(one.id, 3 * one.id + later, one.label, 1, (0, 0, 1, 1), (0, 0, 0), 9, False)
        for one in context.instances
        for later in range(3)
    )
    floor = [(x, y, 0) for x in np.arange(0, 6, 0.05) for y in np.arange(0, 4, 0.05)]
    edge = [(x, y) for x, y, _ in floor if min(x, y, 5.95 - x, 3.95 - y) < 0.01]
    walls = [(x, y, z) for x, y in edge for z in np.arange(0.1, 2.4, 0.1)]
    return replace(context, observations=tuple(seen), cloud=np.array(floor + walls))


STUDY = _study()
DRIVE = filmed(lambda time: _looking(8 * time, 0, 45), np.arange(51) / 10, name="drive")
_NOOK = (0.9, 0.45, (0.1, 0.9, 2.6)), (0.45, 0.9, (0.9, 0.1, 2.6))
# Long, with room to walk, two walls across it, and a cabinet in a cramped nook.
HALL = scene(
    thing("floor", (10, 4, 0), (20, 8, 0.01)),
    *(thing("wall", (10, y, 1.3), (20, 0.1, 2.6)) for y in (0, 8)),
    *(thing("wall", (x, 4, 1.3), (0.1, 8, 2.6)) for x in (0, 15, 16, 20)),
    thing("stool", (4, 4, 0.25), (0.3, 0.3, 0.5)),
    thing("lamp", (10, 4, 0.8), (0.3, 0.3, 1.6)),
    thing("bed", (18, 4, 0.3), (2, 1.6, 0.6)),
    *(thing("wall", (x, y, 1.3), size) for x, y, size in _NOOK),
    thing("cabinet", (0.2, 0.2, 0.5), (0.3, 0.3, 1)),
    kind=Kind.SUPPLIED_MASKS,
    name="hall",
)
# A bedroom and a kitchen, with a door between them.
FLAT = scene(
    thing("floor", (4, 2, 0), (8, 4, 0.01)),
    *(thing("wall", (4, y, 1.3), (8, 0.1, 2.6)) for y in (0, 4)),
    *(thing("wall", (x, 2, 1.3), (0.1, 4, 2.6)) for x in (0, 4, 8)),
    thing("door", (4, 2, 1), (0.1, 0.9, 2)),
    thing("bed", (1.2, 1, 0.3), (2, 1.6, 0.6)),
    thing("wardrobe", (1, 3.6, 1), (1.2, 0.6, 2)),
    thing("stove", (7.6, 1, 0.45), (0.6, 0.6, 0.9)),
    thing("refrigerator", (7.6, 3, 0.9), (0.6, 0.6, 1.8)),
    name="flat",
)
