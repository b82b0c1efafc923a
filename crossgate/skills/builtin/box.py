"""An object's box, as the camera had it at one moment."""

import math

from crossgate.context import Context, Instance
from crossgate.query.constraint import Constraint
from crossgate.query.templates import OPENCV_AXES, TimedTemplate
from crossgate.skills.compounds import BoxValue
from crossgate.skills.evidence import Evidence, QualityFlag
from crossgate.skills.scale import scale_error, scale_flags
from crossgate.skills.skill import Skill
from crossgate.skills.tracks import camera_at
from crossgate.skills.worlds.voting import Reading, of_objects, with_flags

_BOX_TOLERANCE = 0.25


def box_in_camera(context: Context, constraint: Constraint) -> Evidence:
    """An object's oriented box in OpenCV camera axes."""
    (camera, time), share = camera_at(context, constraint.frame), scale_error(context)
    lever = math.hypot(share, math.radians(camera.turn_error(time)))

    def read(instance: Instance) -> Reading:
        box = camera.pose(time).inverse().apply(instance.box)
        own_error = math.hypot(*instance.size_error) / 2
        error = math.hypot(
            own_error, camera.error, camera.slack(time), lever * math.hypot(*box.center)
        )
        flags = {QualityFlag.TRUNCATED: any(instance.truncated), QualityFlag.NEAR_BOUNDARY: False}
        return Reading(BoxValue(box, error), error, _BOX_TOLERANCE * math.hypot(*box.size), flags)

    return with_flags(
        of_objects(context, constraint, read), *camera.doubts(time), *scale_flags(context)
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
