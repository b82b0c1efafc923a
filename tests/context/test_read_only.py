import copy
import dataclasses
import pickle

import numpy as np
import pytest

import crossgate
from crossgate.context import Store
from tests.plugins.parts import DIAGONAL
from tests.support import scene, thing, write_jsonl


def parts(value):
    yield value
    if dataclasses.is_dataclass(value):
        value = tuple(getattr(value, field.name) for field in dataclasses.fields(value))
    for part in value if isinstance(value, tuple) else ():
        yield from parts(part)


@pytest.mark.parametrize(
    "passed", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_context_can_be_copied(room_store, passed):
    room = crossgate.load("room", store=room_store)
    assert passed(room).provenance == room.provenance


def test_no_part_of_a_context_can_be_changed_in_place(store):
    crossgate.correct("room", "scale", "sofa=3m", store=store)
    room = crossgate.load("room", store=store)
    derived = [(one.box.corners, one.box.sides) for one in room.instances]
    found = list(parts((room, *derived)))
    arrays = [part for part in found if isinstance(part, np.ndarray)]
    assert len(arrays) > 30 and not any(array.flags.writeable for array in arrays)
    assert not any(type(part) in (list, dict, set) for part in found)
    with pytest.raises(TypeError, match="read-only"):
        room.provenance.settings["frames"] = "1"


def test_a_plugin_that_edits_a_box_changes_no_later_answer(tmp_path):
    def careless(context, constraint):
        context.instances[0].box.size[:] *= 100

    Store().save(scene(thing("bed", (0, 0, 0.3), (2, 1, 0.6)), name="den"))
    asked = ("What is the diagonal of the bed?", "How long is the bed, in metres?")
    rows = ({"scene": "den", "question": question} for question in asked)
    skill = dataclasses.replace(DIAGONAL, measure=careless)
    first, second = crossgate.answer(write_jsonl(tmp_path / "q.jsonl", *rows), skills=[skill])
    assert float(second.prediction) == 2
    assert "read-only" in first.reason
