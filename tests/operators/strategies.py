import numpy as np
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from crossgate.operators import WORLD, Box, Frame, Point, Pose

ELSEWHERE = Frame("elsewhere")

vectors = st.tuples(*[st.floats(-5, 5)] * 3).map(np.array)
points = vectors.map(Point)
sizes = st.tuples(*[st.floats(0.1, 3)] * 3).map(np.array)
turns = vectors.map(lambda vector: Rotation.from_rotvec(vector).as_matrix())
yaws = st.floats(0, 360).map(lambda yaw: Rotation.from_euler("z", yaw, degrees=True).as_matrix())
boxes = st.builds(Box, vectors, sizes, turns)


def poses(parent=ELSEWHERE, child=WORLD, rotations=turns):
    return st.builds(Pose, rotations, vectors, st.just(parent), st.just(child))
