"""Each JSON file is what `interface.py` printed for that release. None is ever made again."""

import json
from pathlib import Path

import numpy as np
import pytest

import crossgate
from crossgate import CrossgateError, VlmSettings
from tests.released.interface import interface
from tests.support import cli, scene


@pytest.fixture(params=["ac9359d", "11ec70a"])
def released(request):
    return json.loads(Path(__file__).with_name(f"{request.param}.json").read_text())


def test_every_released_name_argument_and_flag_is_as_it_was(released):
    now = interface()
    # One `--against` means what it did, and more may now follow it.
    released["crossgate score --against"] = released["crossgate score --against"].replace(
        "repeats False", "repeats True"
    )
    # A scene means what it did, and may now be left out.
    released["crossgate.export(scene)"] = "0 None"
    released["crossgate export argument 0"] = "nargs 1, required False"
    assert {name: now.get(name) for name in released} == released


def test_nothing_new_is_required_of_a_released_call(released):
    now = interface()
    for name in now.keys() - released.keys():
        owner = name.split("(")[0].split(" -")[0].split(" argument")[0]
        is_required = now[name].endswith(" required") or "required True" in now[name]
        assert not (is_required and owner in released), name


def test_the_version_is_printed():
    assert cli("--version").stdout == f"crossgate {crossgate.__version__}\n"


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: crossgate.build(["a.mp4"]), "inputs"),
        (lambda: crossgate.build("a.mp4", frames="many"), "frames"),
        (lambda: crossgate.build("a.mp4", labels=[1]), "labels"),
        (lambda: crossgate.build("a.mp4", replace="perhaps"), "replace"),
        (lambda: crossgate.ask(3, "How many?"), "scene"),
        (lambda: crossgate.ask("room", None), "question"),
        (lambda: crossgate.ask("room", "Which?", options="left"), "options"),
        (lambda: crossgate.answer([{"question": "How many?"}]), "questions"),
        (lambda: crossgate.load(scene()), "scene"),
        (lambda: crossgate.save("room"), "context"),
        (lambda: crossgate.measure(scene(), "count", ["sofa"]), "objects"),
        (lambda: crossgate.simulate(out="x", faults={"missed": "some"}), "faults"),
        (lambda: crossgate.from_arrays([], [], [1]), "masks"),
        (lambda: crossgate.from_arrays([["a"]], [[1]], {}), "arrays of numbers"),
        (lambda: VlmSettings("none", frames="some"), "frames"),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(call, named):
    with pytest.raises(CrossgateError, match=named) as raised:
        call()
    assert isinstance(raised.value, TypeError)


def test_numbers_and_paths_of_other_types_are_taken(room_capture):
    (name,) = crossgate.build(room_capture, frames=np.int64(2), name=Path("den"))
    assert sum(bool(view.image) for view in crossgate.load(name).trajectory) == 2
    assert VlmSettings("none", timeout=None, max_tokens=1e3).max_tokens == 1000
    assert VlmSettings("none", frames="8", formalise="no") == VlmSettings(
        "none", frames=8, formalise=False
    )
