"""The other ways to install stay in step with pyproject.toml, and the small one needs no model."""

import json
import re
import shutil
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
import yaml

import crossgate
from crossgate.context.model import Appearance, Kind
from crossgate.perception.geometry import da3
from tests.support import SMALL_VLM, python, scene, thing, write_jsonl

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
FOR_MODELS = ("llguidance", "num2words", "pycolmap", "timm", "torch", "torchvision", "transformers")
WITHOUT_MODELS = f"""
import json, sys
import scipy.stats  # It cannot be imported while a None stands for torch.
sys.modules.update(dict.fromkeys({FOR_MODELS}))
from crossgate.cli import main
for words in json.loads(sys.argv[1]):
    sys.argv[1:] = words
    try:
        main()
    except SystemExit as end:
        print("exit", end.code)
"""


def name_of(requirement):
    return re.match(r"[\w-]+", requirement)[0]


def test_the_small_install_has_every_dependency_that_runs_no_model():
    listed = (ROOT / "requirements-ask.txt").read_text().splitlines()[1:]
    wanted = {one for one in PROJECT["dependencies"] if name_of(one) not in FOR_MODELS}
    # A full install gets this one through transformers.
    assert set(listed) == wanted | {"huggingface_hub"}


def test_stored_scenes_are_used_with_no_model_and_a_model_is_refused_in_one_line(tmp_path, vllm):
    shutil.copytree(ROOT / "tests/context/format-1", tmp_path / "default-store")
    box = {"scene": "den", "label": "bed", "center": [0, 0, 0.3], "size": [2, 1, 0.6]}
    write_jsonl(tmp_path / "boxes.jsonl", box)
    question = "How many beds are there?"
    write_jsonl(tmp_path / "q.jsonl", {"scene": "den", "question": question, "ground_truth": "1"})
    commands = [
        ["import", "boxes.jsonl", "--format", "boxes"],
        ["answer", "q.jsonl", "--out", "a.jsonl"],
        ["score", "q.jsonl", "a.jsonl"],
        ["correct", "den", "rename", "bed", "bench"],
        ["show", "room"],
        ["report", "room", "--out", "room.html"],
        ["ask", "room", "How many sofas are there?", "--vlm", vllm.url],
        ["ask", "den", question, "--vlm", SMALL_VLM],
    ]
    done = python("-c", WITHOUT_MODELS, json.dumps(commands), cwd=tmp_path)
    assert re.findall("^exit (.*)", done.stdout, re.MULTILINE) == [*"00000001"], done.stderr
    assert json.loads((tmp_path / "a.jsonl").read_text())["prediction"] == "1"
    assert "image_url" in vllm.seen[0]["parts"]
    assert re.search("torch is not installed.*pip install", done.stderr.splitlines()[-1])


def test_with_no_model_a_new_name_goes_to_the_video_and_a_build_says_what_is_missing(
    monkeypatch, room_capture
):
    for name in FOR_MODELS:
        monkeypatch.setitem(sys.modules, name, None)
    looks = Appearance(np.full(768, 768**-0.5), 0.9)
    room = scene(thing("bed", (0, 0, 0), appearance=looks), kind=Kind.DENSE_DEPTH)
    row = crossgate.ask(room, "How tall is the hurdygurdy?")
    assert row.route == "video" and "torch is not installed" in row.reason
    with pytest.raises(crossgate.CrossgateError, match="pycolmap is not installed"):
        crossgate.build(room_capture, geometry="colmap")


def test_the_images_install_what_the_project_declares():
    cpu, cuda = ((ROOT / name).read_text() for name in ("Dockerfile", "Dockerfile.cuda"))
    extras = ",".join(re.findall(r"'\.\[(.*)\]'", cpu + cuda)).split(",")
    assert {"da3", "ray"} <= set(extras) <= PROJECT["optional-dependencies"].keys()
    assert da3.INSTALL.split()[-1] in cuda


def test_compose_opens_ports_to_this_machine_only():
    services = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"].values()
    ports = [port for service in services for port in service.get("ports", ())]
    assert sorted(ports) == ["127.0.0.1:4200:4200", "127.0.0.1:8000:8000", "127.0.0.1:8765:8765"]


def test_compose_lets_no_other_web_page_call_its_servers():
    services = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
    server, client = (services[name]["environment"] for name in ("prefect", "crossgate"))
    assert server["PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS"] == "http://127.0.0.1:4200"
    # Compose refuses to start if a variable that is marked with `:?` is empty.
    assert ":?" in server["PREFECT_SERVER_API_AUTH_STRING"]
    assert client["PREFECT_API_AUTH_STRING"] == server["PREFECT_SERVER_API_AUTH_STRING"]
    assert "--allowed-origins=[]" in services["vllm"]["command"]
