import numpy as np
import pytest

import crossgate
from crossgate import CrossgateError, operators
from crossgate.simulation import living_room
from crossgate.simulation.render import trace, walk

Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


@pytest.fixture(scope="module")
def arrays():
    """In a world whose y is up, by frame numbers that do not start at 0."""
    room = living_room()
    points, poses, masks = {}, {}, {piece.label: {} for piece in room.furniture}
    for frame, pose in zip(range(30, 190, 10), walk(room, 16), strict=True):
        hits = trace(room, pose, 160)
        points[frame], poses[frame] = hits.points.transpose(1, 2, 0) @ Y_UP[:3, :3].T, Y_UP @ pose
        points[frame][:4] = np.nan
        for label in masks:
            numbers = [n for n, piece in enumerate(room.furniture, 1) if piece.label == label]
            masks[label][frame] = np.squeeze([hits.objects == n for n in numbers])
    return points, poses, masks


@pytest.mark.parametrize(
    ("up", "camera_axes"), [("y", (1, 1, 1, 1)), (None, (1, -1, -1, 1)), ("z", (1, 1, 1, 1))]
)
def test_a_y_up_world_keeps_its_heights_and_its_left_and_right(arrays, tmp_path, up, camera_axes):
    points, poses, masks = arrays
    poses = {frame: pose * camera_axes for frame, pose in poses.items()}
    context = crossgate.from_arrays(points, poses, masks, up=up, scale_error=0.02)
    assert crossgate.measure(context, "count", "chair").prediction == "3"
    height = crossgate.measure(context, "size", "table", dimension="height", unit="cm")
    assert float(height.skill_answer) == pytest.approx(75, abs=6)
    facing = "Standing by the sofa and facing the TV, is the fridge to my left or right?"
    assert crossgate.ask(context, facing).prediction == "right"
    sofa, fridge = (
        next(i for i in context.instances if i.label == n) for n in ("sofa", "refrigerator")
    )
    assert operators.surface_distance(sofa.surface, fridge.surface).value == pytest.approx(
        2.3, abs=0.1
    )
    assert not list(tmp_path.iterdir())


def test_arrays_that_do_not_fit_together_are_refused(arrays):
    points, poses, masks = arrays
    inverted = {frame: np.linalg.inv(pose) for frame, pose in poses.items()}
    for given, cause in [
        ((points, inverted, masks), "camera to world"),
        ((points, list(poses.values()), masks), "same frames"),
        (({n: p[..., 0] for n, p in points.items()}, poses, masks), r"\(H, W, 3\)"),
        ((points, poses, {"sofa": [np.ones((9, 9))]}), "need that frame's points"),
    ]:
        with pytest.raises(CrossgateError, match=cause):
            crossgate.from_arrays(*given)


def test_a_skill_called_wrongly_says_what_it_takes(room_store):
    with pytest.raises(CrossgateError, match="2 to 2 object"):
        crossgate.measure("room", "distance", "sofa", store=room_store)


def test_the_guide_follows_the_docstrings(monkeypatch):
    monkeypatch.setattr(operators.polygon_area, "__doc__", "Words that no file holds.")
    guide = crossgate.guide()
    assert "Words that no file holds." in guide and "from_arrays(points" in guide
    assert all(name in guide for name in operators.__all__ if name.islower())


def test_a_context_in_memory_is_reported_exported_and_saved(arrays, tmp_path):
    context = crossgate.from_arrays(*arrays, name="den")
    crossgate.report(context, out=tmp_path / "den.html")
    crossgate.export(context, out=tmp_path / "den.ply")
    assert "refrigerator" in (tmp_path / "den.html").read_text()
    assert b"property int instance" in (tmp_path / "den.ply").read_bytes()
    assert crossgate.scenes() == []

    assert crossgate.save(context) == crossgate.save(crossgate.from_arrays(*arrays, name="den"))
    asked = "How far is the sofa from the fridge?"
    assert crossgate.ask("den", asked).skill_answer == crossgate.ask(context, asked).skill_answer
    crossgate.correct("den", "drop", "sofa")
    crossgate.report("den", out=tmp_path / "den.html")
    assert "drop sofa" in (tmp_path / "den.html").read_text()
    with pytest.raises(CrossgateError, match="uncorrected"):
        crossgate.save(crossgate.load("den"))


def test_other_arrays_do_not_take_a_saved_scenes_name_unasked(arrays):
    points, poses, masks = arrays
    crossgate.save(crossgate.from_arrays(points, poses, {"sofa": masks["sofa"]}))
    other = crossgate.from_arrays(points, poses, {"tv": masks["tv"]})
    with pytest.raises(CrossgateError, match="another input"):
        crossgate.save(other)
    assert crossgate.load(crossgate.save(other, replace=True)).contract.searched == ("tv",)
