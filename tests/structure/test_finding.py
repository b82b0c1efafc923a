"""Structure from points and from RoomPlan, in the store, in corrections and in exports."""

import json
from dataclasses import replace

import numpy as np
import pytest

import crossgate
from crossgate.context import Kind, Store, Viewpoint
from crossgate.perception.fusion.enclosure import enclosed
from crossgate.reporting.plan import floor_plan
from crossgate.structure import building_of
from tests.structure.flats import flat, turned, two_rooms
from tests.support import SENSED, scene, thing

STEP = 0.05


def sheet(start, end, low=0.0, high=2.5):
    along = np.linspace(start, end, round(np.linalg.norm(np.subtract(end, start)) / STEP))
    return np.array([(x, y, z) for x, y in along for z in np.arange(low, high, STEP)])


def level(width, depth, z):
    return np.array(
        [(x, y, z) for x in np.arange(0, width, STEP) for y in np.arange(0, depth, STEP)]
    )


def scanned(*parts, things=(), degrees=0):
    turn = thing("", (0, 0, 0), yaw=degrees)["box"].R_world_box
    cloud = np.vstack(parts) @ turn.T
    cloud += np.random.default_rng(0).normal(0, 0.01, cloud.shape)
    return replace(scene(*things, kind=Kind.DENSE_DEPTH, scale=SENSED), cloud=cloud)


def box_of_walls(width, depth, **heights):
    corners = [(0, 0), (width, 0), (width, depth), (0, depth), (0, 0)]
    return [sheet(corners[n], corners[n + 1], **heights) for n in range(4)]


@pytest.mark.parametrize("degrees", [0, 33])
def test_a_wall_with_a_doorway_parts_two_rooms(degrees):
    between = sheet((4, 0), (4, 2.5)), sheet((4, 3.4), (4, 5))
    context = scanned(level(7, 5, 0), *box_of_walls(7, 5), *between, degrees=degrees)
    building = building_of(context)
    assert [shape.area for shape in building.shapes] == pytest.approx([20, 15], rel=0.04)
    (doorway,) = building.openings
    assert np.linalg.norm(np.subtract(doorway.end, doorway.start)) == pytest.approx(0.9, abs=0.15)
    assert all(wall.seen for wall in building.walls)
    assert building.storeys[0].ceiling is None


def test_a_side_that_was_not_seen_is_inferred_and_widens_the_error():
    whole, open_ = (scanned(level(5, 4, 0), *box_of_walls(5, 4)[:count]) for count in (4, 2))
    assert sum(not wall.seen for wall in building_of(open_).walls) == 2
    assert building_of(open_).rooms[0].error > 3 * building_of(whole).rooms[0].error


def test_a_second_storey_is_a_level_that_the_camera_walked_over():
    levels = [level(5, 4, z) for z in (0, 2.5, 2.8)]
    context = scanned(*levels, *box_of_walls(5, 4, high=5.2))
    poses = [np.eye(4) for _ in range(4)]
    for pose, height in zip(poses, (1.4, 1.4, 4.7, 4.7), strict=True):
        pose[:3, 3] = 2, 2, height
    path = tuple(Viewpoint(n, None, None, pose, None) for n, pose in enumerate(poses))
    context = replace(context, trajectory=path)
    lower, upper = building_of(context).storeys
    assert (lower.ceiling, upper.floor) == pytest.approx((2.5, 2.8), abs=0.06)


def test_no_object_runs_through_a_wall():
    points = np.array([(x, y, 0.8) for x in np.arange(3.5, 5.5, STEP) for y in (1, 1.2, 1.5)])
    vanity = thing("bathroom vanity", (4.5, 1.25, 0.8), (2, 0.5, 0.1), points=points)
    context = scanned(level(5, 4, 0), *box_of_walls(5, 4), things=[vanity])
    (cut,) = enclosed(context, np.empty((0, 3))).instances
    assert cut.box.corners[:, 0].max() == pytest.approx(5, abs=0.13)


def test_a_built_structure_is_stored_and_an_old_store_gains_it(room_store):
    built = crossgate.load("room", store=room_store)
    assert len(built.structure.rooms) == 1
    old = replace(built, structure=None)
    assert building_of(old).shapes[0].area == pytest.approx(building_of(built).shapes[0].area, 0.03)


def test_roomplan_gives_walls_doors_and_a_room(data):
    (name,) = crossgate.import_boxes(data / "captures/roomplan.json", format="roomplan")
    structure = crossgate.load(name).structure
    assert len(structure.walls) == 4
    assert sorted(one.kind for one in structure.openings) == ["door", "door", "window"]
    assert float(crossgate.ask(name, "How big is the room?").skill_answer) == pytest.approx(
        17.6, 0.03
    )
    assert crossgate.ask(name, "How many chairs are there?").skill_answer == "6"


def test_rooms_are_named_split_and_joined_and_that_can_be_undone():
    Store().save(flat())

    def said(question):
        return crossgate.ask("flat", question).skill_answer

    crossgate.correct("flat", "name-room", "Guest room", at="bed")
    assert said("Which room is the bed in?") == "guest room"
    assert said("How many chairs are in the guest room?") == "1"
    crossgate.correct("flat", "split-room", at=(5, 2), toward=(7, 2))
    assert said("How many rooms are there?") == "3"
    assert said("How many chairs are in the kitchen?") == "1"
    crossgate.correct("flat", "join-rooms", at="stove", toward=(6, 4))
    assert said("How many chairs are in the kitchen?") == "2"
    with pytest.raises(crossgate.CrossgateError, match="No room is at"):
        crossgate.correct("flat", "name-room", "garage", at=(40, 2))
    crossgate.correct("flat", "undo", 1)
    assert said("Which room is the bed in?") == "bedroom"


def test_the_plan_is_square_to_the_walls_and_exports_hold_the_rooms(tmp_path):
    context = scene(*turned(two_rooms(), 25))
    plan = floor_plan(context, 600)
    sides = [np.ptp(shape.points, axis=0) for shape in plan.shapes if shape.style == "wall"]
    assert len(sides) == 5
    assert np.min(sides, axis=1).max() < 1
    assert {"BEDROOM", "KITCHEN"} <= {label.text for label in plan.labels}
    crossgate.export(context, out=tmp_path / "plan.geojson")
    parts = [
        one["properties"] for one in json.loads((tmp_path / "plan.geojson").read_text())["features"]
    ]
    assert sorted(one["kind"] for one in parts if "kind" in one) == ["bedroom", "door", "kitchen"]
