"""Storeys, walls, openings and rooms, from a scene's points or from its boxes."""

from crossgate.structure.building import Building, building_of, find_structure

__all__ = ["Building", "building_of", "find_structure"]
