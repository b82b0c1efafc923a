"""A fused scene's structure, and its objects cut back to their own side of the walls."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from crossgate.context import Context, Instance, Wall
from crossgate.context.refitting import refitted
from crossgate.operators import Cloud, Points, aggregate_geometry, oriented_extent
from crossgate.perception.camera import unproject
from crossgate.perception.fusion.coverage import LEAST_POINTS
from crossgate.perception.fusion.options import OPTIONS
from crossgate.perception.interfaces import FrameGeometry
from crossgate.structure import building_of, find_structure
from crossgate.structure.building import is_set_in_walls

_RAYS_A_VIEW, _STEPS_A_RAY, _FREE_VOXEL = 150, 24, 0.2


def free_space(views: Iterable[FrameGeometry]) -> Points:
    """Places that a camera saw through. They show floor where none of the floor was in view."""

    def along_rays(view: FrameGeometry) -> Cloud:
        assert view.depth is not None
        ends, eye = unproject(view, view.depth > 0), view.T_world_camera[:3, 3]
        steps = ends[:: 1 + len(ends) // _RAYS_A_VIEW] - eye
        shares = np.arange(_STEPS_A_RAY)[:, None, None] / _STEPS_A_RAY
        return Cloud((eye + 0.9 * shares * steps).reshape(-1, 3))

    clouds = (along_rays(view) for view in views if view.depth is not None)
    return aggregate_geometry(clouds, _FREE_VOXEL).xyz


def enclosed(context: Context, free: Points) -> Context:
    if not context.contract.floor_found:
        return context
    context = replace(context, structure=find_structure(context, free))
    building = building_of(context)
    instances = []
    for one in context.instances:
        is_free = one.moving or is_set_in_walls(one.label) or context.contract.kind.is_labelled
        walls = [w for w in building.walls if w.seen and w.storey == building.storey_of(one)]
        instances.append(one if is_free else _cut_back(one, walls))
    return replace(context, instances=tuple(instances), structure=building.structure)


def _cut_back(instance: Instance, walls: Iterable[Wall]) -> Instance:
    kept = np.ones(len(instance.points), bool)
    for wall in walls:
        kept &= ~_behind(instance.points[:, :2], wall)
    if kept.all() or kept.sum() < LEAST_POINTS:
        return instance
    points = instance.points[kept]
    halves = tuple(
        replace(half, seen=seen, box=oriented_extent(Cloud(points[seen])))
        for half in instance.halves
        if (seen := half.seen[kept]).sum() >= LEAST_POINTS
    )
    box, is_paired = oriented_extent(Cloud(points)), len(halves) == len(instance.halves)
    return replace(refitted([instance], box), points=points, halves=halves if is_paired else ())


def _behind(places: Points, wall: Wall) -> NDArray[np.bool_]:
    """Those on the side of the wall that has fewer of them, if some pass through it."""
    way = np.subtract(wall.end, wall.start)
    length = np.linalg.norm(way)
    along, across = ((places - wall.start) @ np.array([way, (-way[1], way[0])]).T / length).T
    is_beside = (along > 0) & (along < length)
    if not (is_beside & (np.abs(across) < OPTIONS.wall_slack)).any():
        return np.zeros(len(places), bool)
    return np.asarray(is_beside & (across * np.sign(np.median(across)) < -OPTIONS.wall_slack))
