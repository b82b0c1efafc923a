import shutil
import threading

import pytest

import crossgate
from crossgate import CrossgateError
from crossgate.cli import store as store_commands
from crossgate.context import Store
from crossgate.pipeline import maintenance
from tests.support import cli, flip_a_bit, scene, stored, thing

FILES = [
    "scenes/room/current",
    "scenes/room/*/contract.parquet",
    "scenes/room/*/points.parquet",
    "scenes/room/*/checksums.json",
    "stages/frames/*/0000003.jpg",
    "stages/geometry/*/000000003.npz",
    "stages/masks/*/sofa-*/masks.parquet",
]


def without_settings(store):
    """A repair asks for the settings that were chosen, where the first build said `auto`."""
    return {k: v for k, v in stored(store).items() if not k.startswith("scenes") or "points" in k}


@pytest.mark.parametrize("pattern", FILES)
def test_one_flipped_bit_is_noticed_and_mended(store, room_store, pattern):
    (file,) = store.glob(pattern)
    flip_a_bit(file)
    (found,) = maintenance.verify(Store(store))["room"]
    assert found == file or (file.name == "checksums.json" and found.parent == file.parent)
    store_commands.verify(repair=True, store=store)
    assert not maintenance.verify(Store(store))
    assert without_settings(store) == without_settings(room_store)


@pytest.mark.parametrize("pattern", [FILES[2], FILES[4]])
def test_a_build_names_a_truncated_file_and_makes_it_again(store, room_capture, pattern, caplog):
    (file,) = store.glob(pattern)
    whole = file.read_bytes()
    file.write_bytes(whole[:20])
    crossgate.build(room_capture, store=store)
    assert f"{file} is damaged" in caplog.text
    assert file.read_bytes() == whole


def test_a_scene_that_lost_its_pointer_keeps_its_name_and_is_mended(store, capture):
    (store / FILES[0]).unlink()
    assert maintenance.verify(Store(store)) == {"room": [store / FILES[0]]}
    (capture / "color/0.jpg").unlink()
    with pytest.raises(CrossgateError, match="another input"):
        crossgate.build(capture, store=store)
    assert crossgate.ask("room", "How many chairs?", store=store).prediction == "3"


def test_a_question_mends_what_it_needs(store, vllm):
    for pattern in (FILES[2], FILES[4]):
        flip_a_bit(*store.glob(pattern))
        assert crossgate.ask("room", "How many chairs?", vlm=vllm.url, store=store).evidence
        assert not maintenance.verify(Store(store))


def test_pruning_removes_only_what_no_scene_uses(store, room_capture, tmp_path):
    crossgate.build(room_capture, store=store, frames=4)
    crossgate.build(room_capture, store=tmp_path / "clean", frames=4)
    (store / "work/room/.partial-left").mkdir()
    before = stored(store)
    assert maintenance.prune(Store(store), dry_run=True)[0] == 3
    assert stored(store) == before
    maintenance.prune(Store(store))
    assert stored(store) == stored(tmp_path / "clean")
    assert not list(store.rglob(".partial-*"))


def test_nothing_is_pruned_during_a_build_or_beside_a_damaged_scene(store):
    working, finish = threading.Event(), threading.Event()

    def work():
        with Store(store).working_on("new"):
            working.set()
            finish.wait()

    (thread := threading.Thread(target=work)).start()
    working.wait()
    try:
        with pytest.raises(CrossgateError, match="working on 'new'"):
            maintenance.prune(Store(store))
    finally:
        finish.set()
        thread.join()
    flip_a_bit(*store.glob(FILES[1]))
    with pytest.raises(CrossgateError, match="Nothing was pruned"):
        maintenance.prune(Store(store))
    assert len(list(store.glob("stages/*/*"))) == 3


def test_the_store_commands(store, room_capture):
    Store(store).save(scene(thing("bed", (0, 0, 0)), name="flat"))
    shutil.rmtree(*store.glob("scenes/flat/*/"))

    def run(*arguments):
        return cli("store", *arguments, "--store", store)

    _, flat, room = map(str.split, run("list").stdout.splitlines())
    assert (flat[:2], room[:2], room[-1]) == (
        ["flat", "damaged"],
        ["room", "supplied_masks"],
        str(room_capture),
    )
    done = run("verify", "--repair")
    assert (done.returncode, done.stdout.split()[0]) == (1, "flat:")
    assert "no input at hand" in done.stderr
    assert run("remove", "flat", "room").returncode == 0
    assert run("prune").stdout.startswith("Removed 3 folders")
    assert not stored(store)
