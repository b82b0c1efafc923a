"""Backends that give each frame a pose and depth."""

from crossgate._registry import Registry
from crossgate.perception.interfaces import Geometry

GEOMETRY: Registry[Geometry] = Registry(
    "geometry backend",
    "crossgate.geometry",
    "estimate summary",
    {
        "sensor": f"{__name__}.sensor:SensorGeometry",
        "stereo": f"{__name__}.posed:StereoGeometry",
        "colmap": f"{__name__}.colmap:ColmapGeometry",
        "da3": f"{__name__}.da3:Da3Geometry",
        "depth": f"{__name__}.monocular:MonocularGeometry",
    },
)
