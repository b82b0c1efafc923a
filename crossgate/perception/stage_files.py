"""How the output of each perception stage lies on disk. All of it is read back as a stream."""

import io
import json
import zlib
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import polars as pl
from PIL import Image

from crossgate._files import key_of
from crossgate._progress import log
from crossgate.context import Basis, ChunkAlignment, Estimate
from crossgate.perception.images import DEPTH_SIDE, fit_within, open_image, resample
from crossgate.perception.interfaces import (
    Frame,
    FrameGeometry,
    FrameMasks,
    GeometrySummary,
    Mask,
    Region,
)

_FRAMES_AHEAD = 8
_MASKS = "masks.parquet"
_MASK_COLUMNS: dict[str, Any] = {
    "frame": pl.Int32,
    "label": pl.String,
    "score": pl.Float64,
    "track": pl.Int64,
    "height": pl.Int32,
    "width": pl.Int32,
    "bits": pl.Binary,
    "embedding": pl.Binary,
}


def frame_path(folder: Path, index: int) -> Path:
    return folder / f"{index:07d}.jpg"


def write_frames(frames: Iterable[Frame], folder: Path) -> None:
    folder.mkdir()
    rows = []
    for frame in frames:
        Image.fromarray(frame.image).save(frame_path(folder, frame.index), quality=92)
        rows.append((frame.index, frame.time, frame.is_key))
    (folder / "frames.json").write_text(json.dumps(rows))


def list_frames(folder: Path) -> list[tuple[int, float | None, bool]]:
    """Each frame's index and time, and whether it is a key frame."""
    return [tuple(row) for row in json.loads((folder / "frames.json").read_text())]


def read_frames(folder: Path) -> Iterator[Frame]:
    """The next few frames are decoded while the caller works on this one."""

    def read(index: int, time: float | None, is_key: bool) -> Frame:
        return Frame(index, time, np.asarray(open_image(frame_path(folder, index))), is_key)

    with ThreadPoolExecutor(1) as decoder:
        coming: deque[Future[Frame]] = deque()
        for row in list_frames(folder):
            coming.append(decoder.submit(read, *row))
            if len(coming) > _FRAMES_AHEAD:
                yield coming.popleft().result()
        yield from (frame.result() for frame in coming)


def write_geometry(views: Iterable[FrameGeometry], folder: Path) -> None:
    folder.mkdir()
    for view in views:
        arrays: dict[str, Any] = {"pose": view.T_world_camera, "intrinsics": view.intrinsics}
        arrays["radial"] = view.radial
        if view.depth is not None:
            arrays["depth"] = view.depth
        np.savez_compressed(folder / f"{view.index:09d}.npz", **arrays)


def read_geometry(folder: Path) -> Iterator[FrameGeometry]:
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as arrays:
            intrinsics = tuple(arrays["intrinsics"].tolist())
            rest = arrays.get("depth"), float(arrays.get("radial", 0))
            yield FrameGeometry(int(path.stem), arrays["pose"], intrinsics, *rest)


def write_summary(summary: GeometrySummary, folder: Path) -> None:
    (folder / "summary.json").write_text(json.dumps(asdict(summary)))


def read_summary(folder: Path) -> GeometrySummary:
    saved = json.loads((folder / "summary.json").read_text())
    scale = saved["scale"]
    return GeometrySummary(
        scale and Estimate(Basis(scale["basis"]), scale["error"], scale["method"]),
        saved["dense"],
        tuple(saved["warnings"]),
        saved["metres_per_unit"],
        tuple(ChunkAlignment(**join) for join in saved["joins"]),
        saved["distorted"],
        saved.get("may_be_metres", False),
        saved.get("contradiction"),
        saved.get("repairs", {}),
    )


def label_folder(folder: Path, label: str) -> Path:
    return folder / f"{quote(label, safe='')[:60]}-{key_of(label)[:8]}"


def write_masks(table: pl.DataFrame, folder: Path) -> None:
    folder.mkdir()
    # Written by polars itself, a full disk would come as an error of its own kind.
    table.write_parquet(content := io.BytesIO())
    (folder / _MASKS).write_bytes(content.getvalue())


def mask_tables(results: Iterable[FrameMasks], labels: Sequence[str]) -> dict[str, pl.DataFrame]:
    """One table a label, even if empty, without the tracks that were retracted."""
    rows, retracted = [], set[int]()
    for result in results:
        retracted |= result.retracted
        for mask in result.masks:
            width, height = fit_within(mask.pixels.shape[1], mask.pixels.shape[0], 2 * DEPTH_SIDE)
            bits = zlib.compress(np.packbits(resample(mask.pixels, (height, width))).tobytes())
            looks = mask.embedding.astype("<f2").tobytes() if isinstance(mask, Region) else None
            shape = height, width, bits
            rows.append((result.index, mask.label, mask.score, mask.track, *shape, looks))
    if others := sorted({row[1] for row in rows}.difference(labels)):
        log.warning("Masks of %s are left out, as the labels asked for were %s.", others, labels)
    table = pl.DataFrame(
        [row for row in rows if row[3] not in retracted], _MASK_COLUMNS, orient="row"
    )
    return {label: table.filter(pl.col("label") == label) for label in labels}


class StoredMasks:
    """The masks of some labels, unpacked one frame at a time."""

    def __init__(self, label_folders: Iterable[Path]) -> None:
        self._rows = defaultdict(list)
        for folder in label_folders:
            for row in pl.read_parquet(folder / _MASKS, glob=False).iter_rows():
                self._rows[row[0]].append(row[1:])

    @classmethod
    def of(cls, stage: Path, labels: Iterable[str]) -> "StoredMasks":
        return cls(label_folder(stage, label) for label in labels)

    def __call__(self, index: int) -> list[Mask]:
        masks: list[Mask] = []
        # Masks that an earlier release stored have no column for an embedding.
        for label, score, track, height, width, bits, *looks in self._rows.get(index, []):
            packed = np.frombuffer(zlib.decompress(bits), np.uint8)
            pixels = np.unpackbits(packed, count=height * width).reshape(height, width)
            parts = label, score, pixels.astype(bool), track
            if any(looks):
                embedding = np.frombuffer(looks[0], "<f2").astype(np.float32)
                masks.append(Region(*parts, embedding=embedding))
            else:
                masks.append(Mask(*parts))
        return masks
