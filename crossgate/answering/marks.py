"""The frames in which to point an object out to a VLM."""

from crossgate.context import Context, Observation


def best_views(context: Context, instance: int) -> list[Observation]:
    """Those with a picture, starting with the one that shows most of it whole."""
    pictured = {view.frame for view in context.trajectory if view.image}
    own = (s for s in context.observations if s.instance == instance and s.frame in pictured)
    return sorted(own, key=lambda seen: (seen.touches_edge, -seen.point_count))
