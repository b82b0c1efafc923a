import shlex
import shutil
import threading
from functools import partial
from pathlib import Path

import pytest

import crossgate
from crossgate import CrossgateError
from crossgate.cli import store as store_commands
from crossgate.context import Store
from crossgate.correcting import copies
from crossgate.pipeline.maintenance import upkeep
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
    (found,) = upkeep.verify(Store(store))["room"]
    assert found == file or (file.name == "checksums.json" and found.parent == file.parent)
    store_commands.verify(repair=True, store=store)
    assert not upkeep.verify(Store(store))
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
    assert upkeep.verify(Store(store)) == {"room": [store / FILES[0]]}
    (capture / "color/0.jpg").unlink()
    with pytest.raises(CrossgateError, match="another input"):
        crossgate.build(capture, store=store)
    assert crossgate.ask("room", "How many chairs?", store=store).prediction == "3"


def test_a_question_mends_what_it_needs(store, vllm):
    for pattern in (FILES[2], FILES[4]):
        flip_a_bit(*store.glob(pattern))
        assert crossgate.ask("room", "How many chairs?", vlm=vllm.url, store=store).evidence
        assert not upkeep.verify(Store(store))


def test_pruning_removes_only_what_no_scene_uses(store, room_capture, tmp_path):
    crossgate.build(room_capture, store=store, frames=4)
    crossgate.build(room_capture, store=tmp_path / "clean", frames=4)
    (store / "work/room/.partial-left").mkdir()
    before = stored(store)
    assert upkeep.prune(Store(store), dry_run=True)[0] == 3
    assert stored(store) == before
    upkeep.prune(Store(store))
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
            upkeep.prune(Store(store))
    finally:
        finish.set()
        thread.join()
    flip_a_bit(*store.glob(FILES[1]))
    with pytest.raises(CrossgateError, match="Nothing was pruned"):
        upkeep.prune(Store(store))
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


@pytest.fixture
def released(tmp_path):
    """The imported scene `flat`, and the built scene `room`, whose input is gone."""
    return Store(shutil.copytree(Path(__file__).parents[1] / "context/format-1", tmp_path / "old"))


def cut_short(path):
    path.write_bytes(path.read_bytes()[:9])


def repair(store):
    store_commands.verify(repair=True, store=store.root)


@pytest.mark.parametrize("harm", [Path.unlink, cut_short])
@pytest.mark.parametrize(
    "pattern",
    [
        *("flat/current", "room/current", "room/input.json"),
        *("flat/corrections.json", "room/corrections.json"),
    ],
)
def test_a_lost_record_is_noticed_and_mended_with_no_input(released, pattern, harm):
    for name in ("flat", "room"):
        crossgate.correct(name, "rename", 0, "bench", store=released.root)
    before, file = stored(released.root), released.root / "scenes" / pattern
    harm(file)
    assert upkeep.verify(released) == {file.parent.name: [file]}
    repair(released)
    assert not upkeep.verify(released)
    assert before.items() <= stored(released.root).items()
    assert upkeep.prune(released) == (0, 0)


def test_an_imported_scene_without_its_pointer_is_listed_named_and_never_pruned(released):
    (released.root / "scenes/flat/current").unlink()
    assert crossgate.quality(store=released.root)[0].kind == "damaged"
    with pytest.raises(CrossgateError, match="current is missing"):
        crossgate.ask("flat", "How many beds?", store=released.root)
    with pytest.raises(CrossgateError, match="Nothing was pruned"):
        upkeep.prune(released)
    store_commands.remove(["flat"], store=released.root)
    assert not upkeep.verify(released)


def test_tables_that_a_killed_import_left_are_no_damage(released):
    (released.root / "scenes/flat/current").unlink()
    (released.root / "work/flat/.partial-mark").mkdir(parents=True)
    (released.root / "work/flat/lock").touch()
    assert not upkeep.verify(released)
    assert upkeep.prune(released)[0] == 1
    assert not upkeep.verify(released)


def test_a_pointer_is_not_guessed(released):
    shutil.copytree(released.tables("flat"), released.root / "scenes/flat/other")
    (released.root / "scenes/flat/current").unlink()
    with pytest.raises(CrossgateError, match="1 scene"):
        repair(released)


def test_lost_corrections_stop_the_scene_until_the_shown_command_is_run(released):
    crossgate.correct("flat", "rename", 0, "bench", store=released.root)
    released.corrections_path("flat").unlink()
    for use in (crossgate.load, partial(crossgate.ask, question="How many?"), crossgate.correct):
        with pytest.raises(CrossgateError, match=r"corrections\.json is missing") as raised:
            use("flat", store=released.root)
    assert cli(*shlex.split(str(raised.value).partition("with: crossgate")[2])).returncode == 0
    assert crossgate.load("flat", store=released.root).instances[0].label == "bench"


def test_changed_corrections_are_told_of_and_a_repair_keeps_them_aside(released, caplog):
    crossgate.correct("flat", "rename", 0, "bench", store=released.root)
    path = released.corrections_path("flat")
    path.write_text(changed := path.read_text().replace("bench", "bunch"))
    assert crossgate.load("flat", store=released.root).instances[0].label == "bunch"
    assert "was edited or damaged" in caplog.text
    assert upkeep.verify(released) == {"flat": [path]}
    repair(released)
    assert "bench" in path.read_text() and path.with_suffix(".replaced").read_text() == changed


def test_corrections_of_a_newer_format_are_not_replaced(released):
    crossgate.correct("flat", "drop", 0, store=released.root)
    released.corrections_path("flat").write_text('{"format": 4}')
    with pytest.raises(CrossgateError, match="1 scene"):
        repair(released)
    assert released.corrections_path("flat").read_text() == '{"format": 4}'


def test_released_corrections_are_sound_and_a_repair_gives_them_a_copy(released):
    path = released.corrections_path("room")
    shutil.copy(Path(__file__).parents[1] / "context/corrections-format-1.json", path)
    assert not upkeep.verify(released)
    repair(released)
    (copy,) = path.parent.glob("*.copy")
    cut_short(copy)
    assert upkeep.verify(released) == {"room": [copy]}
    repair(released)
    assert copy.read_bytes() == path.read_bytes()


@pytest.mark.parametrize("earlier", [0, 1])
def test_a_correction_that_is_stopped_between_its_writes_is_no_damage(
    released, monkeypatch, earlier
):
    for _ in range(earlier):
        crossgate.correct("room", "drop", 1, store=released.root)

    def write_and_stop(*given, write=copies._write):
        write(*given)
        raise KeyboardInterrupt

    monkeypatch.setattr(copies, "_write", write_and_stop)
    with pytest.raises(KeyboardInterrupt):
        crossgate.correct("room", "drop", 0, store=released.root)
    assert not upkeep.verify(released)


def test_with_every_correction_undone_there_is_nothing_to_lose(released):
    for words in (("drop", 0), ("undo",)):
        crossgate.correct("flat", *words, store=released.root)
    released.corrections_path("flat").unlink()
    assert not upkeep.verify(released)
