import pytest

from crossgate.vlm import Picture


@pytest.fixture
def frames(room_capture):
    return [Picture(room_capture / f"color/{n}.jpg", n / 2) for n in range(6)]
