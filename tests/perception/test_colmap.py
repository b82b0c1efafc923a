import numpy as np
import pytest
from scipy.spatial.distance import pdist

from crossgate.context import Basis
from crossgate.perception.fusion import fuse
from crossgate.perception.geometry.colmap import ColmapGeometry
from crossgate.perception.interfaces import Frame
from crossgate.simulation import living_room
from crossgate.simulation.render import render, walk


def test_a_rendered_walk_is_recovered_upright_and_roughly_to_scale():
    room = living_room()
    poses = walk(room, 90)[10:34]
    geometry = ColmapGeometry()
    frames = (Frame(i, i / 3, render(room, pose, 480).color) for i, pose in enumerate(poses))
    views = list(geometry.estimate(frames))
    assert len(views) == len(poses)
    assert views[0].intrinsics[0] == pytest.approx(0.8, rel=0.05)

    result = fuse(views.copy, geometry.summary(), set(), lambda index: [])
    assert result.floor_found
    assert result.scale.basis is Basis.PRIOR
    path = np.array([view.T_world_camera[:3, 3] for view in result.views.values()])
    assert np.ptp(path[:, 2]) < 0.1
    assert pdist(path) == pytest.approx(pdist([pose[:3, 3] for pose in poses]), rel=0.1, abs=0.05)


def test_frames_with_nothing_to_match_give_no_path_and_say_why():
    geometry = ColmapGeometry()
    blank = (Frame(i, i, np.zeros((120, 160, 3), np.uint8)) for i in range(6))
    assert list(geometry.estimate(blank)) == []
    assert "No camera path" in geometry.summary().warnings[0]
