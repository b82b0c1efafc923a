import tracemalloc

import numpy as np
import pytest

from crossgate import CrossgateError
from crossgate.perception.readers import open_input
from tests.support import noise, write_video


def test_uneven_times_are_kept_and_start_at_zero(tmp_path):
    path = write_video(tmp_path / "v.mkv", noise(5), times_ms=[500, 540, 900, 2000, 2030])
    times = [frame.time for frame in open_input(path).frames(5)]
    assert times == pytest.approx([0, 0.04, 0.4, 1.5, 1.53])


def test_key_frames_span_the_video_and_are_the_frames_they_claim_to_be(tmp_path):
    greys = [np.full((48, 64, 3), 4 * index, np.uint8) for index in range(61)]
    frames = list(open_input(write_video(tmp_path / "v.mp4", greys)).frames(3))
    assert [frame.time for frame in frames if frame.is_key] == pytest.approx([0, 3, 6], abs=0.25)
    assert [round(frame.image.mean() / 4) for frame in frames] == [f.index for f in frames]


@pytest.mark.parametrize(("rotation", "corner"), [(90, (-1, 0)), (-90, (0, -1)), (180, (-1, -1))])
def test_rotation_is_applied(tmp_path, rotation, corner):
    image = np.zeros((48, 64, 3), np.uint8)
    image[:16, :16] = 255
    path = write_video(tmp_path / "v.mp4", [image] * 2, rotation=rotation)
    frame = next(open_input(path).frames(1))
    assert frame.image.shape[:2] == ((48, 64) if rotation == 180 else (64, 48))
    assert frame.image[corner].min() > 200


def test_frames_are_not_held_in_memory(tmp_path):
    images = [np.zeros((480, 640, 3), np.uint8)] * 60
    video = open_input(write_video(tmp_path / "v.mp4", images))
    tracemalloc.start()
    assert sum(1 for _ in video.frames(60)) == 60
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * images[0].nbytes


@pytest.mark.parametrize(
    ("name", "options"), [("v.mp4", None), ("v.mp4", {"movflags": "faststart"}), ("v.mkv", None)]
)
@pytest.mark.parametrize("share", [0.02, 0.5, 0.8])
def test_a_truncated_video_is_refused(tmp_path, name, options, share):
    path = write_video(tmp_path / name, noise(60), options=options)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(CrossgateError, match="truncated"):
        open_input(path).check()


def test_a_playlist_is_not_followed_to_other_files(tmp_path):
    write_video(tmp_path / "other.mp4", noise(3))
    (tmp_path / "v.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(CrossgateError, match="not a video"):
        open_input(tmp_path / "v.mp4").check()


def test_real_phone_clips_decode_upright_and_in_order(data):
    for path in sorted((data / "phone").glob("*.mp4")):
        frames = list(open_input(path).frames(8))
        assert len(frames) == 8
        assert (np.diff([frame.time for frame in frames]) > 0).all()
    height, width, _ = next(open_input(data / "phone/portrait_4k60.mp4").frames(1)).image.shape
    assert height > width
