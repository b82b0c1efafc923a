"""The fixed sentences of STI-Bench, ReSTI and DSI-Bench.

STI-Bench and ReSTI keep an interval and descriptions of objects beside each question. They come
before it here: "From 2 s to 5 s. Object description: A red car. What is …".
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from crossgate.operators import Axes
from crossgate.skills.compounds import read_pose
from crossgate.skills.constraint import (
    END,
    START,
    CameraFrame,
    Constraint,
    Dimension,
    Quantity,
)
from crossgate.skills.parser.making import NAME, make
from crossgate.skills.parser.timed import make_timed
from crossgate.skills.parser.times import MOMENT, Interval, moment_in, take_interval
from crossgate.skills.units import UNIT_PATTERN, unit_spelled

_PREAMBLE = re.compile(
    rf"(?:from (?P<start>{MOMENT}) to (?P<end>{MOMENT})\. )?"
    r"(?:(?:target )?object(?P<two>s)?(?: description)?: (?P<described>[^?]{1,600}?) "
    r"(?=(?:what|which|given|taking|viewed) (?:is|of|option|the|a|from) |in a randomly |"
    r"(?:at|between) (?:t=|\d|zero|source)))?"
)
_UNIT = re.compile(rf" \(unit: ({UNIT_PATTERN})\)$")
_SOURCE_FRAME = re.compile(r"zero-based source frame \d+ \(\d+ fps; video timestamp ([^)]{1,40})\)")
_LIKELY = r"(?:most likely |most appropriate |approximate )?"
_OPENCV = r"\(\+x right, \+y down, \+z forward"
_POSE = r"(?P<pose>\{[^{}]{1,600}\})"
_POSES = [
    (re.compile(pattern), axes)
    for pattern, axes in (
        (
            rf"given the initial pose: {_POSE},? estimate and select the most likely camera pose "
            rf"at (?P<end>{MOMENT}) in the same coordinate frame, using only the rgb video\.",
            Axes.OPENCV,
        ),
        (
            rf"given the camera pose at (?P<start>{MOMENT}) in the waymo world coordinate frame: "
            rf"{_POSE}, what is the camera pose in the same coordinate frame at "
            rf"(?P<end>{MOMENT})\?",
            Axes.VEHICLE,
        ),
        (
            rf"taking the camera pose at (?P<start>{MOMENT}) as the identity and expressing the "
            rf"result in the opencv camera frame of that instant {_OPENCV}; translation in "
            rf"meters\), what is the camera pose at (?P<end>{MOMENT})\?",
            Axes.OPENCV,
        ),
        (
            rf"given the initial pose: {_POSE},? estimate and select the most likely camera pose "
            rf"in 3d space using only the rgb video when (?P<end>{MOMENT}), ensuring it most "
            r"closely matches the ground truth\.",
            None,
        ),
        (
            rf"given the (?:initial|camera) pose(?: at (?P<start>{MOMENT}))?: {_POSE},? what is "
            rf"the camera(?:'s)? pose at (?P<end>{MOMENT})\?",
            None,
        ),
    )
]


class _Rule(NamedTuple):
    pattern: re.Pattern[str]
    quantity: Quantity
    settings: dict[str, Any]


def _rule(quantity: Quantity, pattern: str, **settings: Any) -> _Rule:
    """`<a>` and `<b>` are objects, and `<who>` is the camera or an object. Times are left out."""
    pattern = pattern.replace(
        "<who>", r"(?:the camera(?P<either> or object)?|<a>(?: or the camera)?)"
    )
    pattern = re.sub(r"<([ab])>", lambda slot: f"(?P<{slot[1]}>{NAME})", pattern)
    return _Rule(re.compile(pattern), quantity, settings)


_VERTICAL = (
    r"\? height is the vertical extent of the object's bounding box in the gravity-aligned scene "
    r"frame; length and width are its larger and smaller horizontal extents\."
)
_ALONG_HEADING = (
    r"(?: in meters)?\? length, width and height are the box dimensions along its heading, "
    r"across it, and vertically\."
)
_WHAT = rf"what is the {_LIKELY}"
_MAGNITUDE = "what is the magnitude of the "
_OVER_TIME = r"\(displacement divided by elapsed time\)"
_WINDOWS = ", from velocities over 1-second central windows"
_FROM_CAMERA = "what is the distance from the camera to the "
_OWN_START = r"relative to his/her/its (?:own )?starting orientation and location\?"
_RULES = (
    _rule(
        Quantity.DISPLACEMENT,
        rf"{_WHAT}displacement \(straight-line distance\) of <who>(?: between two frames)?\?",
    ),
    _rule(Quantity.DISPLACEMENT, r"what is the camera's displacement\?"),
    _rule(
        Quantity.PATH_LENGTH, rf"{_WHAT}trajectory length \(total distance traveled\) of <who>\?"
    ),
    _rule(
        Quantity.VELOCITY,
        rf"{_MAGNITUDE}camera's average velocity(?: {_OVER_TIME}|, computed as straight-line "
        r"endpoint displacement divided by elapsed time)\?",
    ),
    _rule(Quantity.VELOCITY, rf"{_MAGNITUDE}average velocity {_OVER_TIME} of <who>\?"),
    _rule(
        Quantity.SPEED,
        r"what is the camera's speed, measured over a 1-second window centered on that instant\?",
    ),
    _rule(
        Quantity.SPEED,
        rf"{_WHAT}(?:average )?speed of <who>(?: over the specified time interval)?\?",
    ),
    _rule(
        Quantity.ACCELERATION,
        rf"{_MAGNITUDE}(?:camera's acceleration|acceleration of <who>){_WINDOWS}\?",
    ),
    _rule(
        Quantity.HEADING_CHANGE,
        r"what is the signed horizontal heading change of the camera\? project the camera's "
        r"optical-forward direction onto the plane perpendicular to gravity\. positive angles are "
        r"counterclockwise about \+up when viewed from above; report the wrapped angle in "
        r"\[-180°, 180°\)\.",
    ),
    _rule(Quantity.HEADING_CHANGE, rf"{_WHAT}change in orientation of the camera\?"),
    _rule(
        Quantity.TRAJECTORY,
        r"which (?:option best|of the following options most accurately) describes the camera's "
        r"movement trajectory\?(?: distances are path lengths along the trajectory and turns are "
        r"net heading changes\.)?",
    ),
    _rule(
        Quantity.MOUNTING,
        r"what is the orientation of the camera mounted on the moving car relative to the car's "
        r"forward direction\?",
    ),
    _rule(
        Quantity.SIZE,
        rf"{_WHAT}height of <a>(?:{_VERTICAL}|{_ALONG_HEADING})",
        dimension=Dimension.HEIGHT,
    ),
    _rule(Quantity.SIZE, rf"{_WHAT}length of <a>{_VERTICAL}", dimension=Dimension.LONGER_SIDE),
    _rule(Quantity.SIZE, rf"{_WHAT}width of <a>{_VERTICAL}", dimension=Dimension.SHORTER_SIDE),
    _rule(
        Quantity.SIZE,
        rf"{_WHAT}length of <a>{_ALONG_HEADING}",
        dimension=Dimension.LENGTH,
        own_axes=True,
    ),
    _rule(
        Quantity.SIZE,
        rf"{_WHAT}width of <a>{_ALONG_HEADING}",
        dimension=Dimension.WIDTH,
        own_axes=True,
    ),
    _rule(
        Quantity.SIZE,
        rf"{_WHAT}length \(longest bounding-box edge\) of <a>\?",
        dimension=Dimension.LONGEST,
    ),
    _rule(
        Quantity.SIZE,
        rf"{_WHAT}width \(shortest bounding-box edge\) of <a>\?",
        dimension=Dimension.SHORTEST,
    ),
    *(
        _rule(
            Quantity.SIZE,
            rf"what is the most appropriate {word} of <a>\?",
            dimension=Dimension(word),
        )
        for word in ("length", "width", "height")
    ),
    _rule(
        Quantity.RANGE,
        rf"{_FROM_CAMERA}nearest (?:surface point|point of the bounding box) of <a>\?",
    ),
    _rule(Quantity.RANGE, rf"{_FROM_CAMERA}center of <a>\?", centres=True),
    _rule(Quantity.RANGE, r"what is the distance between the camera and <a> at the given frame\?"),
    _rule(
        Quantity.DISTANCE,
        rf"{_WHAT}minimum (?:(?:surface-to-surface|relative) distance between|distance between "
        r"the bounding boxes of) <a>,? and (?=the |an? )<b>\?",
    ),
    _rule(
        Quantity.BOX,
        r"what is the oriented 3d bounding box of (?:object description: )?<a> in (?:the|an) "
        rf"(?:scannet )?opencv camera frame {_OPENCV}\)\? c_lwh is the box-local edge-length "
        r"tuple in metres; c_central_point is signed camera-frame \(x,y,z\) in metres; "
        r"c_rotation_camera_from_box is the complete 3x3 box-to-camera orientation matrix; "
        r"c_heading is the readable summary degrees\(atan2\(r\[1,0\],r\[0,0\]\)\) wrapped to "
        r"\[-180,180\)\.",
    ),
    _rule(
        Quantity.BOX,
        r"in a randomly selected frame, what is the 3d bounding box in camera coordinates for "
        r"<a>\?",
    ),
    _rule(
        Quantity.BOX,
        r"given a randomly selected frame, localize the 3d bounding box of <a> in camera "
        r"coordinates\.",
    ),
    _rule(
        Quantity.BOX,
        r"given a single frame, identify the 3d bounding box localization for <a>\. consider "
        r"dimensions, central point, and orientation in yaw, pitch, and roll\.",
    ),
    _rule(
        Quantity.RELATION,
        r"viewed from the camera: relative to <a>, is <b> to the left, to the right, closer to the "
        r"camera, farther from the camera, or directly above\? choose the single dominant "
        r"relation\.",
    ),
    _rule(Quantity.RELATION, r"what is the positional relationship of <b> relative to <a>\?"),
    _rule(
        Quantity.MOTION,
        r"in this video clip, relative to its starting orientation and location, how is the "
        r"observer's location moving\?",
    ),
    _rule(
        Quantity.MOTION,
        rf"in this video clip, how is <a>'s location moving in the 3d scene {_OWN_START}",
        own_axes=True,
    ),
    _rule(
        Quantity.RANGE_CHANGE,
        r"how does the distance between the observer and <a> change in this video\?",
    ),
    _rule(
        Quantity.BEARING_CHANGE,
        r"in this video, how does the observer's position change relative to <a>'s own "
        r"orientation\?",
        own_axes=True,
    ),
)


def read_time_benchmark(text: str, options: Sequence[str]) -> Constraint | None:
    preamble = _PREAMBLE.match(text)
    assert preamble is not None
    text, unit = text[preamble.end() :], None
    if spelled := _UNIT.search(text):
        text, unit = text[: spelled.start()], unit_spelled(spelled[1])
    if pose := _read_pose(text):
        return pose
    text, interval = take_interval(_SOURCE_FRAME.sub(r"\1", text))
    beside: Interval | None = None
    if preamble["start"]:
        beside = moment_in(preamble["start"]), moment_in(preamble["end"])
    if interval in (None, (START, END)):
        interval = beside or interval

    for pattern, quantity, settings in _RULES:
        if match := pattern.fullmatch(text):
            found = match.groupdict()
            names = [name for slot in "ab" if (name := found.get(slot))]
            # A description can say more of an object than the question does, and all of it counts.
            if preamble["described"] and (names or found.get("either")):
                described = preamble["described"].partition("; condition object")[0]
                count, names = len(names) or 1, [described]
                if preamble["two"]:
                    names = described.split(". and ")
                if len(names) != count or quantity is Quantity.RELATION:
                    return None
            if quantity is Quantity.SIZE:
                interval = None
            return make_timed(quantity, names, options, interval, unit=unit, **settings)
    return None


def _read_pose(text: str) -> Constraint | None:
    for pattern, axes in _POSES:
        if match := pattern.fullmatch(text):
            found = match.groupdict()
            start = moment_in(found["start"]) if found.get("start") else START
            given = tuple(map(float, read_pose(found["pose"]).flat)) if "pose" in found else None
            frame = CameraFrame(at=start, given=given, axes=axes)
            return make(Quantity.POSE, frame=frame, start=start, end=moment_in(match["end"]))
    return None
