"""How often perception errs on real RGB-D captures, in the terms of `crossgate simulate`.

The detector is DETR. Only labels that both it and the true boxes have can be judged.
"""

import json
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import combinations

import numpy as np

import crossgate
from benchmarks.library.files import Setup
from benchmarks.library.rooms import capture_at, scenes_of
from crossgate.context import Context, Instance
from crossgate.context.importers import read_contexts
from crossgate.operators import Points
from crossgate.perception.camera import depth_at, project, unproject
from crossgate.perception.interfaces import FrameGeometry
from crossgate.vocabulary.names import labels_meant, lookalikes

SLACK = 0.15
tallies: dict[str, list[float]] = defaultdict(list)


def depth_gaps(view: FrameGeometry, points: Points) -> Points:
    """How far behind the points the view's own depth lies, and NaN where it has none."""
    _, depths, measured = depth_at(view, points)
    return np.where(measured > 0, measured - depths, np.nan)


def judge_geometry(views: list[FrameGeometry]) -> None:
    """Neighbouring frames differ by noise, and a second visit by drift as well."""
    for (a, first), (b, second) in combinations(enumerate(views), 2):
        assert first.depth is not None
        points = unproject(first, first.depth > 0)[::50]
        gaps = depth_gaps(second, points)
        shared = np.abs(gaps) < 2 * SLACK
        if shared.mean() > 0.2 and b == a + 1:
            shares = gaps[shared] / project(second, points)[1][shared]
            # From a median to a standard deviation, and from two views' error to one's.
            tallies["depth_noise"].append(1.48 * np.median(np.abs(shares)) / np.sqrt(2))
        elif shared.mean() > 0.2 and b - a > len(views) / 4:
            tallies["drift"].append(1.48 * np.median(np.abs(gaps[shared])))


def judge_objects(context: Context, truth: Context, views: list[FrameGeometry], T: Points) -> None:
    def placed(instance: Instance) -> Points:
        return instance.points @ T[:3, :3].T + T[:3, 3]

    def lies_on(instance: Instance, true: Instance) -> bool:
        inside = np.abs(true.box.to_local(placed(instance))) < true.box.size / 2 + SLACK
        return bool(inside.all(axis=1).mean() > 0.5) and instance.label in names[true.label]

    searched = context.contract.searched
    names = {
        label: {*labels_meant([label], searched), *lookalikes(label, searched)}
        for label in truth.contract.searched
    }
    objects = [true for true in truth.instances if names[true.label]]
    judged = [i for i in context.instances if any(i.label in own for own in names.values())]
    matches = {true: [i for i in judged if lies_on(i, true)] for true in objects}
    owners = Counter(instance for found in matches.values() for instance in found)
    ghosts = sum(instance not in owners for instance in judged)
    tallies["ghost"] += [ghosts / len(objects)] * len(objects)
    for found in matches.values():
        tallies["missed in every view"].append(not found)
        if not found:
            continue
        tallies["split"].append(len(found) > 1)
        tallies["merged"].append(owners[found[0]] > 1)
        seen = [o for o in context.observations if o.instance in {i.id for i in found}]
        tallies["wrong_label"] += [o.label != found[0].label for o in seen]
        for view in views:
            if np.mean(np.abs(depth_gaps(view, placed(found[0]))) < SLACK) > 0.3:
                tallies["missed"].append(all(o.frame != view.index for o in seen))


def run(setup: Setup) -> None:
    folder, store = setup.data / "captures", setup.work / "faults"
    truths = {c.scene: c for c in read_contexts(folder / "true_boxes.jsonl", "boxes")}
    alignments = json.loads((folder / "T_boxes_poses.json").read_text())
    for scene in scenes_of(setup.data / "rooms/rgbd_questions.jsonl"):
        crossgate.build(folder / scene, store=store, segmenter="detr-sam2")
        context, capture = crossgate.load(scene, store=store), capture_at(folder / scene)
        keys = [view for view in context.trajectory if view.image]
        views = [
            replace(view, T_world_camera=alignments[scene] @ view.T_world_camera)
            for view in (capture.geometry(key.frame) for key in keys)
        ]
        assert keys[0].T_world_camera is not None
        T_boxes_world = views[0].T_world_camera @ np.linalg.inv(keys[0].T_world_camera)
        judge_geometry(views)
        judge_objects(context, truths[scene], views, T_boxes_world)
    for name, values in tallies.items():
        print(f"{name}: {np.mean(values):.3f} over {len(values)}")
