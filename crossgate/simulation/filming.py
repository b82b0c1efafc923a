"""A box scene as perception would have seen it: rendered, spoiled, and put through real fusion."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import NamedTuple

import numpy as np

from crossgate._errors import CrossgateError
from crossgate._files import key_of
from crossgate.context import FORMAT_VERSION, Basis, Context, Estimate, Provenance, Viewpoint
from crossgate.perception.fusion import fuse, fusion_version
from crossgate.perception.geometry.colmap import NO_METRES
from crossgate.perception.interfaces import GeometrySummary
from crossgate.simulation.detector import detect
from crossgate.simulation.faults import Faults, faults_at
from crossgate.simulation.render import trace
from crossgate.simulation.room import Room
from crossgate.simulation.sensing import sense
from crossgate.simulation.staging import room_around, tour

_FRAMES, _WIDTH = 48, 128
_NOTICED_WARP = 1.6
_DISTORTED = GeometrySummary(NO_METRES, dense=False, distorted=True)


class _Stack(NamedTuple):
    geometry: GeometrySummary
    tracked: bool


# Each declares the error of scale that the real one does, whatever the faults make of it.
_STACKS = {
    "paper": _Stack(
        GeometrySummary(Estimate(Basis.MODEL, 0.1, "from a simulated metric model"), True), True
    ),
    "rgbd": _Stack(
        GeometrySummary(Estimate(Basis.SENSOR, 0.01, "from a simulated sensor"), True), False
    ),
    "video": _Stack(GeometrySummary(None, dense=False), False),
}


@dataclass(frozen=True)
class Filming:
    faults: Faults
    like: str = "paper"
    seed: int = 0

    @classmethod
    def asked(cls, severity: float, rates: Mapping[str, float], like: str, seed: int) -> "Filming":
        """At severity 1, scale is off by as much as the stack declares."""
        if like not in _STACKS:
            raise CrossgateError(f"--like must be one of {', '.join(_STACKS)}, not {like!r}.")
        if seed < 0:
            raise CrossgateError(f"--seed must not be negative, and is {seed}.")
        scale = _STACKS[like].geometry.scale
        usual = Faults(scale_bias=(scale.error or 0) if scale else 0)
        return cls(faults_at(severity, rates, usual), like, seed)

    def provenance(self, truth: Context) -> Provenance:
        source = truth.provenance
        return Provenance(
            key=key_of(FORMAT_VERSION, fusion_version(), source.key, asdict(self)),
            # Not the truth's own path and digest, or a store would let this take its place.
            input_path=f"a simulation of {source.input_path}",
            input_digest=key_of("simulation", source.input_digest),
            settings={"simulation": json.dumps(asdict(self))},
        )

    def film(self, truth: Context) -> Context:
        searched = truth.contract.searched
        return self.film_room(room_around(truth), truth.scene, self.provenance(truth), searched)

    def film_room(
        self, room: Room, scene: str, made: Provenance, searched: tuple[str, ...]
    ) -> Context:
        stack = _STACKS[self.like]
        # Apart, so that changing one fault leaves the walk and the other stage's luck as they were.
        seeds = np.random.default_rng([self.seed, zlib.crc32(scene.encode())])
        walking, sensing, detecting = seeds.spawn(3)
        poses = tour(room, _FRAMES, walking)
        frames = [trace(room, pose, _WIDTH) for pose in poses]
        views, warp = sense(frames, poses, self.faults, sensing, sparse=not stack.geometry.dense)
        masks = detect(room, frames, self.faults, detecting, tracked=stack.tracked)
        # No COLMAP runs here, so this stands in for its checks.
        geometry = _DISTORTED if warp > _NOTICED_WARP else stack.geometry
        fused = fuse(views.copy, geometry, range(_FRAMES), masks.__getitem__)
        return fused.as_context(
            scene,
            made,
            searched=searched,
            warnings=("This context is simulated.",),
            trajectory=tuple(
                Viewpoint(index, None, None, view.T_world_camera, view.intrinsics)
                for index, view in fused.views.items()
            ),
        )
