"""Every threshold that shapes fusion's output. They key the stage, so an edit rebuilds it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tolerances:
    """Lengths in metres that suit one density of points."""

    voxel: float
    gap: float
    """Points further apart belong to different things."""
    touch: float
    """Points this close, from two views, are the same surface."""
    surface_error: float
    depth_error: float
    """What is added to that, as a share of the depth, when one view is held against another."""
    min_points: int


@dataclass(frozen=True)
class FusionOptions:
    dense: Tolerances = Tolerances(0.02, 0.12, 0.05, 0.03, 0.02, 10)
    stereo: Tolerances = Tolerances(0.03, 0.15, 0.07, 0.08, 0.05, 8)
    sparse: Tolerances = Tolerances(0.02, 0.4, 0.08, 0.2, 0.05, 3)
    # The share of a frame that stereo gives depth to. Matched features alone reach far fewer.
    stereo_share: float = 0.1
    # With depth for fewer key frames than this, each must also speak for itself.
    placed_share: float = 0.9
    cloud_voxel: float = 0.05

    # Real captures stay under the first residual. Past the second, objects fall apart.
    usual_residual: float = 0.08
    most_residual: float = 0.2

    # The least that a floor holds: a share of all points, and a number of them.
    floor_share: float = 0.03
    floor_points: int = 30
    # Metres, and the relative error of a scale that rests on that alone.
    camera_height: float = 1.4
    camera_height_error: float = 0.25
    # Of poses that were only taken to be in metres.
    assumed_metres_error: float = 0.1
    # What no number of objects averages away, as one room's furniture and masks err together.
    shared_size_error: float = 0.06
    shared_sparse_size_error: float = 0.1
    # In standard deviations: how far usual sizes must be from a model's scale to cast doubt on it.
    scale_disagreement: float = 2.0
    # An object with fewer views is no cue to scale, and is never taken to move.
    least_views: int = 3

    # Shares of a frame: its edge, which takes in the black margin that undistortion leaves, and
    # the slack for a pose's error, which is also the width of a mask's rim.
    frame_edge: float = 0.03
    pixel_slack: float = 0.02
    # A share of the depth. What is this much further away is something else, behind.
    depth_step: float = 0.05
    # Of two masks in one frame, or two clouds: one that lies this much in the other repeats it.
    repeat_share: float = 0.7

    # Labelled masks merge in passes: so many times `touch`, and each least overlap. Sure merges
    # shape the groups before doubtful ones. The last allows for drift and far views.
    merge_passes: tuple[tuple[int, tuple[float, ...]], ...] = (
        (1, (0.8, 0.6, 0.4, 0.25)),
        (3, (0.5,)),
    )
    cross_label_overlap: float = 0.5
    # Of a surface or a volume: enough to show that two pieces are one thing.
    telling_overlap: float = 0.25
    # Two pieces that more of their frames tell apart are two things.
    most_apart: float = 1 / 3

    # Regions vote on the points of one cloud, with voxels of this size.
    vote_voxel: float = 0.03
    # A region shows a candidate if their IoU, on what both could see, is at least this.
    match_iou: float = 0.35
    # A frame has a say in a candidate if it sees this much of it.
    least_seen: float = 0.1
    # A point is a candidate's if over this share of its views that see the point say so.
    majority: float = 0.5
    # In metres. Lower points are the floor's, unless a region looks like what lies flat on it.
    floor_clearance: float = 0.04
    # A region's own points are kept if they are this near to those.
    vote_reach: float = 0.05
    # In log-odds that a candidate is a whole object, rounded from a logistic regression.
    rank_cosine: float = 30
    rank_detection_rate: float = 2.2
    rank_detected_box: float = 1.2
    rank_name: float = 1.2
    rank_points: float = 0.35
    # A candidate that lies this much within better ones is a part of them, unless it is this
    # likely and its name is not confused with theirs.
    part_share: float = 0.6
    sure_part: float = 0.6
    confusion: float = 0.15
    # In log-odds: the most that being rid of a fragment adds to the gain from a join.
    fragment_gain: float = 1.0
    # Below this, an object is not kept even as a doubtful one.
    least_chance: float = 0.1

    # What one view with a score of 1 adds to the chance that an object is real.
    view_support: float = 0.5
    region_support: float = 0.4
    # A frame that shows this much of an object should have found it.
    visible_share: float = 0.4
    # Of such frames: the share that finds a real object, and under which it is a ghost.
    usual_detection_rate: float = 0.5
    ghost_detection_rate: float = 0.15
    # However many views agree, a detector's masks leave out some of an object or take in more.
    mask_error: float = 0.05
    # In metres. What lies further behind a wall is no part of an object in front of it.
    wall_slack: float = 0.1

    # A detection was left if so many frames see through this share of it. An object moves if
    # this share of its detections were left.
    gone_share: float = 0.25
    least_witnesses: int = 2
    moved_share: float = 0.3


OPTIONS = FusionOptions()
