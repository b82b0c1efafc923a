import hashlib
import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

import crossgate
from crossgate import CrossgateError
from crossgate.context import Store, Viewpoint
from crossgate.correcting.copies import damaged_corrections
from crossgate.pipeline.build.manifest import repair_request
from crossgate.pipeline.maintenance.upkeep import verify
from tests.support import flip_a_bit, scene, small_capture, stored, thing


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    crossgate.build(small_capture(folder / "den"), store=folder / "store")
    return folder / "store"


@pytest.fixture
def here(built, tmp_path):
    return shutil.copytree(built, tmp_path / "here")


@pytest.fixture
def there(tmp_path):
    return tmp_path / "there"


def labels(store):
    return sorted(one.label for one in crossgate.load("den", store=store).instances)


def test_only_what_is_new_moves_and_the_stages_can_be_left_out(s3, run, here, there):
    assert run("store", "push", s3.url, "--stages", "none", "--store", here) == "den\n"
    first = s3.take("PUT")
    assert not [path for path in first if path.endswith(".jpg")]
    run("store", "push", s3.url, "--store", here)
    assert set(first) & set(s3.take("PUT")) == {f"/{s3.bucket}/scenes/den.json"}
    assert run("store", "push", s3.url, "--store", here) == "" and not s3.take("PUT")

    run("store", "pull", s3.url, "--stages", "none", "--store", there)
    assert labels(there) == labels(here) and not (there / "stages").exists()
    assert not verify(Store(there))
    with pytest.raises(CrossgateError, match="Pull it again with --stages frames"):
        crossgate.generate(out="rows", store=there)
    run("store", "pull", f"{s3.url}/", "--store", there)
    assert stored(there) == stored(here) and s3.take("GET", "/folders/")
    assert run("store", "pull", s3.url, "--store", there) == "" and not s3.take("GET", "/folders/")

    shutil.rmtree(there / "stages/frames")
    run("store", "pull", s3.url, "--stages", "none", "--store", there)
    assert list(verify(Store(there))) == ["den"]


def test_frames_that_were_left_out_are_not_blamed_for_other_damage(s3, run, here, there):
    run("store", "push", s3.url, "--stages", "none", "--store", here)
    run("store", "pull", s3.url, "--store", there)
    flip_a_bit(Store(there).tables("den") / "instances.parquet")
    with pytest.raises(CrossgateError, match=r"instances\.parquet"):
        crossgate.generate(out="rows", store=there)


@pytest.mark.parametrize("kind", ["s3", "folder"])
def test_corrections_travel_both_ways_and_none_is_lost(s3, run, here, there, tmp_path, kind):
    def move(way, store, *more):
        url = s3.url if kind == "s3" else tmp_path / "backup"
        return run("store", way, url, "--stages", "none", "--store", store, *more)

    move("push", here)
    move("pull", there)
    crossgate.correct("den", "rename", "sofa", "bed", store=there)
    assert move("pull", there) == "" and move("push", there) == "den\n"
    assert move("push", here) == "" and move("pull", here) == "den\n"
    assert "bed" in labels(here)

    crossgate.correct("den", "undo", store=here)
    move("push", here)
    move("pull", there)
    assert "sofa" in labels(there) and not damaged_corrections(Store(there), "den")


def test_a_stale_store_does_not_undo_a_newer_scene(s3, run, here, there):
    run("store", "push", s3.url, "--stages", "none", "--store", here)
    run("store", "pull", s3.url, "--store", there)
    Store(there).save(scene(thing("lamp", (0, 0, 0)), name="den"), replace=True)
    run("store", "push", s3.url, "--store", there)
    assert run("store", "push", s3.url, "--store", here) == ""
    run("store", "pull", s3.url, "--store", here)
    assert labels(here) == ["lamp"] and not (here / "scenes/den/input.json").exists()
    assert len(list(here.glob("scenes/den/*/"))) == 1


def test_a_killed_transfer_shows_no_scene_and_a_rerun_finishes_it(s3, run, here, there):
    def kill_midway(way, store, method):
        command = [sys.executable, "-m", "crossgate", "store", way, s3.url, "--store", store]

        def kill(verb, path):
            if verb == method and path.endswith("3.jpg"):
                process.kill()
            return verb == method and path.endswith("3.jpg")

        s3.before = kill
        with subprocess.Popen(command) as process:
            assert process.wait(120) == -9
        s3.before = None

    kill_midway("push", here, "PUT")
    assert s3.take("PUT", "contract.parquet")
    with pytest.raises(CrossgateError, match="No scene has been pushed"):
        run("store", "pull", s3.url, "--store", there)
    run("store", "push", s3.url, "--store", here)
    assert not s3.take("PUT", "contract.parquet")

    kill_midway("pull", there, "GET")
    assert not crossgate.scenes(store=there) and not stored(there)
    run("store", "pull", s3.url, "--store", there)
    assert stored(there) == stored(here) and not verify(Store(there))
    assert not list(there.rglob(".partial-*"))


def test_a_bucket_is_not_trusted(s3, run, here, there, tmp_path):
    run("store", "push", s3.url, "--stages", "frames", "--store", here)
    record = json.loads(s3.get("scenes/den.json"))
    ((frames, digest),) = record["stages"].items()
    listing = json.dumps({"../../../../../out": [1, hashlib.sha256(b"x").hexdigest()]}).encode()
    escaping = hashlib.sha256(listing).hexdigest()
    s3.put(f"folders/{escaping}/checksums.json", listing)
    picture = f"folders/{digest}/0000000.jpg"
    s3.put(picture, s3.get(picture)[::-1])
    for change, cause in (
        ({}, "0000000.jpg is missing or damaged"),
        ({"stages": {frames: escaping}}, "checksums.json is missing or damaged"),
        ({"stages": {"stages/frames/../../../out": digest}}, "should match pattern"),
        ({"stages": {"stages/frames/other": digest}}, "not its own stages"),
        ({"key": "../../../out"}, "should match pattern"),
        ({"key": "other"}, "another scene's"),
        ({"tables": digest}, "damaged"),
        ({"corrections": "junk", "stages": {}}, "corrections for 'den' are damaged"),
        ({"format": 2}, "Upgrade"),
    ):
        s3.put("scenes/den.json", json.dumps(record | change))
        with pytest.raises(CrossgateError, match=cause):
            run("store", "pull", s3.url, "--store", there)
        assert not stored(there) and not crossgate.scenes(store=there)
    assert not list(tmp_path.rglob("out"))


def test_a_scene_that_points_outside_the_store_is_refused_and_the_rest_arrive(s3, run, here, there):
    prying = (Viewpoint(0, None, "../private.jpg", None, None),)
    Store(here).save(replace(scene(thing("lamp", (0, 0, 0)), name="bad"), trajectory=prying))
    run("store", "push", s3.url, "--stages", "none", "--store", here)
    with pytest.raises(CrossgateError, match="not its own stages"):
        run("store", "pull", s3.url, "--store", there)
    assert crossgate.scenes(store=there) == ["den"]


def test_a_pulled_scene_is_repaired_only_from_its_own_input(s3, run, here, there, tmp_path):
    run("store", "push", s3.url, "--stages", "none", "--store", here)
    run("store", "pull", s3.url, "--store", there)
    assert repair_request(Store(there), "den").path.name == "den"
    record = json.loads(s3.get("scenes/den.json"))
    (private := tmp_path / "private.mp4").touch()
    manifest = json.dumps(json.loads(record["manifest"]) | {"path": str(private)})
    s3.put("scenes/den.json", json.dumps(record | {"manifest": manifest}))
    assert run("store", "pull", s3.url, "--store", there) == "den\n"
    assert repair_request(Store(there), "den") is None


def test_damage_is_not_pushed_and_a_pull_mends_it(s3, run, here):
    run("store", "push", f"{s3.url}/good", "--stages", "none", "--store", here)
    flip_a_bit(next(here.glob("stages/frames/*/*.jpg")))
    with pytest.raises(CrossgateError, match="is damaged"):
        run("store", "push", f"{s3.url}/good", "--store", here)
    flip_a_bit(next(here.glob("scenes/den/*/contract.parquet")))
    run("store", "pull", f"{s3.url}/good", "--store", here)
    assert "sofa" in labels(here)


def test_a_bucket_that_is_absent_or_refuses_gets_a_clear_error(s3, run, here):
    with pytest.raises(CrossgateError, match="bucket of s3://absent/x does not exist"):
        run("store", "push", "s3://absent/x", "--store", here)
    s3.before = lambda method, path: method == "PUT"
    with pytest.raises(CrossgateError, match=f"Cannot write {s3.url}"):
        run("store", "push", s3.url, "--store", here)


@pytest.mark.parametrize("name", ["a?versionId=1", "a?b", "a#b", "[a]*", "a%2Fb", "a+b c"])
def test_a_scene_of_any_name_comes_back(s3, run, there, name):
    Store("first").save(scene(thing("lamp", (0, 0, 0)), name=name))
    run("store", "push", s3.url, "--store", "first")
    run("store", "pull", s3.url, "--store", there)
    assert crossgate.scenes(store=there) == [name]


def test_credentials_that_are_limited_to_a_prefix_are_enough(s3, run, here, there):
    s3.put("team/q.jsonl", json.dumps({"scene": "den", "question": "How many sofas?"}))
    s3.only_under = "team/"
    for url in (f"{s3.url}/team", f"{s3.url}/team/store"):
        assert run("store", "push", url, "--stages", "none", "--store", here) == "den\n"
        run("store", "pull", url, "--store", there)
    crossgate.answer(f"{s3.url}/team/q.jsonl", out=f"{s3.url}/team/a.jsonl", store=there)
    assert json.loads(s3.get("team/a.jsonl"))["prediction"] == "1"
    with pytest.raises(CrossgateError, match=r"Forbidden|denied"):
        run("store", "push", f"{s3.url}/others", "--store", here)
