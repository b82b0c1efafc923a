"""A box scene as perception would have seen it: rendered, spoiled, and put through real fusion."""

import json
import zlib
from dataclasses import asdict, dataclass
from typing import NamedTuple

import numpy as np

from crossgate._errors import CrossgateError
from crossgate._files import key_of
from crossgate.context import FORMAT_VERSION, Basis, Context, Knowledge, Provenance, Viewpoint
from crossgate.perception.fusion import FUSION_VERSION, fuse
from crossgate.perception.interfaces import GeometrySummary
from crossgate.simulation.detector import detect
from crossgate.simulation.faults import Faults
from crossgate.simulation.render import trace
from crossgate.simulation.sensing import sense
from crossgate.simulation.staging import room_around, tour

_FRAMES, _WIDTH = 48, 128


class _Stack(NamedTuple):
    geometry: GeometrySummary
    tracked: bool


# Each declares the error of scale that the real one does, whatever the faults make of it.
_STACKS = {
    "paper": _Stack(
        GeometrySummary(Knowledge(Basis.MODEL, 0.1, "from a simulated metric model"), True), True
    ),
    "rgbd": _Stack(
        GeometrySummary(Knowledge(Basis.SENSOR, 0.01, "from a simulated sensor"), True), False
    ),
    "video": _Stack(GeometrySummary(None, dense=False), False),
}


@dataclass(frozen=True)
class Filming:
    faults: Faults
    like: str = "paper"
    seed: int = 0

    def __post_init__(self) -> None:
        if self.like not in _STACKS:
            raise CrossgateError(f"--like must be one of {', '.join(_STACKS)}, not {self.like!r}.")
        if self.seed < 0:
            raise CrossgateError(f"--seed must not be negative, and is {self.seed}.")

    def provenance(self, truth: Context) -> Provenance:
        source = truth.provenance
        return Provenance(
            key=key_of(FORMAT_VERSION, FUSION_VERSION, source.key, asdict(self)),
            # Not the truth's own path and digest, or a store would let this take its place.
            input_path=f"a simulation of {source.input_path}",
            input_digest=key_of("simulation", source.input_digest),
            settings={"simulation": json.dumps(asdict(self))},
        )

    def film(self, truth: Context) -> Context:
        stack, room = _STACKS[self.like], room_around(truth)
        # Apart, so that changing one fault leaves the walk and the other stage's luck as they were.
        seeds = np.random.default_rng([self.seed, zlib.crc32(truth.scene.encode())])
        walking, sensing, detecting = seeds.spawn(3)
        poses = tour(room, _FRAMES, walking)
        frames = [trace(room, pose, _WIDTH) for pose in poses]
        views = list(sense(frames, poses, self.faults, sensing, sparse=not stack.geometry.dense))
        masks = detect(room, frames, self.faults, detecting, tracked=stack.tracked)
        fused = fuse(views.copy, stack.geometry, range(_FRAMES), masks.__getitem__)
        return fused.as_context(
            truth.scene,
            self.provenance(truth),
            searched=truth.contract.searched,
            warnings=("This context is simulated.",),
            trajectory=tuple(
                Viewpoint(index, None, None, view.T_world_camera, view.intrinsics)
                for index, view in fused.views.items()
            ),
        )
