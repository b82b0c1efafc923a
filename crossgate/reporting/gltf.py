"""A scene as glTF 2.0, whose y is up."""

from collections.abc import Callable

import numpy as np
import trimesh
from trimesh.exchange import gltf
from trimesh.visual.material import PBRMaterial

from crossgate._errors import CrossgateError
from crossgate.context import LIKELY, Context, Instance
from crossgate.operators import Points
from crossgate.reporting.records import structure_lines

Color = tuple[int, ...]

_T_GLTF_WORLD = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1.0]])
_BOX_ALPHA, _DOUBTFUL_ALPHA = 110, 30


def as_gltf(context: Context, color_of: Callable[[int | None], Color], *, binary: bool) -> bytes:
    """One file either way, with its buffers inside it."""
    scene = trimesh.Scene(base_frame="root")
    scene.metadata = {"scene": context.scene, "metres": context.contract.scale.error is not None}

    def add(geometry: trimesh.Geometry, name: str, pose: Points | None = None) -> None:
        placed = _T_GLTF_WORLD if pose is None else _T_GLTF_WORLD @ pose
        scene.add_geometry(geometry, node_name=name, geom_name=name, transform=placed)

    if len(context.cloud):
        add(trimesh.PointCloud(context.cloud, color_of(None)), "cloud")
    for one in context.instances:
        name = f"{one.label} {one.id}" + " (doubtful)" * int(one.score < LIKELY)
        add(_box(one, color_of(one.id)), name, _pose(one))
        if len(one.points):
            add(trimesh.PointCloud(one.points, color_of(one.id)), f"{name} points")
    for name, line in structure_lines(context).items():
        add(_polyline(line), name)
    path = [pose[:3, 3] for view in context.trajectory if (pose := view.T_world_camera) is not None]
    if len(path) > 1:
        add(_polyline(np.array(path)), "camera path")
    if not scene.geometry:
        raise CrossgateError(f"{context.scene!r} has no objects, points or path of the camera.")
    if binary:
        return bytes(gltf.export_glb(scene))
    return bytes(gltf.export_gltf(scene, merge_buffers=True, embed_buffers=True)["model.gltf"])


def _polyline(points: Points) -> trimesh.path.Path3D:
    return trimesh.path.Path3D(
        [trimesh.path.entities.Line(np.arange(len(points)))], points, process=False
    )


def _box(one: Instance, color: Color) -> trimesh.Trimesh:
    mesh = trimesh.creation.box(one.box.size)
    alpha = _BOX_ALPHA if one.score >= LIKELY else _DOUBTFUL_ALPHA
    glass = PBRMaterial(baseColorFactor=[*color, alpha], metallicFactor=0.0, alphaMode="BLEND")
    mesh.visual = trimesh.visual.TextureVisuals(material=glass)
    mesh.metadata = {"instance": int(one.id), "label": one.label, "score": float(one.score)}
    return mesh


def _pose(one: Instance) -> Points:
    """A box's axes may be left-handed, and flipping them all leaves the same box."""
    pose, axes = np.eye(4), one.box.R_world_box
    pose[:3, :3], pose[:3, 3] = axes * np.sign(np.linalg.det(axes)), one.box.center
    return pose
