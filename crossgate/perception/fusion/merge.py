"""Data association: greedy agglomerative clustering of detections, by their shared surface."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.spatial import KDTree

from crossgate.perception.fusion.lift import Detection
from crossgate.perception.fusion.options import OPTIONS

_Numbers = list[int]


def vote(group: Sequence[Detection]) -> tuple[str, float]:
    """The label that the detections favour, and its share of their scores."""
    votes: dict[str, float] = defaultdict(float)
    for detection in group:
        votes[detection.label] += detection.score
    label = max(votes, key=lambda name: votes[name])
    return label, votes[label] / (sum(votes.values()) or 1)


def one_a_frame(group: Iterable[Detection]) -> list[Detection]:
    """The largest detection of each frame, in the order of the frames."""
    by_size = sorted(group, key=lambda detection: (detection.frame, detection.size))
    return list({detection.frame: detection for detection in by_size}.values())


def merge_detections(
    detections: Sequence[Detection], touch: float, *, trust_tracks: bool = False
) -> list[list[Detection]]:
    """Group detections that share a track or, unless tracks are the last word, much surface."""
    by_track: dict[tuple[str | None, int], _Numbers] = defaultdict(list)
    for number, detection in enumerate(detections):
        key = (None, number) if detection.track is None else (detection.label, detection.track)
        by_track[key].append(number)
    groups = list(by_track.values())
    groups = groups if trust_tracks else _merged(detections, groups, touch)
    return [[detections[number] for number in sorted(group)] for group in groups]


def _merged(
    detections: Sequence[Detection], groups: list[_Numbers], touch: float
) -> list[_Numbers]:
    for widening, overlaps in OPTIONS.merge_passes if groups else ():
        surfaces = _Surfaces(detections, widening * touch)
        for least in overlaps:
            before = None
            while before != len(groups):
                before = len(groups)
                groups = _merge_once(groups, detections, surfaces, least, loose=widening > 1)
    return groups


class _Surfaces:
    """Which cells of a grid each detection covers."""

    def __init__(self, detections: Sequence[Detection], cell: float) -> None:
        cells: dict[tuple[float, ...], int] = {}
        covered = []
        for detection in detections:
            own = dict.fromkeys(map(tuple, np.floor(detection.points / cell).tolist()))
            covered.append(np.array([cells.setdefault(key, len(cells)) for key in own], np.int32))
        owner = np.repeat(np.arange(len(covered), dtype=np.int32), list(map(len, covered)))
        self._covers = _incidence(owner, np.concatenate(covered), (len(covered), len(cells)))
        tree = KDTree(list(cells))
        pairs = tree.sparse_distance_matrix(tree, 1.0, output_type="ndarray")
        self._neighbours = _incidence(pairs["i"], pairs["j"], (len(cells), len(cells)))

    def overlaps(self, groups: Sequence[_Numbers]) -> dict[tuple[int, int], float]:
        """For each two groups that touch, the share of the first's surface on the second."""
        rows = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        members = _incidence(rows, np.concatenate(groups), (len(groups), self._covers.shape[0]))
        surface = (members @ self._covers).sign()
        shared = (surface @ (surface @ self._neighbours).sign().T).tocoo()
        shares = shared.data / surface.sum(axis=1)[shared.row]
        pairs = zip(shared.row.tolist(), shared.col.tolist(), strict=True)
        return dict(zip(pairs, shares, strict=True))


def _incidence(rows: ArrayLike, columns: ArrayLike, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array(
        (np.ones(np.size(rows), np.float32), (rows, columns)), shape=shape
    ).sign()


def _merge_once(
    groups: list[_Numbers],
    detections: Sequence[Detection],
    surfaces: _Surfaces,
    least: float,
    *,
    loose: bool,
) -> list[_Numbers]:
    labels = [vote([detections[number] for number in group])[0] for group in groups]
    frames = [{detections[number].frame for number in group} for group in groups]
    overlaps = surfaces.overlaps(groups)
    candidates = []
    for (a, b), share in overlaps.items():
        low, high = sorted((share, overlaps[b, a]))
        # One label may cover a part and its whole. Two labels must cover the same surface,
        # or a book would join the table that it lies on.
        agrees = labels[a] == labels[b] or (low >= OPTIONS.cross_label_overlap and not loose)
        if a < b and high >= least and agrees:
            candidates.append((low + high, a, b))

    merged, used = [], set()
    for _, a, b in sorted(candidates, reverse=True):
        if a in used or b in used:
            continue
        # Two masks in one frame are two objects. But something in front can cut an object in
        # two, so where more frames saw them as one, the lesser mask is dropped.
        if apart := frames[a] & frames[b]:
            if loose or labels[a] != labels[b]:
                continue
            spanning = _spanning(groups[a], groups[b], surfaces)
            if len({detections[number].frame for number in spanning} - apart) <= len(apart):
                continue
        both = {detections[number]: number for number in groups[a] + groups[b]}
        merged.append([both[detection] for detection in one_a_frame(both)])
        used |= {a, b}
    return merged + [group for number, group in enumerate(groups) if number not in used]


def _spanning(a: _Numbers, b: _Numbers, surfaces: _Surfaces) -> _Numbers:
    """The detections of either group that lie, in good part, on the other."""
    spanning = []
    for own, other in ((a, b), (b, a)):
        overlaps = surfaces.overlaps([other, *([number] for number in own)])
        spanning += [
            number
            for place, number in enumerate(own, start=1)
            if max(overlaps.get((place, 0), 0), overlaps.get((0, place), 0))
            >= OPTIONS.telling_overlap
        ]
    return spanning
