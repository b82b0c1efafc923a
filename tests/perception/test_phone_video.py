import av
import numpy as np
import pytest
from PIL import Image

from crossgate import CrossgateError
from crossgate.perception.readers import open_input
from tests.support import noise, write_video

# BT.2087's matrix, and BT.2408's signal levels for an 18% grey card and for white paper.
BT2020_FROM_BT709 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
LEVELS = {"smpte2084": (0.38, 0.58), "arib-std-b67": (0.38, 0.75)}


def hdr_frame(path, curve, signal):
    """The first frame, as read, of a 10-bit HEVC video of one colour."""
    luma = np.dot([0.2627, 0.6780, 0.0593], signal)
    planes = 64 + 876 * luma, 512 + 896 * (signal[2] - luma) / 1.8814
    planes += (512 + 896 * (signal[0] - luma) / 1.4746,)
    tags = f"log-level=none:colorprim=bt2020:colormatrix=bt2020nc:transfer={curve}:lossless=1"
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx265", rate=10, options={"x265-params": tags})
        stream.width, stream.height, stream.pix_fmt = 64, 64, "yuv420p10le"
        frame = av.VideoFrame(64, 64, "yuv420p10le")
        for plane, value in zip(frame.planes, planes, strict=True):
            plane.update(np.full(plane.buffer_size // 2, round(value), "<u2").tobytes())
        for number in range(4):
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return next(open_input(path).frames(1)).image[32, 32].astype(int)


@pytest.mark.parametrize("curve", LEVELS)
def test_hdr_grey_and_white_look_as_in_an_ordinary_picture(tmp_path, curve):
    grey, white, glare = (
        hdr_frame(tmp_path / "v.mp4", curve, [v] * 3) for v in (*LEVELS[curve], 1)
    )
    assert grey == pytest.approx([100] * 3, abs=4)
    assert (white > 225).all() and (glare > white).all()


def test_hdr_keeps_a_strong_colour(tmp_path):
    light = np.dot(BT2020_FROM_BT709, ((np.array([180, 60, 90]) / 255 + 0.055) / 1.055) ** 2.4)
    power = (203 * light / 10_000) ** (2610 / 16384)
    signal = ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)
    assert hdr_frame(tmp_path / "v.mp4", "smpte2084", signal) == pytest.approx([180, 60, 90], abs=4)


def test_a_real_hdr_clip_has_the_range_of_an_ordinary_picture(data):
    frames = list(open_input(data / "phone/hdr10-video-with-sdr-container.mp4").frames(4))
    darkest, brightest = np.percentile(frames[0].image, [1, 99])
    assert darkest < 40 and brightest > 200


def test_a_folder_of_frames_is_read_in_natural_order_and_upright(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    for shade, name in enumerate(["Shot 1.JPG", "shot 2.png", "shot 10.jpeg"]):
        upright = np.full((60, 40, 3), 50 * shade, np.uint8)
        upright[:10] = 255
        Image.fromarray(np.rot90(upright)).save(tmp_path / name, exif=exif)
    for name in ("._shot 1.JPG", "notes.txt"):
        (tmp_path / name).write_text("junk")
    frames = list(open_input(tmp_path).frames(3))
    assert [frame.image[40, 20, 0] for frame in frames] == pytest.approx([0, 50, 100], abs=2)
    assert all(frame.image[2].min() > 240 and frame.time is None for frame in frames)


def test_a_depth_image_among_the_frames_is_named(tmp_path):
    for number, image in enumerate([*noise(2), np.ones((48, 64), np.uint16)]):
        Image.fromarray(image).save(tmp_path / f"{number}.png")
    with pytest.raises(CrossgateError, match=r"2\.png.*depth"):
        list(open_input(tmp_path).frames(3))


def test_a_video_past_the_limit_of_length_is_refused(tmp_path):
    video = write_video(tmp_path / "v.mkv", noise(2), times_ms=[0, 7 * 3600 * 1000])
    with pytest.raises(CrossgateError, match="limit of 6 hours"):
        open_input(video).check()


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [9000, 20_000])
def test_a_frame_past_the_limit_of_size_is_refused(tmp_path, side):
    Image.new("1", (side, side)).save(tmp_path / "0.png")
    with pytest.raises(CrossgateError, match="limit of 80 megapixels"):
        open_input(tmp_path).check()
