"""The same context under another scale."""

from dataclasses import replace

import numpy as np

from crossgate.context.model import Context, Estimate, Viewpoint


def rescaled(context: Context, factor: float, scale: Estimate) -> Context:
    """Every length times `factor`, now known as `scale` says."""

    def times(triple: tuple[float, float, float]) -> tuple[float, float, float]:
        x, y, z = triple
        return factor * x, factor * y, factor * z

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
                box=replace(one.box, center=factor * one.box.center, size=factor * one.box.size),
                size_error=times(one.size_error),
                points=factor * one.points,
            )
            for one in context.instances
        ),
        observations=tuple(replace(o, center=times(o.center)) for o in context.observations),
        trajectory=tuple(map(moved, context.trajectory)),
        cloud=factor * context.cloud,
    )
