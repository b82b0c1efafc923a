"""A reader for a folder whose `scan.json` lists its frames.

{"K": 3x3, "frames": [{"color": PATH, "depth": PATH, "T_world_camera": 4x4}, ...]}
"""

import json
from pathlib import Path

import numpy as np

from crossgate.plugins import Capture, View


class ScanJsonReader:
    def recognises(self, path: Path) -> bool:
        return (path / "scan.json").is_file()

    def open(self, path: Path) -> Capture:
        scan = json.loads((path / "scan.json").read_text())
        views = [
            View(path / one["color"], path / one["depth"], np.array(one["T_world_camera"]))
            for one in scan["frames"]
        ]
        K = np.array(scan["K"])
        return Capture(path, views, skipped=0, K_color=K, K_depth=None, depth_units_per_metre=1000)
