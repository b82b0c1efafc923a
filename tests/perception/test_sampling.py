import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from crossgate.perception.interfaces import Frame
from crossgate.perception.readers import open_input
from crossgate.perception.sampling import select_frames
from crossgate.simulation.render import camera_pose
from tests.support import noise, write_video


def selected(times, count, image_at, poses=None):
    def read(chosen):
        return (Frame(index, times[index], image_at(index)) for index in chosen)

    return list(select_frames(times, count, read, poses))


@given(st.lists(st.floats(0, 500), min_size=1, max_size=200).map(sorted), st.integers(1, 64))
def test_exactly_the_asked_number_of_key_frames_is_chosen(times, count):
    images = noise(len(times), (4, 4))
    frames = selected(times, count, images.__getitem__)
    assert sum(frame.is_key for frame in frames) == min(count, len(times))
    assert (np.diff([frame.index for frame in frames]) > 0).all()
    assert all((frame.image == images[frame.index]).all() for frame in frames)


def test_a_blurred_frame_gives_way_to_a_sharp_neighbour_with_its_own_time(tmp_path):
    sharp = noise(1)[0]
    blurred = ndimage.gaussian_filter(sharp, (2, 2, 0))
    images = [blurred if index % 10 == 0 else sharp for index in range(61)]
    video = write_video(tmp_path / "v.mkv", images, times_ms=[33 * n for n in range(61)])
    inner = list(open_input(video).frames(7))[1:-1]
    assert len(inner) == 5
    assert all(frame.index % 10 for frame in inner)
    assert [frame.time for frame in inner] == pytest.approx([0.033 * f.index for f in inner])


@pytest.mark.parametrize("posed", [False, True])
def test_key_frames_gather_where_the_view_changes_but_leave_no_long_pause_out(posed):
    times, images = np.arange(120) / 3, noise(120)
    steps = [max(0, index - 90) for index in range(120)]
    poses = [camera_pose(np.array([s / 5, 0, 1.4]), np.array([s / 5, 2, 1])) for s in steps]
    frames = selected(
        times, 16, lambda index: images[0 if posed else steps[index]], poses if posed else None
    )
    in_last_quarter = sum(frame.is_key and frame.index > 90 for frame in frames)
    assert 9 <= in_last_quarter <= 11
