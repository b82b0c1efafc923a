"""The same context under another scale."""

from dataclasses import replace

import numpy as np

from crossgate.context.model import Context, Estimate, Viewpoint
from crossgate.context.structure import Place, Structure
from crossgate.operators import Box


def rescaled(context: Context, factor: float, scale: Estimate) -> Context:
    """Every length times `factor`, now known as `scale` says."""

    def times(triple: tuple[float, float, float]) -> tuple[float, float, float]:
        x, y, z = triple
        return factor * x, factor * y, factor * z

    def grown(box: Box) -> Box:
        return replace(box, center=factor * box.center, size=factor * box.size)

    def moved(view: Viewpoint) -> Viewpoint:
        if view.T_world_camera is None:
            return view
        pose = np.array(view.T_world_camera)
        pose[:3, 3] *= factor
        return replace(view, T_world_camera=pose)

    area = context.contract.floor_area
    return replace(
        context,
        contract=replace(context.contract, scale=scale, floor_area=area and area * factor**2),
        instances=tuple(
            replace(
                one,
                box=grown(one.box),
                halves=tuple(replace(half, box=grown(half.box)) for half in one.halves),
                size_error=times(one.size_error),
                points=factor * one.points,
            )
            for one in context.instances
        ),
        observations=tuple(replace(o, center=times(o.center)) for o in context.observations),
        trajectory=tuple(map(moved, context.trajectory)),
        cloud=factor * context.cloud,
        structure=context.structure and rescaled_structure(context.structure, factor),
    )


def rescaled_structure(structure: Structure, factor: float) -> Structure:
    def times(place: Place) -> Place:
        return factor * place[0], factor * place[1]

    return Structure(
        tuple(
            replace(one, floor=factor * one.floor, ceiling=one.ceiling and factor * one.ceiling)
            for one in structure.storeys
        ),
        tuple(
            replace(w, start=times(w.start), end=times(w.end), thickness=factor * w.thickness)
            for w in structure.walls
        ),
        tuple(replace(o, start=times(o.start), end=times(o.end)) for o in structure.openings),
        tuple(replace(r, outline=tuple(map(times, r.outline))) for r in structure.rooms),
    )
