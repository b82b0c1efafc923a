"""A built scene, fused again from some of its key frames. No model runs."""

import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from crossgate.context import Context, Store
from crossgate.context.store import stages_of
from crossgate.perception import stage_files
from crossgate.perception.fusion import fuse
from crossgate.perception.interfaces import UNNAMED
from crossgate.vocabulary.matching import VOCABULARY


def from_subset(store: Path, scene: str, seed: int) -> Context:
    """Odd seeds drop frames at random, as a faster walk would. Even ones drop a stretch of them.

    The seed 0 drops none. Each is kept beside the store.
    """
    built = Store(store).load(scene)
    if not seed:
        return built
    kept = Store(store.with_name("subsets") / str(seed))
    if not kept.is_current(scene, built.provenance, replace=True):
        keys = [view.frame for view in built.trajectory if view.image]
        random = np.random.default_rng([seed, zlib.crc32(scene.encode())])
        count = round(
            len(keys) * random.uniform(0.4 if seed % 2 else 0.75, 0.7 if seed % 2 else 0.95)
        )
        order = random.permutation(keys) if seed % 2 else np.roll(keys, random.integers(len(keys)))
        kept.save(fused_from(store, built, order[:count].tolist()), replace=True)
    return kept.load(scene)


def fused_from(store: Path, built: Context, keys: list[int]) -> Context:
    _, geometry, masks = (store / stage for stage in stages_of(built.provenance.settings))
    fused = fuse(
        lambda: stage_files.read_geometry(geometry),
        stage_files.read_summary(geometry),
        set(keys),
        stage_files.StoredMasks.of(masks, [UNNAMED]),
        names=VOCABULARY,
    )
    poses = {frame: view.T_world_camera for frame, view in fused.views.items()}
    return fused.as_context(
        built.scene,
        built.provenance,
        searched=built.contract.searched,
        warnings=(),
        trajectory=tuple(
            replace(view, T_world_camera=poses.get(view.frame))
            for view in built.trajectory
            if view.frame in keys
        ),
    )
