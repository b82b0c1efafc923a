"""A context as text for a prompt: the arms that the CROSS paper's gate is compared with."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from crossgate._sequences import evenly_spaced
from crossgate.context import LIKELY, Context, Instance, Viewpoint
from crossgate.operators import Points
from crossgate.query.constraint import Constraint
from crossgate.skills.caching import once_a_context
from crossgate.vocabulary.names import labels_mentioned

_MAX_OBJECTS, _MAX_VIEWS = 200, 64
_OPENING = (
    "Spatial context, measured in 3D. The world is right-handed with z up. An object is an "
    "oriented box, whose axes are the columns of R. A camera has x right, y down and z forward."
)


@once_a_context
def whole_context(context: Context) -> str:
    # An open vocabulary also keeps every scrap that some other name might fit.
    listed = [i for i in context.instances if not i.appearance or i.score >= LIKELY]
    return _text(context, listed, with_camera=True)


def screened_context(context: Context, question: str, constraint: Constraint | None) -> str:
    """The likely objects that the question mentions, and the camera unless it is known not to
    matter. Nothing is computed."""
    labels = labels_mentioned(question, context.contract.searched)
    kept = [i for i in context.instances if i.label in labels and i.score >= LIKELY]
    timed = constraint is None or constraint.frame.kind == "camera" or constraint.objective.start
    return _text(context, kept, with_camera=bool(timed))


def _text(context: Context, instances: Sequence[Instance], *, with_camera: bool) -> str:
    first_seen = _first_seen(context)
    fields: dict[str, Any] = {
        "unit": "unknown" if context.contract.scale.error is None else "meters",
        "floor_area": context.contract.floor_area and round(context.contract.floor_area, 1),
        "scene_extent": _rounded(np.ptp(context.cloud, axis=0)) if len(context.cloud) else None,
        "objects": [
            {
                "label": instance.label,
                "score": round(instance.score, 2),
                "center": _rounded(instance.box.center),
                "size": _rounded(instance.box.size),
                "R": _rounded(instance.box.R_world_box),
                **({"moving": True} if instance.moving else {}),
                **({"first_seen": first_seen[instance.id]} if instance.id in first_seen else {}),
            }
            for instance in sorted(instances, key=lambda i: -i.score)[:_MAX_OBJECTS]
        ],
        "camera": _camera(context) if with_camera else None,
    }
    # As JSON, a label stays a label whatever it holds.
    given = {name: value for name, value in fields.items() if value is not None}
    return f"{_OPENING}\n{json.dumps(given, separators=(',', ':'), ensure_ascii=False)}"


def _camera(context: Context) -> list[dict[str, Any]] | None:
    placed = [(v, v.T_world_camera) for v in context.trajectory if v.T_world_camera is not None]
    return [
        {"at": _moment(view), "position": _rounded(pose[:3, 3]), "R": _rounded(pose[:3, :3])}
        for view, pose in evenly_spaced(placed, _MAX_VIEWS)
    ] or None


@once_a_context
def _first_seen(context: Context) -> dict[int, str]:
    moments = {view.frame: _moment(view) for view in context.trajectory}
    latest_first = sorted(context.observations, key=lambda seen: -seen.frame)
    return {seen.instance: moments[seen.frame] for seen in latest_first}


def _moment(view: Viewpoint) -> str:
    return f"frame {view.frame}" if view.time is None else f"{view.time:.2f} s"


def _rounded(values: Points) -> Any:
    return (np.round(values, 2) + 0.0).tolist()
