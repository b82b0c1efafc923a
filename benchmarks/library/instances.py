"""A capture's instances against a scan's labelled boxes, and the cause of each miss."""

import json
from contextlib import suppress
from pathlib import Path

import numpy as np

from benchmarks.library.rooms import capture_at
from crossgate.context import LIKELY, Context, Instance
from crossgate.operators import Points
from crossgate.perception.siglip import learn_names
from crossgate.skills.binding import bind_among
from crossgate.skills.evidence import Refusal
from crossgate.skills.open_vocabulary import names_to_encode
from crossgate.vocabulary.names import labels_meant

CAUSES = ("never proposed", "misnamed", "split", "merged", "badly sized")

NOT_OBJECTS = ("wall", "floor", "ceiling", "object")
# Boxes are padded, or two flat ones a few centimetres apart would not overlap at all.
_PADDING = np.array([[-0.05], [0.05]])
_SAME_IOU, _SIZE_TOLERANCE, _MOSTLY = 0.25, 0.25, 0.5


def boxes_from_world(context: Context, data: Path) -> Points:
    capture = capture_at(Path(context.provenance.input_path))
    first = context.trajectory[0]
    assert first.T_world_camera is not None
    T_boxes_poses = json.loads((data / "captures/T_boxes_poses.json").read_text())[context.scene]
    T_poses_camera = capture.geometry(first.frame, with_depth=False).T_world_camera
    return np.asarray(T_boxes_poses @ T_poses_camera @ np.linalg.inv(first.T_world_camera))


def _volume(bounds: Points) -> float:
    return float(np.prod(np.maximum(bounds[1] - bounds[0], 0)))


def _shared(a: Points, b: Points) -> float:
    return _volume(np.array([np.maximum(a[0], b[0]), np.minimum(a[1], b[1])]))


def _iou(a: Points, b: Points) -> float:
    return _shared(a, b) / (_volume(a) + _volume(b) - _shared(a, b))


def _meant(context: Context, name: str, *, exists: bool) -> list[Instance]:
    """The likely objects that a question would take the name for."""
    with suppress(Refusal):
        role = bind_among(context, name, (name,), exists=exists)
        return [one for one in role.candidates if one.score >= LIKELY]
    return []


def _true_boxes(scene: str, data: Path) -> list[tuple[str, Points]]:
    rows = map(json.loads, (data / "rooms/boxes.jsonl").read_text().splitlines())
    return [
        (row["label"], row["center"] + np.outer([-0.5, 0.5], row["size"]) + _PADDING)
        for row in rows
        if row["scene"] == scene and row["label"] not in NOT_OBJECTS
    ]


def _placed(context: Context, data: Path) -> tuple[dict[int, Points], dict[int, Points]]:
    """Each instance's points and its bounds, in the scan's world."""
    move = boxes_from_world(context, data)
    clouds: dict[int, Points] = {
        one.id: one.points @ move[:3, :3].T + move[:3, 3] for one in context.instances
    }
    bounds = {n: np.quantile(cloud, [0.005, 0.995], 0) + _PADDING for n, cloud in clouds.items()}
    return clouds, bounds


def true_labels(context: Context, data: Path) -> dict[int, str]:
    """For each instance that is one of the scan's objects."""
    truth, (_, bounds) = _true_boxes(context.scene, data), _placed(context, data)
    best = {n: max((_iou(own, box), label) for label, box in truth) for n, own in bounds.items()}
    return {n: label for n, (overlap, label) in best.items() if overlap >= _SAME_IOU}


def judge(context: Context, data: Path) -> tuple[list[tuple[str, str]], float]:
    """Each true object's label with "found" or a cause, and the precision under those labels."""
    truth, (clouds, bounds) = _true_boxes(context.scene, data), _placed(context, data)
    labels = [label for label, _ in truth]
    learn_names(names_to_encode(context, labels))
    meant = {name: _meant(context, name, exists=labels.count(name) == 1) for name in labels}

    def outcome(label: str, box: Points) -> str:
        same = [one for one in meant[label] if _iou(bounds[one.id], box) >= _SAME_IOU]
        longest = np.ptp(box - _PADDING, axis=0).max()
        if same:
            error = min(abs(one.box.size.max() / longest - 1) for one in same)
            return "found" if error <= _SIZE_TOLERANCE else "badly sized"
        if any(_iou(own, box) >= _SAME_IOU for own in bounds.values()):
            return "misnamed"
        within = {n: ((c > box[0]) & (c < box[1])).all(axis=1) for n, c in clouds.items()}
        pieces = sum(inside.mean() > _MOSTLY for inside in within.values())
        if pieces > 1:
            return "split"
        if any(
            within[n].any() and _shared(bounds[n], box) > _MOSTLY * _volume(box) for n in bounds
        ):
            return "merged"
        return "badly sized" if pieces else "never proposed"

    claimed = {one.id for found in meant.values() for one in found}
    right: set[int] = set()
    for label, box in truth:
        names = [name for name in meant if labels_meant([name], [label])]
        free = {one.id for name in names for one in meant[name]} - right
        overlap, best = max(((_iou(bounds[n], box), n) for n in free), default=(0, -1))
        if overlap >= _SAME_IOU:
            right.add(best)
    return [(label, outcome(label, box)) for label, box in truth], len(right) / (len(claimed) or 1)
