"""Every threshold that shapes a structure. Lengths are in metres."""

from dataclasses import dataclass


@dataclass(frozen=True)
class StructureOptions:
    # A floor or a ceiling is a level slab of points, this thick and with this much area.
    slab: float = 0.1
    least_slab_area: float = 1.5
    least_storey: float = 2.0
    # A floor's camera is held between these heights, in at least this share of the frames.
    camera_heights: tuple[float, float] = (0.7, 2.0)
    least_camera_share: float = 0.05

    # Furniture stands on floor too, so everything up to the lintels shows how far that goes.
    lintel: float = 1.95
    cell: float = 0.05
    bridged: float = 0.6
    # Points between these heights may be of a wall, and one that parts rooms rises past the third.
    wall_heights: tuple[float, float] = (0.3, 2.6)
    partition_height: float = 1.7
    # Square metres of points that make a line: along the main axes, and at any other angle.
    least_wall_area: float = 0.4
    least_slanted_area: float = 2.0
    wall_reach: float = 0.1
    # Where no wall was seen, an outline may run along lines this far apart.
    spare_line_step: float = 0.4
    # In square metres of misjudged floor: what a metre of outline costs where there is no wall.
    outline_cost: float = 0.35
    # What a square metre of room costs in which nothing was seen.
    unseen_cost: float = 0.6
    # A line nearer than this to the outline is the front of some furniture.
    deepest_furniture: float = 0.75
    shortest_partition: float = 0.6

    # A wall that ends this near to another meets it. Up to a door's width, the gap is an opening.
    joint: float = 0.35
    widest_door: float = 1.4
    thickest_wall: float = 0.2
    # A box that is thicker than this holds a bent or slanted wall, whose line it does not give.
    thickest_wall_box: float = 0.7
    least_room_area: float = 1.5
    narrowest_room: float = 0.8

    # Shares of a room's area: the error of walls that were seen, of a floor's box alone, and of
    # the span of the objects.
    outline_error: float = 0.04
    floor_box_error: float = 0.12
    span_error: float = 0.3


OPTIONS = StructureOptions()
