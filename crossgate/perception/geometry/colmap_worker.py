"""One COLMAP step, run as `colmap_worker.py STEP FOLDER [FOCAL]`. It imports no crossgate."""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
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


def _parallax(model: Any) -> float:
    """The median, over points, of the widest angle between two views of one, in degrees."""
    eyes = {number: model.images[number].projection_center() for number in model.reg_image_ids()}
    cosines = []
    for point in model.points3D.values():
        rays = np.array([eyes[seen.image_id] - point.xyz for seen in point.track.elements])
        rays /= np.linalg.norm(rays, axis=1, keepdims=True)
        cosines.append((rays @ rays.T).min())
    return float(np.degrees(np.arccos(np.clip(np.median(cosines), -1, 1))))


def _map(database: Path, images: Path, folder: Path, focal: float | None) -> dict[str, Any]:
    """`focal`, a share of the longer side, is held fixed if it is given."""
    with pycolmap.Database.open(database) as opened:
        if not opened.num_inlier_matches():
            return {}
        for camera in opened.read_all_cameras() if focal else ():
            camera.focal_length = focal * max(camera.width, camera.height)
            camera.has_prior_focal_length = True
            opened.update_camera(camera)
    # Global mapping starts from a guessed focal length unless the matches refine it first.
    pycolmap.calibrate_view_graph(database, pycolmap.ViewGraphCalibrationOptions(random_seed=0))
    # Threads add up in a varying order, and the result would then differ from run to run.
    options = pycolmap.GlobalPipelineOptions(random_seed=0, num_threads=1)
    options.mapper.bundle_adjustment.ceres.solver_options.num_threads = 1
    options.mapper.bundle_adjustment.refine_focal_length = not focal
    models = pycolmap.global_mapping(database, images, folder, options).values()
    # Separate models share no world, so only the largest is of use.
    model = max(models, key=lambda model: model.num_reg_images(), default=None)
    if model is None or len(views := _views(model)) < _MIN_PLACED_FRAMES:
        return {}
    side = max(views[0]["size"])
    return {
        "views": views,
        "focal": views[0]["camera"][0] / side,
        "parallax": _parallax(model),
        "error": model.compute_mean_reprojection_error() * min(1, _MAX_IMAGE_SIDE / side),
    }


def main(step: str, folder: Path, focal: float | None) -> None:
    database, images = folder / "database.db", folder / "images"
    pycolmap.set_random_seed(0)
    if step == "features":
        mode = pycolmap.CameraMode.SINGLE
        reader = pycolmap.ImageReaderOptions(camera_model="SIMPLE_PINHOLE")
        # Left to the extraction, images are numbered as its threads finish them.
        pycolmap.Database.open(database).close()
        pycolmap.import_images(database, images, mode, options=reader)
        pycolmap.extract_features(
            database,
            images,
            camera_mode=mode,
            reader_options=reader,
            extraction_options=pycolmap.FeatureExtractionOptions(max_image_size=_MAX_IMAGE_SIDE),
        )
    elif step == "matches":
        verification = pycolmap.TwoViewGeometryOptions()
        verification.ransac.random_seed = 0
        # With several threads, the matcher finds fewer matches in some runs.
        matching = pycolmap.FeatureMatchingOptions(num_threads=1)
        pycolmap.match_sequential(database, matching, verification_options=verification)
    else:
        # Calibration rewrites the matches, and a second try must start from the same ones.
        copy = Path(shutil.copy(database, folder / "mapped.db"))
        (folder / "model.json").write_text(json.dumps(_map(copy, images, folder, focal)))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), float(sys.argv[3]) if sys.argv[3:] else None)
