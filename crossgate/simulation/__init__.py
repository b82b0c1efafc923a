"""Rendered rooms whose truth is known."""

from crossgate.simulation.export import write_capture, write_timed_capture
from crossgate.simulation.render import camera_pose
from crossgate.simulation.room import Furniture, Room, living_room

__all__ = [
    "Furniture",
    "Room",
    "camera_pose",
    "living_room",
    "write_capture",
    "write_timed_capture",
]
