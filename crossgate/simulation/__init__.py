"""Rendered rooms whose truth is known."""

from crossgate.simulation.export import write_capture
from crossgate.simulation.room import Furniture, Room, living_room

__all__ = ["Furniture", "Room", "living_room", "write_capture"]
