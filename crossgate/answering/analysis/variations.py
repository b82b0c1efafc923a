"""A scene as the solver's code gets it, and other versions that show how its answer holds up."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from crossgate.context import Context
from crossgate.operators import Box, Path
from crossgate.skills.binding import Role
from crossgate.skills.ego_frames import EgoFrame
from crossgate.skills.tracks import camera_of

WITHIN_ERRORS, SHUFFLED = 16, 12

_MISSED_SHARE = 0.2
Variables = dict[str, Any]


def variations(
    context: Context, roles: Sequence[Role], ego: EgoFrame | None, *, with_path: bool
) -> list[Variables]:
    """The scene as measured, then within its errors, then shuffled.

    All are in the ego frame. Without one the world is turned at random, since a quantity
    that needs no frame must not depend on its x and y.
    """
    random, contract = np.random.default_rng(0), context.contract
    to_frame = ego.pose.inverse() if ego else None
    path = camera_of(context).path if with_path else None

    def version(noise: float, shuffle: float) -> Variables:
        yaw = random.normal(0, ego.error) if ego else random.uniform(0, 360)
        turn = Rotation.from_euler("z", noise * yaw, degrees=True).as_matrix()
        scale = np.exp(noise * random.normal(0, contract.scale.error or 0))
        objects: dict[str, list[Box]] = {}
        for role in roles:
            kept = list(role.instances)
            if shuffle:
                kept = [kept[n] for n in random.integers(len(kept), size=random.integers(1, 8))]
            elif noise and not role.labelled:
                kept = [one for one in kept if random.random() > _MISSED_SHARE] or kept
            objects[role.name] = []
            for one in kept:
                box = to_frame.apply(one.box) if to_frame else one.box
                error = noise * np.array(one.size_error)
                center = box.center + box.R_world_box @ random.normal(0, error / 2)
                size = np.abs(random.normal(box.size, error))
                if shuffle:
                    center, size = random.normal(0, shuffle, 3), size * random.lognormal(0, 0.8, 3)
                moved = Box(scale * turn @ center, scale * size, turn @ box.R_world_box, box.frame)
                objects[role.name].append(moved)
        if not (path and to_frame):
            return {"objects": objects}
        places = (path.xyz @ to_frame.rotation.T + to_frame.translation) @ turn.T
        places = scale * places + random.normal(0, shuffle, places.shape)
        own: Path = replace(path, xyz=places, frame=to_frame.parent)
        return {"objects": objects, "camera_path": own}

    return [
        version(0, 0),
        *(version(1, 0) for _ in range(WITHIN_ERRORS)),
        *(version(1, spread) for spread in np.geomspace(0.1, 5, SHUFFLED)),
    ]
