"""Choosing the whole objects among candidates, and joining the pieces that remain."""

import heapq
import math
from collections.abc import Iterable, Sequence
from itertools import count

import numpy as np
from scipy.spatial import KDTree

from crossgate.operators import Cloud, clean_geometry, oriented_extent
from crossgate.perception.fusion.candidates import Candidate
from crossgate.perception.fusion.coverage import Coverage, incidence
from crossgate.perception.fusion.naming import Namer, mean_embedding
from crossgate.perception.fusion.options import OPTIONS, Tolerances
from crossgate.vocabulary.matching import BACKGROUND, Shapes, family_of, usual_length
from crossgate.vocabulary.name_vectors import vector_of

_SAMPLE = 1500


class Piece:
    """A candidate with its shape and its name."""

    def __init__(self, candidate: Candidate, coverage: Coverage, namer: Namer, gap: float) -> None:
        self.candidate = candidate
        self.outlines = [coverage.outlines[number] for number in candidate.outlines]
        self.points = clean_geometry(Cloud(coverage.points[candidate.points]), gap).xyz
        self.sample = self.points[:: 1 + len(self.points) // _SAMPLE]
        self.box = oriented_extent(Cloud(self.sample))
        self.length = float(self.box.size.max())
        self.embedding = mean_embedding(one.looks for one in self.outlines)
        shape = Shapes([self.length], [self.box.center[2]])
        self.name, self.families = namer.family_chances(self.embedding, shape)
        self.views = len({one.frame for one in self.outlines})
        self._scores = np.array([one.score for one in self.outlines])
        self._scale_error = namer.scale_error
        support = 1 - (1 - OPTIONS.region_support * self._scores.mean()) ** self.views
        self.objectness = support * min(1, candidate.detection_rate / OPTIONS.usual_detection_rate)
        self.chance = self.objectness * self.families.max()

    def excess(self, length: float) -> float:
        """How much longer than usual a thing of its name would be, in standard deviations."""
        metres, spread = usual_length(self.name)
        if self._scale_error is None or math.isnan(metres):
            return 0
        return math.log(max(length, 1e-3) / metres) / spread

    def rank(self) -> float:
        """The log-odds that it is a whole object, but for a constant."""
        _, spread = usual_length(self.name)
        shortfall = -min(0, self.excess(self.length))
        shortfall /= math.hypot(1, (self._scale_error or 0) / spread) if shortfall else 1
        return float(
            OPTIONS.rank_cosine * self.embedding @ np.asarray(vector_of(self.name))
            + OPTIONS.rank_detection_rate * self.candidate.detection_rate
            + OPTIONS.rank_detected_box * np.mean(self._scores == 1)
            + OPTIONS.rank_name * math.log(self.families.max())
            + OPTIONS.rank_points * math.log(len(self.candidate.points))
            + self._scores.mean()
            - shortfall
        )


def choose_wholes(
    candidates: Iterable[Candidate], coverage: Coverage, namer: Namer, tolerances: Tolerances
) -> list[Piece]:
    pieces = (Piece(one, coverage, namer, tolerances.gap) for one in candidates)
    # Two that are too weak alone may yet be joined.
    hopeful = [
        p for p in pieces if p.name not in BACKGROUND and 2 * p.chance > OPTIONS.least_chance
    ]
    distinct = _without_parts(sorted(hopeful, key=Piece.rank, reverse=True), len(coverage.points))
    joined = _joined(distinct, coverage, namer, tolerances)
    return [one for one in joined if one.chance > OPTIONS.least_chance]


def _without_parts(pieces: Sequence[Piece], point_count: int) -> list[Piece]:
    """Non-maximum suppression of the best first. A pillow on a bed may stay, but no second bed."""
    holds = incidence([one.candidate.points for one in pieces], point_count).astype(np.float32)
    shared, sizes = holds @ holds.T, np.diff(holds.indptr)
    is_kept = np.zeros(len(pieces), bool)
    for number, piece in enumerate(pieces):
        row = shared[[number]]
        others, common = row.indices[is_kept[row.indices]], row.data[is_kept[row.indices]]
        within, of_them = common / sizes[number], common / sizes[others]
        is_alike = np.array([_are_alike(piece, pieces[other]) for other in others], bool)
        repeats = np.any((within > 1 / 2) & (of_them > OPTIONS.telling_overlap))
        is_a_part = within[is_alike | (piece.chance < OPTIONS.sure_part)].sum() > OPTIONS.part_share
        is_a_heap = within[of_them > 1 / 2].sum() > OPTIONS.part_share
        is_kept[number] = not (repeats or is_a_part or is_a_heap)
    return [piece for piece, kept in zip(pieces, is_kept, strict=True) if kept]


def _are_alike(a: Piece, b: Piece) -> bool:
    are_confused = bool(a.families @ b.families > OPTIONS.confusion)
    return are_confused or family_of(a.name) == family_of(b.name)


def _joined(
    pieces: Iterable[Piece], coverage: Coverage, namer: Namer, tolerances: Tolerances
) -> list[Piece]:
    """Greedy agglomeration of touching pieces of one name, while that gives a likelier size.

    So a seat joins a back, and two whole chairs side by side stay two.
    """
    alive: dict[int, Piece] = {}
    numbers, joins = count(), list[tuple[float, int, int]]()

    def add(piece: Piece) -> None:
        new = next(numbers)
        for old, other in alive.items():
            if (gain := _gain(piece, other, tolerances)) > 0:
                heapq.heappush(joins, (-gain, old, new))
        alive[new] = piece

    for piece in pieces:
        add(piece)
    while joins:
        _, first, second = heapq.heappop(joins)
        if first in alive and second in alive:
            points, outlines, rates = zip(
                *(alive.pop(n).candidate for n in (first, second)), strict=True
            )
            both = Candidate(np.union1d(*points), np.union1d(*outlines), max(rates))
            add(Piece(both, coverage, namer, tolerances.gap))
    return list(alive.values())


def _gain(a: Piece, b: Piece, tolerances: Tolerances) -> float:
    """In log-odds."""
    reach = tolerances.gap + tolerances.surface_error
    is_near = math.dist(a.box.center, b.box.center) < a.box.radius + b.box.radius + reach
    if not (is_near and family_of(a.name) == family_of(b.name)):
        return 0
    small, large = sorted((a, b), key=lambda piece: piece.length)
    is_inside = np.abs(large.box.to_local(small.sample)) < large.box.size / 2 + tolerances.touch
    if is_inside.all(axis=1).mean() > OPTIONS.part_share:
        return math.inf
    if np.isinf(KDTree(large.sample).query(small.sample, distance_upper_bound=reach)[0].min()):
        return 0
    whole = oriented_extent(Cloud(np.vstack([a.sample, b.sample]))).size.max()
    fragment = min(small.excess(small.length) ** 2 / 2, OPTIONS.fragment_gain)
    return fragment + (large.excess(large.length) ** 2 - large.excess(whole) ** 2) / 2
