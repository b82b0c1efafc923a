"""Walls and areas of the labelled rooms, from their captures and from their plain videos."""

import json
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

import crossgate
from benchmarks.library.files import Setup, read
from benchmarks.library.instances import boxes_from_world
from benchmarks.library.rooms import built, input_of
from benchmarks.library.twins import poses_from_world
from crossgate.context import Context
from crossgate.operators import Points
from crossgate.structure import building_of, find_structure

_NEAR, _STEP, _LEAST_HEIGHT = 0.15, 0.02, 1.0


def labelled_walls(scene: str, data: Path) -> Points:
    """Places along the middle of each wall's box. A strip above a window is no wall of its own."""
    places = []
    for row in read(data / "rooms/boxes.jsonl"):
        if (row["scene"], row["label"]) == (scene, "wall") and row["size"][2] > _LEAST_HEIGHT:
            axis = int(np.argmax(row["size"][:2]))
            along = np.arange(-row["size"][axis] / 2, row["size"][axis] / 2, _STEP)
            places.append(row["center"][:2] + np.outer(along, np.eye(2)[axis]))
    return np.vstack(places)


def move_to_boxes(context: Context, data: Path) -> Points:
    if not context.scene.endswith("_video"):
        return boxes_from_world(context, data)
    twin = context.scene.removesuffix("_video")
    T_boxes_poses = json.loads((data / "captures/T_boxes_poses.json").read_text())[twin]
    return np.asarray(T_boxes_poses @ poses_from_world(context, input_of(data, twin)))


def run(setup: Setup) -> None:
    videos = [scene for scene in built(setup, "video") if scene.endswith("_video")]
    print("| Input | Labelled wall found | Rooms | Area | Seconds |")
    for scene in (*built(setup, "rgbd"), *videos):
        context = crossgate.load(scene, store=setup.store)
        building, move = building_of(context), move_to_boxes(context, setup.data)
        ends = np.array([(wall.start, wall.end) for wall in building.walls])
        found = shapely.multilinestrings(ends @ move[:2, :2].T + move[:2, 3])
        places = shapely.points(labelled_walls(scene.removesuffix("_video"), setup.data))
        share, start = shapely.dwithin(places, found, _NEAR).mean(), time.perf_counter()
        find_structure(replace(context, structure=None))
        seconds, area = time.perf_counter() - start, sum(one.area for one in building.shapes)
        print(f"| {scene} | {share:.0%} | {len(building.rooms)} | {area:.1f} m² | {seconds:.1f} |")
