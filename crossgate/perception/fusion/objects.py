"""From the masks of the key frames to the objects of a scene."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import IO

import numpy as np
from scipy.spatial import KDTree

from crossgate.context import Appearance, Instance, Observation
from crossgate.perception.fusion.candidates import grow_candidates
from crossgate.perception.fusion.coverage import coverage_of
from crossgate.perception.fusion.far_sides import join_far_sides
from crossgate.perception.fusion.halves import with_halves
from crossgate.perception.fusion.instance import make_instance, make_observation
from crossgate.perception.fusion.lift import Detection, lift
from crossgate.perception.fusion.merge import merge_detections, one_a_frame
from crossgate.perception.fusion.motion import find_movers, make_mover
from crossgate.perception.fusion.naming import Namer
from crossgate.perception.fusion.options import OPTIONS, Tolerances
from crossgate.perception.fusion.scoring import with_existence_scores
from crossgate.perception.fusion.wholes import Piece, choose_wholes
from crossgate.perception.interfaces import FrameGeometry, Mask
from crossgate.vocabulary.matching import BACKGROUND

_Groups = list[list[Detection]]
_Masks = Callable[[int], Sequence[Mask]]
_Found = tuple[list[Instance], list[Observation], _Groups]


@dataclass(frozen=True)
class ObjectFinder:
    key_views: Callable[[int], Iterable[FrameGeometry]]
    """Gives every so many of them afresh, in the upright world."""
    cameras: dict[int, FrameGeometry]
    tolerances: Tolerances
    namer: Namer | None
    """For masks that are regions, and have no label."""
    trusted: bool
    """Whether the masks are a user's own."""
    witness_step: int | None
    """Every so many views testify to motion. With None, nothing is taken to move."""

    def find(self, masks_of: _Masks) -> _Found:
        """Also gives the detections of what moves."""
        with tempfile.TemporaryFile() as spool:
            if self.namer:
                return self._among_regions(masks_of, self.namer, spool)
            return self._among_labelled(masks_of, spool)

    def _among_labelled(self, masks_of: _Masks, spool: IO[bytes]) -> _Found:
        tolerances = self.tolerances
        lifted = (lift(v, masks_of(v.index), tolerances, spool) for v in self.key_views(1))
        detections = [detection for frame in lifted for _, detection in frame]
        groups = merge_detections(detections, tolerances.touch, trust_tracks=self.trusted)
        still, movers = self._still_and_moving(groups)
        still = still if self.trusted else join_far_sides(still, tolerances)
        groups, instances, observations = self._made(still, movers)
        if not self.trusted:
            instances = with_existence_scores(instances, groups, self.key_views(1), tolerances)
            instances = [with_halves(one, groups[one.id], tolerances) for one in instances]
        return instances, _of(instances, observations), movers

    def _among_regions(self, masks_of: _Masks, namer: Namer, spool: IO[bytes]) -> _Found:
        coverage = coverage_of(partial(self.key_views, 1), masks_of, self.tolerances, namer)
        wholes = choose_wholes(grow_candidates(coverage), coverage, namer, self.tolerances)
        lifted = self._lifted(wholes, masks_of, spool)
        looks = {g[0]: Appearance(one.embedding, one.objectness) for one, g in lifted.items()}
        still, movers = self._still_and_moving(list(lifted.values()))
        groups, instances, observations = self._made(still, movers)
        named = (namer.instance(one, looks[groups[one.id][0]]) for one in instances)
        things = (one for one in named if one.label not in BACKGROUND)
        instances = [with_halves(one, groups[one.id], self.tolerances) for one in things]
        return instances, _of(instances, observations), movers

    def _lifted(
        self, wholes: Sequence[Piece], masks_of: _Masks, spool: IO[bytes]
    ) -> dict[Piece, list[Detection]]:
        """Each one's regions in 3D, less what the other views took from them."""
        by_frame, groups = defaultdict(list), defaultdict(list)
        for whole in wholes:
            agreed = KDTree(whole.points)
            for outline in whole.outlines:
                by_frame[outline.frame].append((whole, agreed, outline))
        for view in self.key_views(1):
            masks = masks_of(view.index)
            for whole, agreed, outline in by_frame[view.index]:
                for _, one in lift(view, [masks[outline.place]], self.tolerances, spool):
                    gaps = agreed.query(one.points, distance_upper_bound=OPTIONS.vote_reach)[0]
                    if np.isfinite(gaps).sum() >= self.tolerances.min_points:
                        one = replace(one, label=whole.name, looks=outline.looks)
                        groups[whole].append(one.only(np.isfinite(gaps)))
        return groups

    def _still_and_moving(self, groups: _Groups) -> tuple[_Groups, _Groups]:
        witnesses = self.key_views(self.witness_step) if self.witness_step else ()
        moves = find_movers(groups, witnesses, self.tolerances)
        still = [group for group, moved in zip(groups, moves, strict=True) if not moved]
        return still, list(compress(groups, moves))

    def _made(
        self, still: _Groups, movers: _Groups
    ) -> tuple[_Groups, list[Instance], list[Observation]]:
        """The groups by their instances' numbers: the still ones, most often seen first."""
        still = sorted(still, key=lambda group: (-len(group), group[0].frame))
        tolerances, instances, observations = self.tolerances, [], []
        for number, group in enumerate(still):
            instances.append(make_instance(number, group, tolerances, trusted=self.trusted))
            sightings = one_a_frame(group) if self.namer else group
            observations += [make_observation(number, seen) for seen in sightings]
        for item in enumerate(movers, start=len(still)):
            mover, places = make_mover(*item, self.cameras, tolerances, trusted=self.trusted)
            instances.append(mover)
            observations += places
        return still + movers, instances, observations


def _of(instances: Iterable[Instance], observations: Iterable[Observation]) -> list[Observation]:
    kept = {instance.id for instance in instances}
    return [seen for seen in observations if seen.instance in kept]
