"""Small scenes, videos and commands for the tests."""

import json
import os
import subprocess
import sys
import time
import zlib
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from scipy.spatial.transform import Rotation

from crossgate.answering import Answerer, Question
from crossgate.context import (
    Basis,
    Context,
    Contract,
    Estimate,
    Instance,
    Kind,
    Provenance,
    Viewpoint,
)
from crossgate.operators import Box
from crossgate.simulation import living_room, write_capture

SMALL_VLM = "hf:HuggingFaceTB/SmolVLM2-256M-Video-Instruct"
EXACT = Estimate(Basis.USER, 0.0, "given")
SENSED = Estimate(Basis.SENSOR, 0.01, "sensor")
POSE_KEYS = [key for n, t in enumerate("xyz", 1) for key in (f"r{n}1", f"r{n}2", f"r{n}3", f"t{t}")]
ROUTE = (
    "You are a robot beginning at the bed and facing the tv. You want to navigate to the {goal}. "
    "You will perform the following actions (Note: for each [please fill in], choose either "
    "'turn back,' 'turn left,' or 'turn right.'): {steps} You have reached the final destination."
)


def box(center, size=(1, 1, 1), yaw=0):
    turn = Rotation.from_euler("z", yaw, degrees=True).as_matrix()
    return Box(np.array(center, float), np.array(size, float), turn)


def thing(label, center, size=(1, 1, 1), yaw=0, **fields):
    return {"label": label, "box": box(center, size, yaw), "score": 1.0, **fields}


def scene(*things, kind=Kind.ANNOTATED_BOXES, scale=EXACT, also_searched=(), name="scene", key="k"):
    searched = tuple(sorted({*(fields["label"] for fields in things), *also_searched}))
    return Context(
        name,
        Contract(kind, EXACT, scale, floor_found=True, searched=searched),
        Provenance(key, f"/inputs/{key}", f"digest of {key}", {}),
        tuple(Instance(id=number, **fields) for number, fields in enumerate(things)),
    )


def filmed(pose_at, times, *things, timed=True, scale=SENSED, **options):
    """A scene whose camera has the pose `pose_at(time)`."""
    views = (
        Viewpoint(frame, float(time) if timed else None, None, pose_at(time), None)
        for frame, time in enumerate(times)
    )
    return replace(scene(*things, scale=scale, **options), trajectory=tuple(views))


def answered(context, question, *options):
    return Answerer(Path()).answer(Question(context.scene, question, options), context)


def injected(context, question, *options):
    """The prediction, which must have passed the gate. With options it is the option's text."""
    row = answered(context, question, *options)
    assert row.route == "evidence", row.reason
    return options[ord(row.prediction) - ord("A")] if options else row.prediction


def route_question(*stops):
    steps = (
        step for stop in stops for step in ("[please fill in]", f"Go forward until the {stop}")
    )
    text = " ".join(f"{number}. {step}" for number, step in enumerate(steps, start=1))
    return ROUTE.format(goal=stops[-1], steps=text)


def pose_text(pose):
    return json.dumps(dict(zip(POSE_KEYS, pose[:3].ravel().round(2), strict=True)))


def write_video(path, images, *, times_ms=None, codec="libx264", rotation=0, options=None):
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate=10, options={"crf": "18"})
        stream.height, stream.width = images[0].shape[:2]
        stream.time_base = stream.codec_context.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(image, format="rgb24")
            frame.pts = times_ms[index] if times_ms else 100 * index
            frame.time_base = Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def noise(count, shape=(48, 64)):
    return list(np.random.default_rng(0).integers(256, size=(count, *shape, 3), dtype=np.uint8))


def write_jsonl(path, *rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def contents(folder):
    """Everything under a folder, to show that nothing changed."""
    return {str(p): p.read_bytes() if p.is_file() else None for p in folder.rglob("*")}


def stored(store):
    """A store's tables and stages, which do not depend on how or where it was made."""
    files = (path for path in store.glob("s*/**/*") if path.is_file() and path.name != "input.json")
    return {str(path.relative_to(store)): path.read_bytes() for path in files}


def stamps(store):
    """Changes for any stage or table that is made again."""
    files = store.glob("s*/**/checksums.json")
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in files}


def small_capture(folder):
    """Its first pose is moved by a hair that depends on its name, so no two share a stage."""
    room = living_room()
    kept = (piece for piece in room.furniture if piece.label in ("sofa", "chair"))
    write_capture(replace(room, furniture=tuple(kept)), folder, frames=6, width=96)
    pose = np.loadtxt(folder / "pose/0.txt")
    pose[0, 3] += zlib.crc32(folder.name.encode()) * 1e-15
    np.savetxt(folder / "pose/0.txt", pose)
    return folder


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return result


def python(*arguments, env=None, cwd=None):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        capture_output=True,
        text=True,
        env={**os.environ, **(env or {})},
        cwd=cwd,
    )


def cli(*arguments, **options):
    return python("-m", "crossgate", *arguments, **options)


def likely_labels(result):
    return sorted(instance.label for instance in result.instances if instance.score >= 0.5)
