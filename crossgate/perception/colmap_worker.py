"""One COLMAP step, run as `colmap_worker.py STEP FOLDER [FOCAL [RADIAL]]`. It prints JSON."""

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
_PROBE_STEPS = 8
# Each frame is matched with those this many later, and with those elsewhere that look most like it.
_STEPS_AHEAD, _LOOP_PAIRS = (1, 2, 3, 5, 8), 4
# As shares of the longer side, from a telephoto to a view of 110°.
_UNDISTORTED_FOCALS, _KNOTS = np.geomspace(8, 0.35, 240), 17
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
            "lens": _lens(image.camera),
        }
        for image in (model.images[number] for number in model.reg_image_ids())
    ]


def _lens(camera: Any) -> dict[str, Any]:
    is_flat = camera.is_perspective()
    K = camera.calibration_matrix() if is_flat else np.eye(3)
    numbers = dict(
        zip(("fx", "fy", "cx", "cy"), K[[0, 1, 0, 1], [0, 1, 2, 2]].tolist(), strict=True)
    )
    return numbers | {
        "width": camera.width,
        "height": camera.height,
        "model": camera.model.name,
        "distortion": camera.params[camera.extra_params_idxs()].tolist() if is_flat else [],
    }


def _undistortion(lens: dict[str, Any], size: list[int]) -> dict[str, Any] | None:
    """A pinhole of this size is widened until it would see past the picture, or that folds."""
    camera = pycolmap.Camera.create_from_model_name(
        0, lens["model"], 1, lens["width"], lens["height"]
    )
    focals = [lens["fx"], lens["fy"]][: len(camera.focal_length_idxs())]
    camera.params = [*focals, lens["cx"], lens["cy"], *lens["distortion"]]
    whole = np.array([camera.width, camera.height])
    centre = np.array([lens["cx"], lens["cy"]]) / whole
    grid = np.stack(np.meshgrid(*[np.linspace(0, 1, _KNOTS)] * 2), axis=-1)
    found, reach = None, np.zeros(())
    for focal in max(size) * _UNDISTORTED_FOCALS:
        rays = ((grid - centre) * size / focal).reshape(-1, 2)
        knots = camera.img_from_cam(np.column_stack([rays, np.ones(len(rays))])) / whole
        further = np.linalg.norm(knots - centre, axis=1)
        if not ((knots >= 0).all() and (knots <= 1).all() and (further >= reach - 1e-9).all()):
            break
        found, reach = (focal, knots), further
    if found is None:
        return None
    intrinsics = [found[0] / size[0], found[0] / size[1], *centre.tolist()]
    return {"intrinsics": intrinsics, "knots": found[1].T.reshape(2, _KNOTS, _KNOTS).tolist()}


def _map(
    database: Path, images: Path, folder: Path, focal: float = 0, radial: float = 0
) -> list[dict[str, Any]]:
    """Each piece that shares a world.

    `focal` is a share of the longer side. Alone it is held. With `radial`, both are first guesses.
    """
    with pycolmap.Database.open(database) as opened:
        if not opened.num_inlier_matches():
            return []
        for camera in opened.read_all_cameras() if focal else ():
            camera.focal_length = focal * max(camera.width, camera.height)
            camera.has_prior_focal_length = True
            if radial:
                _bend(camera, radial)
            opened.update_camera(camera)
    # Global mapping starts from a guessed focal length unless the matches refine it first.
    pycolmap.calibrate_view_graph(database, pycolmap.ViewGraphCalibrationOptions(random_seed=0))
    # Threads add up in a varying order, and the result would then differ from run to run.
    options = pycolmap.GlobalPipelineOptions(random_seed=0, num_threads=1)
    options.mapper.bundle_adjustment.ceres.solver_options.num_threads = 1
    options.mapper.bundle_adjustment.refine_focal_length = bool(radial) or not focal
    models = pycolmap.global_mapping(database, images, folder, options).values()
    pieces = ((model, _views(model)) for model in models)
    return [_report(model, views) for model, views in pieces if len(views) >= _MIN_PLACED_FRAMES]


def _report(model: Any, views: list[dict[str, Any]]) -> dict[str, Any]:
    side, is_pinhole = max(views[0]["size"]), len(views[0]["camera"]) == 3
    return {
        "views": views,
        "focal": views[0]["camera"][0] / side,
        "parallax": _parallax(model),
        "error": model.compute_mean_reprojection_error() * min(1, _MAX_IMAGE_SIDE / side),
        "radial": 0 if is_pinhole else views[0]["camera"][3],
        # This changes the model, so it comes last.
        "bent_lens": _bent_lens(model) if is_pinhole else None,
    }


def _bent_lens(model: Any) -> tuple[float, float]:
    """The focal length and the distortion that a few steps of adjustment lead to."""
    camera = next(iter(model.cameras.values()))
    _bend(camera, 0)
    options = pycolmap.BundleAdjustmentOptions(print_summary=False)
    options.ceres.solver_options.num_threads = 1
    options.ceres.solver_options.max_num_iterations = _PROBE_STEPS
    pycolmap.bundle_adjustment(model, options)
    return camera.focal_length / max(camera.width, camera.height), camera.params[3]


def _bend(camera: Any, radial: float) -> None:
    """The division model (Fitzgibbon, 2001) suits wide lenses, and inverts in closed form."""
    pinhole = camera.params.tolist()
    camera.model, camera.params = "SIMPLE_DIVISION", [*pinhole, radial]


def main(step: str, folder: Path, *lens: float) -> Any:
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
    elif step == "undistort":
        asked = json.loads((folder / "lenses.json").read_text())
        return [_undistortion(lens, asked["size"]) for lens in asked["lenses"]]
    elif step == "poses":
        return _poses(folder)
    else:
        # Calibration rewrites the matches, and a second try must start from the same ones.
        copy = Path(shutil.copy(database, folder / "mapped.db"))
        return _map(copy, images, folder, *lens)
    return None


if __name__ == "__main__":
    result = main(sys.argv[1], Path(sys.argv[2]), *map(float, sys.argv[3:]))
    print("\n" + json.dumps(result))
