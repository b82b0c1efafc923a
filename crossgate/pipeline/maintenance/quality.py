"""How good each stored scene is, so that the worst can be looked at first."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from crossgate._errors import CrossgateError, NewerFormatError
from crossgate.answering.advice import how_to_film_again
from crossgate.context import LIKELY, Basis, Context, Store
from crossgate.context.store import stages_of
from crossgate.correcting import corrected
from crossgate.gating import contradiction_in, warnings_of
from crossgate.gating.doubts import missed_share
from crossgate.pipeline.batch.scenes import load_stored
from crossgate.pipeline.build.manifest import BuildManifest
from crossgate.pipeline.maintenance.upkeep import size_of

# What is left of a scene's worth with no metres, with no floor, and with its shapes distorted.
_NO_SCALE, _NO_FLOOR, _BROKEN = 0.5, 0.8, 0.25


@dataclass(frozen=True)
class SceneQuality:
    """One row of `store list`. docs/context.md describes each field."""

    scene: str
    kind: str
    """That of its context, or else "damaged" or "newer format"."""
    quality: float = 0.0
    """From 0 to 1. It ranks scenes, and is no probability."""
    objects: int | None = None
    doubtful: float | None = None
    """The share of its objects that are likelier false or misnamed than not."""
    placed: float | None = None
    """The share of its frames that have a pose."""
    scale: str | None = None
    """How that is known: sensor, model, prior, user or unknown."""
    scale_error: float | None = None
    consistency: float | None = None
    """How often a likely object was found again in a key frame that faces it."""
    warnings: tuple[str, ...] = ()
    film_again: str | None = None
    """How, if no correction would do."""
    size: int = 0
    """In bytes, with its stages, which another scene may share."""
    input: str = ""


def quality_of(scene: str, store: Store) -> SceneQuality:
    own = store.manifest_path(scene).parent
    try:
        context = corrected(load_stored(scene, store), store)
    except CrossgateError as error:
        kind = "newer format" if isinstance(error, NewerFormatError) else "damaged"
        return SceneQuality(scene, kind, warnings=(str(error),), size=size_of([own]))
    made, manifest = context.provenance, BuildManifest.of(store, scene)
    stages = [store.root / stage for stage in stages_of(made.settings)]
    source = manifest.path if manifest else made.input_path
    return replace(_judged(context), size=size_of([own, *stages]), input=source)


def worst_first(rows: Iterable[SceneQuality]) -> list[SceneQuality]:
    return sorted(rows, key=lambda row: (row.quality, row.scene))


def _judged(context: Context) -> SceneQuality:
    contract, poses = context.contract, [view.T_world_camera for view in context.trajectory]
    placed = _share([pose is not None for pose in poses])
    doubtful = _share([one.score < LIKELY for one in context.instances])
    seen = [one for one in context.instances if one.score >= LIKELY and one.views]
    consistency = round(1 - missed_share(context, seen), 3) if seen and placed else None
    factors = (
        contract.up.basis is not Basis.UNKNOWN and not contradiction_in(context),
        _BROKEN if contract.is_broken else 1,
        1 if placed is None else placed,
        _NO_SCALE if contract.scale.error is None else max(_NO_SCALE, 1 - contract.scale.error),
        1 if contract.floor_found or not poses else _NO_FLOOR,
        1 if consistency is None else (1 + consistency) / 2,
        1 - (1 if doubtful is None else doubtful) / 2,
    )
    return SceneQuality(
        context.scene,
        contract.kind.value,
        round(math.prod(factors), 3),
        len(context.instances),
        doubtful,
        placed,
        contract.scale.basis.value,
        contract.scale.error,
        consistency,
        warnings_of(context),
        how_to_film_again(context),
    )


def _share(flags: list[bool]) -> float | None:
    return round(sum(flags) / len(flags), 3) if flags else None
