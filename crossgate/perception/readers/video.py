"""Plain video, decoded in sequence with one frame in memory at a time."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from crossgate._errors import CrossgateError
from crossgate.perception import hdr
from crossgate.perception.images import FRAME_SIDE, MAX_PIXELS, check_frame_size, fit_within
from crossgate.perception.interfaces import Frame, Source
from crossgate.perception.layouts import VIDEO_SUFFIXES, NamedLayout
from crossgate.perception.sampling import select_frames

# Left alone, FFmpeg plays text files as video and follows playlists to other files and hosts.
_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg"
_MISSING_END_FRAMES = 3

MAX_HOURS, MAX_FRAMES = 6, 2_000_000


class Video(Source):
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise CrossgateError(f"{path} does not exist.")
        if path.stat().st_size == 0:
            raise CrossgateError(f"{path} is empty.")
        super().__init__(path)

    def check(self) -> None:
        """Raise if the file is no video, is cut short or is past a limit. Decodes nothing."""
        _ = self.times

    @property
    def focal_35mm(self) -> str | None:
        with self._open() as container:
            tags = container.metadata | container.streams.video[0].metadata
        return tags.get("com.apple.quicktime.camera.focal_length.35mm_equivalent")

    def size(self) -> tuple[int, int]:
        with self._open() as container:
            return container.streams.video[0].width, container.streams.video[0].height

    def frames(self, key_count: int) -> Iterator[Frame]:
        return select_frames(self.times, key_count, self.decode)

    def decode(self, chosen: Collection[int]) -> Iterator[Frame]:
        expected = self.times
        start, decoded = None, 0
        with self._open() as container:
            stream = container.streams.video[0]
            # A stream can change its size after the header.
            stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
            pixel_aspect = float(stream.sample_aspect_ratio or 1)
            for index, frame in enumerate(container.decode(stream)):
                decoded += 1
                # AVI stores only the order of decoding, so its frames' own stamps can be shuffled.
                reliable = frame.pts is not None and container.format.name != "avi"
                time = frame.time if reliable else expected[min(index, len(expected) - 1)]
                start = time if start is None else start
                if index in chosen:
                    width, height = fit_within(frame.width * pixel_aspect, frame.height, FRAME_SIDE)
                    upright = np.rot90(_as_rgb(frame, width, height), round(frame.rotation / 90))
                    image = np.ascontiguousarray(upright, dtype=np.uint8)
                    yield Frame(index, time - start, image)
        if not decoded:
            raise CrossgateError(f"{self.path} holds no frame that can be decoded.")

    @cached_property
    def times(self) -> list[float]:
        """Every frame's time. Headers cannot give these: their counts and rates are often wrong."""
        times, end = [], 0.0
        with self._open() as container:
            video = container.streams.video[0]
            check_frame_size(self.path, video.width * video.height)
            declared = (container.duration or 0) / av.time_base
            self._check_length(declared, 0)
            for packet in container.demux():
                stamp = packet.dts if packet.pts is None else packet.pts
                if stamp is None or packet.time_base is None:
                    continue
                end = max(end, float((stamp + (packet.duration or 0)) * packet.time_base))
                if packet.stream is video and packet.is_corrupt:
                    raise CrossgateError(f"{self.path} is truncated or damaged. Copy it again.")
                if packet.stream is video and not packet.is_discard:
                    times.append(float(stamp * packet.time_base))
                    self._check_length(times[-1] - times[0], len(times))
        if not times:
            raise CrossgateError(f"{self.path} holds no video frames. It may be truncated.")
        times.sort()
        frame_gap = float(np.median(np.diff(times))) if len(times) > 1 else 0.1
        if end < declared - _MISSING_END_FRAMES * frame_gap:
            raise CrossgateError(
                f"{self.path} is truncated: it should last {declared:.1f} s but ends after "
                f"{end:.1f} s. Copy it again."
            )
        return times

    def _check_length(self, seconds: float, frames: int) -> None:
        if seconds > 3600 * MAX_HOURS or frames > MAX_FRAMES:
            raise CrossgateError(
                f"{self.path} is over the limit of {MAX_HOURS} hours or {MAX_FRAMES:,} frames for "
                "a video. Cut it into parts."
            )

    @contextmanager
    def _open(self) -> Iterator[InputContainer]:
        try:
            with av.open(
                str(self.path.absolute()),
                container_options={"format_whitelist": _CONTAINERS},
                metadata_errors="replace",
            ) as container:
                if not container.streams.video:
                    raise CrossgateError(f"{self.path} has no video stream.")
                yield container
        except av.FFmpegError as error:
            raise CrossgateError(
                f"{self.path} is truncated, damaged or not a video. ({error.strerror})"
            ) from error


def _as_rgb(frame: av.VideoFrame, width: int, height: int) -> NDArray[Any]:
    is_hdr = frame.color_trc in (hdr.PQ, hdr.HLG)
    small = frame.reformat(width, height, "rgb48le" if is_hdr else "rgb24", interpolation="AREA")
    rgb: NDArray[Any] = small.to_ndarray()
    return hdr.tone_map(rgb, frame.color_trc) if is_hdr else rgb


READER = NamedLayout(
    lambda path: path.suffix.lower() in VIDEO_SUFFIXES and not path.is_dir(), Video
)
