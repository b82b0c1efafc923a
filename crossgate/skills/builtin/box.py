"""An object's box, as the camera had it at one moment."""

import math

from crossgate.context import Context
from crossgate.query.constraint import Constraint
from crossgate.query.templates import OPENCV_AXES, TimedTemplate
from crossgate.skills.compounds import BoxValue
from crossgate.skills.evidence import Evidence, QualityFlag, flags_raised
from crossgate.skills.scale import scale_error, scale_flags
from crossgate.skills.skill import Skill
from crossgate.skills.tracks import at_the_moment

_BOX_TOLERANCE = 0.25


def box_in_camera(context: Context, constraint: Constraint) -> Evidence:
    """An object's oriented box in OpenCV camera axes."""
    camera, time, (role,) = at_the_moment(context, constraint)
    instance, share = role.instances[0], scale_error(context)
    box = camera.pose(time).inverse().apply(instance.box)
    lever = math.hypot(share, math.radians(camera.turn_error(time)))
    error = math.hypot(
        math.hypot(*instance.size_error) / 2,
        camera.error,
        camera.slack(time),
        lever * math.hypot(*box.center),
    )
    return Evidence(
        constraint,
        BoxValue(box, error),
        error,
        bindings={role.name: (instance.id,)},
        existence=instance.score,
        margin=_BOX_TOLERANCE * math.hypot(*box.size),
        flags=role.flags
        + camera.doubts(time)
        + scale_flags(context)
        + flags_raised({QualityFlag.TRUNCATED: any(instance.truncated)}),
    )


SKILL = Skill(
    name="box",
    measure=box_in_camera,
    frames=("camera",),
    sentence="at {at}, the box of the {a} in OpenCV camera axes, in meters, is {value}",
    description="one object, for its 3D box in the camera's axes at `start`",
    cues="bounding box",
    wording=[
        TimedTemplate(
            r"what is the oriented 3d bounding box of (?:object description: )?<a> in (?:the|an) "
            rf"(?:scannet )?opencv camera frame {OPENCV_AXES}\)\? c_lwh is the box-local "
            r"edge-length tuple in metres; c_central_point is signed camera-frame \(x,y,z\) in "
            r"metres; c_rotation_camera_from_box is the complete 3x3 box-to-camera orientation "
            r"matrix; c_heading is the readable summary degrees\(atan2\(r\[1,0\],r\[0,0\]\)\) "
            r"wrapped to \[-180,180\)\."
        ),
        TimedTemplate(
            r"in a randomly selected frame, what is the 3d bounding box in camera coordinates for "
            r"<a>\?"
        ),
        TimedTemplate(
            r"given a randomly selected frame, localize the 3d bounding box of <a> in camera "
            r"coordinates\."
        ),
        TimedTemplate(
            r"given a single frame, identify the 3d bounding box localization for <a>\. consider "
            r"dimensions, central point, and orientation in yaw, pitch, and roll\."
        ),
    ],
)
