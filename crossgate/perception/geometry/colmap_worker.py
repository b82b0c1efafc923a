"""One COLMAP step, run as `colmap_worker.py STEP FOLDER`. It imports nothing of crossgate."""

import json
import sys
from pathlib import Path
from typing import Any

import pycolmap

_MAX_IMAGE_SIDE = 800
_MIN_PLACED_FRAMES = 5
_MIN_TRACK_LENGTH = 3


def _views(model: Any) -> list[dict[str, Any]]:
    views = []
    for image in (model.images[number] for number in model.reg_image_ids()):
        T_camera_world = image.cam_from_world()
        points = []
        for seen in image.get_observation_points2D():
            point = model.points3D[seen.point3D_id]
            depth = (T_camera_world * point.xyz)[2]
            if depth > 0 and point.track.length() >= _MIN_TRACK_LENGTH:
                points.append([*seen.xy.tolist(), float(depth)])
        if points:
            views.append(
                {
                    "index": int(Path(image.name).stem),
                    "size": [image.camera.width, image.camera.height],
                    "camera": image.camera.params.tolist(),
                    "T_world_camera": T_camera_world.inverse().matrix().tolist(),
                    "points": points,
                }
            )
    return sorted(views, key=lambda view: view["index"])


def _map(database: Path, images: Path, folder: Path) -> list[dict[str, Any]]:
    with pycolmap.Database.open(database) as opened:
        if not opened.num_inlier_matches():
            return []
    # Global mapping starts from a guessed focal length unless the matches refine it first.
    pycolmap.calibrate_view_graph(database)
    options = pycolmap.GlobalPipelineOptions(random_seed=0)
    models = pycolmap.global_mapping(database, images, folder, options)
    # Separate models share no world, so only the largest is of use.
    views = max(map(_views, models.values()), key=len, default=[])
    return views if len(views) >= _MIN_PLACED_FRAMES else []


def main(step: str, folder: Path) -> None:
    database, images = folder / "database.db", folder / "images"
    pycolmap.set_random_seed(0)
    if step == "features":
        pycolmap.extract_features(
            database,
            images,
            camera_mode=pycolmap.CameraMode.SINGLE,
            reader_options=pycolmap.ImageReaderOptions(camera_model="SIMPLE_PINHOLE"),
            extraction_options=pycolmap.FeatureExtractionOptions(max_image_size=_MAX_IMAGE_SIDE),
        )
    elif step == "matches":
        pycolmap.match_sequential(database)
    else:
        (folder / "views.json").write_text(json.dumps(_map(database, images, folder)))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
