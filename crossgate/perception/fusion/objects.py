"""From the masks of the key frames to the objects of a scene."""

import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress

from crossgate.context import Instance, Observation
from crossgate.perception.fusion.components import join_components
from crossgate.perception.fusion.consensus import without_outvoted
from crossgate.perception.fusion.far_sides import join_far_sides
from crossgate.perception.fusion.halves import with_halves
from crossgate.perception.fusion.instance import make_instance, make_observation
from crossgate.perception.fusion.lift import DENSE, Detection, Tolerances, lift
from crossgate.perception.fusion.merge import merge_detections, merge_regions, one_a_frame
from crossgate.perception.fusion.motion import find_movers, make_mover
from crossgate.perception.fusion.naming import Namer
from crossgate.perception.fusion.scoring import with_existence_scores
from crossgate.perception.interfaces import FrameGeometry, Mask
from crossgate.vocabulary.matching import BACKGROUND

_Groups = list[list[Detection]]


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

    def find(
        self, masks_of: Callable[[int], Sequence[Mask]]
    ) -> tuple[list[Instance], list[Observation], _Groups]:
        """Also gives the detections of what moves."""
        namer, tolerances = self.namer, self.tolerances
        with tempfile.TemporaryFile() as spool:
            detections = []
            for view in self.key_views(1):
                lifted = lift(view, masks_of(view.index), tolerances, spool)
                detections += namer.detections(lifted) if namer else [one for _, one in lifted]
            still, movers = self._grouped(detections)
            instances = [
                make_instance(*item, tolerances, trusted=self.trusted) for item in enumerate(still)
            ]
            observations = [
                make_observation(number, seen)
                for number, group in enumerate(still)
                for seen in self._sightings(group)
            ]
            for item in enumerate(movers, start=len(still)):
                mover, places = make_mover(*item, self.cameras, tolerances, trusted=self.trusted)
                instances.append(mover)
                observations += places
            if not self.trusted:
                instances = self._judged(instances, still + movers)
        kept = {instance.id for instance in instances}
        return instances, [seen for seen in observations if seen.instance in kept], movers

    def _grouped(self, detections: Sequence[Detection]) -> tuple[_Groups, _Groups]:
        """Of the still objects, most often seen first, and of those that move."""
        tolerances = self.tolerances
        groups = (
            merge_regions(detections, tolerances.touch)
            if self.namer
            else merge_detections(detections, tolerances.touch, trust_tracks=self.trusted)
        )
        witnesses = self.key_views(self.witness_step) if self.witness_step else ()
        moves = find_movers(groups, witnesses, tolerances)
        still = [group for group, moved in zip(groups, moves, strict=True) if not moved]
        if self.namer:
            is_dense = tolerances is DENSE
            still = without_outvoted(still, self.key_views(1), tolerances, dense=is_dense)
            still = join_components(still, self.namer, tolerances)
        elif not self.trusted:
            still = join_far_sides(still, tolerances)
        still.sort(key=lambda group: (-len(group), group[0].frame))
        return still, list(compress(groups, moves))

    def _sightings(self, group: list[Detection]) -> list[Detection]:
        return one_a_frame(group) if self.namer else group

    def _judged(self, instances: list[Instance], groups: _Groups) -> list[Instance]:
        """With their scores, names and halves, and without ghosts and background."""
        support = list(map(self._sightings, groups))
        instances = with_existence_scores(instances, support, self.key_views(1), self.tolerances)
        if self.namer:
            named = (self.namer.instance(one, groups[one.id]) for one in instances)
            instances = [one for one in named if one.label not in BACKGROUND]
        return [with_halves(one, groups[one.id], self.tolerances) for one in instances]
