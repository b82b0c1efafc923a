import shutil
from uuid import uuid4

import pytest

from benchmarks.library.served import served
from crossgate.context import Kind, Store
from tests.support import SENSED, scene, thing

CHAIR = (0.5, 0.5, 0.9)


@pytest.fixture(scope="session")
def home(room_store, tmp_path_factory):
    """One store and one server for all. A test that changes a scene saves its own."""
    return Store(shutil.copytree(room_store, tmp_path_factory.mktemp("served") / "store"))


@pytest.fixture(scope="session")
def server(home):
    with served(home.root) as running:
        yield running


@pytest.fixture
def client(server):
    return server.client


@pytest.fixture
def save_flat(home):
    def save(name, *more, key="k"):
        things = [
            thing("sofa", (0, 3, 0.4), (2, 0.9, 0.8), score=0.95),
            thing("chair", (3, 0, 0.45), CHAIR, score=0.9),
            thing("table", (0, 0, 0.35), (1.2, 0.7, 0.7), score=0.9),
            thing("chair", (4, 0, 0.45), CHAIR, score=0.45),
            thing("bed", (5, 3, 0.3), (2, 1.4, 0.6), score=0.4),
            thing("pillow", (1.1, 3, 0.4), (0.6, 0.9, 0.8), score=0.35),
            thing("toilet", (2, -2, 0.45), CHAIR, score=0.3),
            thing("tv", (-2, 1, 1), (1, 0.1, 0.6), score=0.25),
        ]
        made = scene(*things, *more, kind=Kind.DETECTED_BOXES, scale=SENSED, name=name, key=key)
        home.save(made, replace=True)
        return name

    return save


@pytest.fixture
def flat(save_flat):
    return save_flat(f"flat-{uuid4().hex[:6]}")
