"""One COLMAP step, run as `colmap_worker.py STEP FOLDER [FOCAL]`. It prints JSON."""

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
# Each frame is matched with those this many later, and with those elsewhere that look most like it.
_STEPS_AHEAD, _LOOP_PAIRS = (1, 2, 3, 5, 8), 4
_VISUAL_WORDS, _TRAINING_FEATURES = 64, 20_000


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


def _pairs(database: Path) -> str:
    """The pairs to match. Loops are found by VLAD (Jégou et al., 2010), which needs no weights."""
    from scipy.cluster.vq import kmeans2, vq

    with pycolmap.Database.open(database) as opened:
        images = sorted(opened.read_all_images(), key=lambda image: image.name)

        def features(image: Any) -> Any:
            return np.asarray(opened.read_descriptors(image.image_id).data, np.float32)

        share = 1 + _TRAINING_FEATURES // len(images)
        sample = np.concatenate([own[:: 1 + len(own) // share] for own in map(features, images)])
        looks = np.zeros((len(images), _VISUAL_WORDS, sample.shape[1]), np.float32)
        if len(sample) > 10 * _VISUAL_WORDS:
            words = kmeans2(sample, _VISUAL_WORDS, minit="points", rng=0)[0]
            for look, own in zip(looks, map(features, images), strict=True):
                nearest = vq(own, words)[0] if len(own) else np.zeros(0, int)
                np.add.at(look, nearest, own - words[nearest])
    looks /= np.linalg.norm(looks, axis=2, keepdims=True) + 1e-9
    flat = (looks - looks.mean(axis=0)).reshape(len(images), -1)
    pairs = set()
    for a, likeness in enumerate(flat @ flat.T):
        pairs |= {(a, a + step) for step in _STEPS_AHEAD if a + step < len(images)}
        elsewhere = [b for b in np.argsort(-likeness).tolist() if abs(a - b) > max(_STEPS_AHEAD)]
        pairs |= {(min(a, b), max(a, b)) for b in elsewhere[:_LOOP_PAIRS]}
    return "".join(f"{images[a].name} {images[b].name}\n" for a, b in sorted(pairs))


def _poses(folder: Path) -> list[dict[str, Any]]:
    model = pycolmap.Reconstruction(folder)
    return [
        {
            "name": image.name,
            "pose": [*image.cam_from_world().inverse().matrix().tolist(), [0, 0, 0, 1]],
            "model": image.camera.model.name,
            "size": [image.camera.width, image.camera.height],
            "K": image.camera.calibration_matrix().tolist(),
        }
        for image in (model.images[number] for number in model.reg_image_ids())
    ]


def _map(database: Path, images: Path, folder: Path, focal: float | None) -> list[dict[str, Any]]:
    """Each piece that shares a world. `focal`, a share of the longer side, is held if given."""
    with pycolmap.Database.open(database) as opened:
        if not opened.num_inlier_matches():
            return []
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
    pieces = ((model, _views(model)) for model in models)
    return [_report(model, views) for model, views in pieces if len(views) >= _MIN_PLACED_FRAMES]


def _report(model: Any, views: list[dict[str, Any]]) -> dict[str, Any]:
    side = max(views[0]["size"])
    return {
        "views": views,
        "focal": views[0]["camera"][0] / side,
        "parallax": _parallax(model),
        "error": model.compute_mean_reprojection_error() * min(1, _MAX_IMAGE_SIDE / side),
    }


def main(step: str, folder: Path, focal: float | None) -> Any:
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
        (folder / "pairs.txt").write_text(_pairs(database))
        pairing = pycolmap.ImportedPairingOptions(match_list_path=folder / "pairs.txt")
        pycolmap.match_image_pairs(database, matching, pairing, verification)
    elif step == "poses":
        return _poses(folder)
    else:
        # Calibration rewrites the matches, and a second try must start from the same ones.
        copy = Path(shutil.copy(database, folder / "mapped.db"))
        return _map(copy, images, folder, focal)
    return None


if __name__ == "__main__":
    result = main(sys.argv[1], Path(sys.argv[2]), float(sys.argv[3]) if sys.argv[3:] else None)
    print("\n" + json.dumps(result))
