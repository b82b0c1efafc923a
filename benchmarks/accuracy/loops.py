"""How much drift loop closure removes. DA3 is simulated, and DINOv2 is real."""

from functools import cache

import numpy as np

from benchmarks.library.files import Setup
from benchmarks.library.rooms import capture_at, input_of, scenes_of
from crossgate.perception.geometry import loops
from crossgate.perception.geometry.chunks import ChunkAligner
from crossgate.perception.interfaces import Frame, FrameGeometry
from crossgate.simulation import living_room
from crossgate.simulation.render import camera_matrix, render, walk
from tests.drifting import Drifting

_SEEDS, _CHUNK, _WIDTH = 5, 12, 160


def compare(name: str, frames: list[Frame], truth: dict[int, FrameGeometry]) -> None:
    results, describe = [], cache(lambda index: loops.describe(by_index[index]))
    by_index = {frame.index: frame for frame in frames}
    for seed in range(_SEEDS):
        row = []
        for looks in (None, lambda frame: describe(frame.index)):
            aligner = ChunkAligner(model := Drifting(truth, seed=seed), _CHUNK, looks)
            row.append(model.error(list(aligner.estimate(frames))))
        results.append([*row, aligner.loops])
    before, after, closed = np.mean(results, axis=0)
    worst = max(row[1] / row[0] for row in results)
    print(
        f"{name}, {len(frames)} frames: {before:.3f} m off becomes {after:.3f} m "
        f"({after / before:.2f} times, at worst {worst:.2f}), with {closed:.1f} loops"
    )


def run(setup: Setup) -> None:
    room, K = living_room(), camera_matrix(_WIDTH)
    frames, truth = [], {}
    for index, pose in enumerate((walk(room, 240) * 2)[:260]):
        view = render(room, pose, _WIDTH)
        lens = K[[0, 1, 0, 1], [0, 1, 2, 2]] / (view.depth.shape[::-1] * 2)
        frames.append(Frame(index, None, view.color))
        truth[index] = FrameGeometry(index, pose, tuple(lens), view.depth)
    compare("Once round the rendered room", frames, truth)
    scenes = scenes_of(setup.data / "rooms/rgbd_questions.jsonl")
    for path in (input_of(setup.data, scene) for scene in scenes):
        frames = list((capture := capture_at(path)).frames(400))
        compare(path.name, frames, {one.index: capture.geometry(one.index) for one in frames})
