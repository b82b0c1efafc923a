"""Deciding which sightings are of one object."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.spatial import KDTree

from crossgate.perception.fusion.lift import Sighting

# Each pass accepts less overlap, so that sure merges shape the groups before doubtful ones.
_OVERLAPS = (0.8, 0.6, 0.4, 0.25)
_CROSS_LABEL_OVERLAP = 0.5

Group = list[Sighting]


def vote(group: Sequence[Sighting]) -> tuple[str, float]:
    """The label that the sightings favour, and its share of their scores."""
    votes: dict[str, float] = defaultdict(float)
    for sighting in group:
        votes[sighting.label] += sighting.score
    label = max(votes, key=lambda name: votes[name])
    return label, votes[label] / (sum(votes.values()) or 1)


def merge_sightings(sightings: Sequence[Sighting], touch: float) -> list[Group]:
    """Group sightings that share a track or much of their surface."""
    if not sightings:
        return []
    points = np.concatenate([sighting.points for sighting in sightings])
    cells, cell_of = np.unique(np.floor(points / touch), axis=0, return_inverse=True)
    owner = np.repeat(np.arange(len(sightings)), [len(s.points) for s in sightings])
    covers = _incidence(owner, cell_of, (len(sightings), len(cells)))
    tree = KDTree(cells)
    pairs = tree.sparse_distance_matrix(tree, 1.0, output_type="ndarray")
    neighbours = _incidence(pairs["i"], pairs["j"], (len(cells), len(cells)))

    by_track: dict[tuple[str, int], list[int]] = defaultdict(list)
    for number, sighting in enumerate(sightings):
        key = ("alone", number) if sighting.track is None else ("track", sighting.track)
        by_track[key].append(number)
    groups = list(by_track.values())
    for least in _OVERLAPS:
        before = None
        while before != len(groups):
            before = len(groups)
            groups = _merge_once(groups, sightings, _overlaps(groups, covers, neighbours), least)
    return [[sightings[number] for number in sorted(group)] for group in groups]


def _incidence(rows: ArrayLike, columns: ArrayLike, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(np.size(rows)), (rows, columns)), shape=shape).sign()


def _overlaps(
    groups: list[list[int]], covers: sparse.csr_array, neighbours: sparse.csr_array
) -> dict[tuple[int, int], float]:
    """For each two groups that touch, the share of the first's surface that lies on the second."""
    rows = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    members = _incidence(rows, np.concatenate(groups), (len(groups), covers.shape[0]))
    surface = (members @ covers).sign()
    shared = (surface @ (surface @ neighbours).sign().T).tocoo()
    shares = shared.data / surface.sum(axis=1)[shared.row]
    return dict(
        zip(zip(shared.row.tolist(), shared.col.tolist(), strict=True), shares, strict=True)
    )


def _merge_once(
    groups: list[list[int]],
    sightings: Sequence[Sighting],
    overlaps: dict[tuple[int, int], float],
    least: float,
) -> list[list[int]]:
    labels = [vote([sightings[number] for number in group])[0] for group in groups]
    frames = [{sightings[number].frame for number in group} for group in groups]
    candidates = []
    for (a, b), share in overlaps.items():
        low, high = sorted((share, overlaps[b, a]))
        # One label may cover a part and its whole. Two labels must cover the same surface,
        # or a book would join the table that it lies on.
        agrees = labels[a] == labels[b] or low >= _CROSS_LABEL_OVERLAP
        if a < b and high >= least and agrees:
            candidates.append((low + high, a, b))

    merged, used = [], set()
    for _, a, b in sorted(candidates, reverse=True):
        if a not in used and b not in used and not _seen_apart(frames[a], frames[b]):
            merged.append(groups[a] + groups[b])
            used |= {a, b}
    return merged + [group for number, group in enumerate(groups) if number not in used]


def _seen_apart(a: set[int], b: set[int]) -> bool:
    """Two masks in one frame are two objects, however closely they stand."""
    return bool(a & b)
