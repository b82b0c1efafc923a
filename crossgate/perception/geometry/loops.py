"""Loop closure as DA3-Streaming has it: find revisits, and align each by a chunk of both visits."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from crossgate._models import inference, pretrained
from crossgate.operators import Points
from crossgate.perception.camera import depth_at, unproject
from crossgate.perception.geometry.joining import Chunk, join
from crossgate.perception.geometry.pose_graph import Edge
from crossgate.perception.geometry.similarity import Similarity
from crossgate.perception.interfaces import Frame, FrameGeometry

DINOV2 = ("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056")
LEAST_LIKENESS = 0.7

Describe = Callable[[Frame], Points]

_SIDE = 224
_MAX_RESIDUAL = 0.05
# One visit must see this share of the other's points, at their depth to within the second share.
_LEAST_SHARED, _SAME_DEPTH = 0.15, 0.1
# The most drift that one join is taken to add, as a share of the depth.
_DRIFT_A_JOIN = 0.15


def describe(frame: Frame) -> Points:
    """A unit vector that is alike for two views of one place."""
    processor, model = pretrained(DINOV2, "AutoImageProcessor"), pretrained(DINOV2, "AutoModel")
    whole = {"size": {"height": _SIDE, "width": _SIDE}, "do_center_crop": False}
    pixels = processor(frame.image.copy(), return_tensors="pt", **whole).pixel_values
    with inference("DINOv2"):
        look = model(pixels.to(model.device)).pooler_output[0].float().cpu().numpy()
    return np.asarray(look / np.linalg.norm(look))


class Revisit(NamedTuple):
    earlier: int
    later: int
    """Chunks."""
    first: int
    second: int
    """The frames of each that are most alike, by their places in the sample."""


def find_revisits(looks: Points, chunks: Sequence[range]) -> Iterator[Revisit]:
    """The likeliest first. A chunk is in at most one as the later, so few are run for nothing."""
    likeness, found = looks @ looks.T, []
    for (a, earlier), (b, later) in product(enumerate(chunks), repeat=2):
        # Nearer than this, the joins between them say as much.
        if later.start - earlier.stop >= len(earlier) // 2:
            block = likeness[earlier.start : earlier.stop, later.start : later.stop]
            first, second = divmod(int(block.argmax()), len(later))
            found.append((float(block.max()), Revisit(a, b, earlier[first], later[second])))
    taken: list[Revisit] = []
    for alike, one in sorted(found, reverse=True):
        if alike >= LEAST_LIKENESS and not any(
            one.later == other.later or one.second == other.second for other in taken
        ):
            taken.append(one)
            yield one


def close_loop(
    revisit: Revisit, both: Chunk, earlier: Chunk, later: Chunk, to_world: Sequence[Similarity]
) -> Edge | None:
    """None if the two visits prove to be of different places, however alike they look."""
    first, second = join(both, earlier), join(both, later)
    if not (first and second) or max(first.residual, second.residual) > _MAX_RESIDUAL:
        return None
    before = {view.index for view in earlier.views}
    visits = [[v for v in both.views if (v.index in before) is side] for side in (True, False)]
    if max(_shared(*pair) for pair in product(*visits)) < _LEAST_SHARED:
        return None
    points = first.change.apply(first.witnesses), second.change.apply(first.witnesses)
    # It rests on two fits, so it is trusted less than a join.
    edge = Edge(revisit.earlier, revisit.later, *points, first.depth, weight=0.5**0.5)
    # A model lays two rooms that look the same over one another. Only the path tells them apart.
    drift = np.median(np.linalg.norm(edge.misfit(to_world), axis=1))
    return edge if drift <= _DRIFT_A_JOIN * np.sqrt(revisit.later - revisit.earlier) else None


def _shared(view: FrameGeometry, other: FrameGeometry) -> float:
    assert view.depth is not None
    grid = np.zeros(view.depth.shape, bool)
    grid[::8, ::8] = True
    _, expected, seen = depth_at(other, unproject(view, grid & (view.depth > 0)))
    return float((np.abs(seen - expected) < _SAME_DEPTH * expected).sum() / max(len(seen), 1))
