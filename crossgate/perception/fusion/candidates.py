"""Candidate objects by view consensus, after MaskClustering (Yan et al., 2024).

A region grows by turns. Each frame offers the region that best matches the points so far, and then
those regions vote on the points. A part, its whole and a wall all become candidates.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from crossgate.perception.fusion.coverage import LEAST_POINTS, Coverage, Indices
from crossgate.perception.fusion.options import OPTIONS

_MOST_TURNS = 6


class Candidate(NamedTuple):
    points: Indices
    outlines: Indices
    detection_rate: float
    """The share of the frames that should have outlined it, and did."""


def grow_candidates(coverage: Coverage) -> Iterator[Candidate]:
    """From each region that no earlier candidate took in, the large and sure ones first."""
    grower = _Grower(coverage)
    is_used = np.zeros(len(coverage.outlines), bool)
    scores = [one.score for one in coverage.outlines]
    for seed in np.argsort(-np.sqrt(np.diff(coverage.covers.indptr)) * scores, kind="stable"):
        if not is_used[seed]:
            candidate = grower.grown(seed)
            is_used[candidate.outlines] = True
            yield candidate


class _Grower:
    def __init__(self, coverage: Coverage) -> None:
        self._sees, self._covers, self._view_of = coverage.sees, coverage.covers, coverage.view_of
        self._seen_by, self._covered_by = coverage.sees.T.tocsr(), coverage.covers.T.tocsr()

    def grown(self, seed: int) -> Candidate:
        outlines = np.array([seed])
        points = self._covers[outlines].indices
        for _ in range(_MOST_TURNS):
            matches = self._matches(points, outlines)
            agreed = self._agreed(matches)
            if len(agreed) < LEAST_POINTS or np.array_equal(matches, outlines):
                break
            points, outlines = agreed, matches
        duties = np.minimum(1, self._seen_of(points) / len(points) / OPTIONS.visible_share)
        duties[self._view_of[outlines]] = 1
        return Candidate(points, outlines, len(outlines) / duties.sum())

    def _seen_of(self, points: Indices) -> Indices:
        """How many of them each view sees."""
        return np.bincount(self._seen_by[points].indices, minlength=self._sees.shape[0])

    def _matches(self, points: Indices, outlines: Indices) -> Indices:
        """At most one a frame. What the earlier frames never saw does not count against it."""
        shared = np.bincount(self._covered_by[points].indices, minlength=len(self._view_of))
        seen = self._seen_of(points)[self._view_of]
        has_a_say = seen >= max(OPTIONS.least_seen * len(points), 2)
        near = np.flatnonzero(has_a_say & (shared > OPTIONS.match_iou * seen))
        is_known = np.zeros(self._sees.shape[1], np.float32)
        is_known[self._sees[self._view_of[outlines]].indices] = 1
        ious = shared[near] / (seen[near] + self._covers[near] @ is_known - shared[near])
        best_first = near[np.argsort(-ious, kind="stable")[: np.sum(ious > OPTIONS.match_iou)]]
        return best_first[np.unique(self._view_of[best_first], return_index=True)[1]]

    def _agreed(self, outlines: Indices) -> Indices:
        points, votes = np.unique(self._covers[outlines].indices, return_counts=True)
        is_voter = np.zeros(self._sees.shape[0], np.float32)
        is_voter[self._view_of[outlines]] = 1
        return np.asarray(points[votes > OPTIONS.majority * (self._seen_by[points] @ is_voter)])
