import polars as pl
import pytest
from PIL import Image

import crossgate
from crossgate import VlmSettings
from crossgate.answering.layouts import split_options
from crossgate.context import Store
from crossgate.pipeline.maintenance.upkeep import prune
from tests.support import noise, write_jsonl


@pytest.fixture
def pictures(tmp_path):
    for name, shape in (("b.png", (60, 80)), ("a.jpg", (80, 50))):
        Image.fromarray(noise(1, shape)[0]).save(tmp_path / name)
    return [tmp_path / "b.png", tmp_path / "a.jpg"]


@pytest.mark.parametrize(
    "text",
    [
        "Where is plan B. now?\nOptions: A: Front left, B: Back, right",
        "Where is plan B. now? A. Front left B. Back, right",
        "Where is plan B. now?\nOptions:\nA. Front left\nB. Back, right",
    ],
)
def test_options_inside_a_question_are_set_apart(text):
    assert split_options(text) == ("Where is plan B. now?", ("A. Front left", "B. Back, right"))


def test_stills_of_any_size_are_one_scene_in_the_order_given(pictures, sam3_folder, da3_folder):
    models = {"geometry": f"da3:{da3_folder / 'da3-small'}", "segmenter": f"sam3:{sam3_folder}"}
    assert crossgate.build(*pictures, name="hall", labels=["sofa"], **models) == ["hall"]
    views = crossgate.load("hall").trajectory
    first, second = (Image.open(Store().root / view.image) for view in views)
    assert first.size == second.size == (80, 60) and max(second.getpixel((2, 30))) < 10
    assert all(view.T_world_camera is not None for view in views)
    assert prune(Store())[0] == 0
    Store().remove("hall")
    prune(Store())
    assert not list(Store().root.glob("stills/*"))


@pytest.mark.models
def test_rows_with_paths_or_embedded_images_share_a_scene(pictures, vllm, tmp_path):
    vllm.say = lambda prompt: {"content": "B"}
    question = "Which way is the sofa in image 2?\nOptions: A: Left, B: Right"
    images = [{"bytes": path.read_bytes(), "path": None} for path in pictures]
    pl.DataFrame([{"question": question, "images": images}]).write_parquet(tmp_path / "q.parquet")
    rows = [{"question": question, "images": names} for names in (["b.png", "a.jpg"], ["gone.png"])]
    options = {"videos": tmp_path, "vlm": VlmSettings(vllm.url)}
    (embedded,) = crossgate.answer(tmp_path / "q.parquet", out=tmp_path / "a.csv", **options)
    named, missing = crossgate.answer(write_jsonl(tmp_path / "q.jsonl", *rows), **options)
    assert (embedded.prediction, named.prediction, missing.route) == ("B", "B", "error")
    assert "--profile paper" in crossgate.ask(embedded.scene, "How many chairs?").advice
    assert crossgate.scenes() == [embedded.scene]
    assert vllm.seen[0]["parts"][:4] == ["Image 1:", "image_url", "Image 2:", "image_url"]
