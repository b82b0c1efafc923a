import json
from pathlib import Path

import pytest

import crossgate
from crossgate import BuildError, CrossgateError
from crossgate.context import Store
from crossgate.pipeline.build.inputs import find_inputs
from crossgate.pipeline.maintenance.upkeep import verify
from tests.support import contents, small_capture

BOX = {"scene": "hall", "label": "sofa", "center": [0, 0, 0.4], "size": [2, 1, 0.8]}


@pytest.mark.parametrize(
    "words",
    [
        "build . --store s3://b/x",
        "store list --store s3://",
        "show room --store gs://b",
        "generate --out s3://b/set",
        "simulate --out simplecache::s3://b/x",
        "doctor --run S3://b/room",
    ],
)
def test_a_url_is_never_taken_for_a_local_path(run, tmp_path, words, monkeypatch):
    monkeypatch.setattr("crossgate.pipeline.maintenance.doctor.examine", lambda *_: [])
    with pytest.raises(CrossgateError, match=r"://.* is a URL.*store push URL"):
        run(*words.split())
    assert not contents(tmp_path)


def test_nor_is_the_default_store(monkeypatch):
    monkeypatch.setenv("CROSSGATE_STORE", "s3://b/x")
    with pytest.raises(CrossgateError, match="s3://b/x is a URL"):
        crossgate.scenes()


def test_inputs_in_a_bucket_are_found_as_on_a_disk(s3, tmp_path):
    for key in ("a.mp4", "a.jpg", "d [1]/a.mov", "scan/color/0.jpg", "empty/", "../out.mp4"):
        s3.put(f"in/{key}", b"")
    rows = f"../in/a.mp4,hall\n{s3.url}/in/scan,\ngone.mp4,\n{tmp_path},\nfile://{tmp_path},\n"
    s3.put("lists/m.csv", f"path,scene\n{rows}")
    Path("m.txt").write_text(f"{s3.url}/in/*.mp4\nftp://127.0.0.1/a.mp4\n")

    def found(named, **options):
        inputs = find_inputs([named], **options)
        names = {one.url.removeprefix(f"{s3.url}/in/"): name for one, name in inputs.found}
        return names, list(inputs.problems.values())

    assert found(Path(f"{s3.url}/in"), name_by_path=True) == (
        {"a.mp4": "a", "d [1]/a.mov": "d [1]--a", "scan": "scan"},
        [],
    )
    names, (gone, *local) = found(f"{s3.url}/lists/m.csv")
    assert (names, gone) == (
        {"a.mp4": "hall", "scan": None},
        f"{s3.url}/lists/gone.mp4 does not exist.",
    )
    assert ["may list only" in problem for problem in local] == [True, True]
    names, (problem,) = found("m.txt")
    assert names == {"a.mp4": None} and "is not in object storage" in problem
    assert not s3.take("GET", "/in/")


def test_machines_with_no_shared_disk_fill_one_store(s3, run, tmp_path):
    def build(machine, *inputs):
        s3.take("GET")
        return crossgate.build(*inputs, store=tmp_path / machine, push=f"{s3.url}/store")

    for name in "ab":
        s3.put_folder(f"in/{name}", small_capture(tmp_path / name))
    s3.put("in/bad.mp4", b"junk")
    assert build("one", f"{s3.url}/in/a") == ["a"]
    planned = run("build", f"{s3.url}/in/?", "--push", f"{s3.url}/store", "--dry-run")
    assert [line.split()[0] for line in planned.splitlines()] == ["scene", "b", "total"]
    with pytest.raises(BuildError) as raised:
        build("two", f"{s3.url}/in")
    assert raised.value.scenes == ["a", "b"] and not s3.take("GET", "/in/a/")
    assert raised.value.failures[f"{s3.url}/in/bad.mp4"].startswith(f"{s3.url}/in/bad.mp4 ")
    assert not list(tmp_path.rglob(".partial-*"))

    names = "in/a/masks/labels.json"
    s3.put(names, s3.get(names).replace(b"sofa", b"desk"))
    build("two", f"{s3.url}/in/a")
    with pytest.raises(BuildError, match="is another input"):
        crossgate.build(
            small_capture(tmp_path / "x"), name="b", store="three", push=f"{s3.url}/store"
        )
    run("store", "pull", f"{s3.url}/store", "--store", "one")
    assert crossgate.scenes(store="one") == ["a", "b"] and not verify(Store("one"))
    assert "desk" in crossgate.load("a", store="one").contract.searched


def test_a_scene_whose_push_failed_is_pushed_by_the_next_run(s3, tmp_path):
    small_capture(tmp_path / "a")
    s3.before = lambda method, path: method == "PUT"
    with pytest.raises(BuildError, match="Cannot write"):
        crossgate.build("a", push=s3.url)
    s3.before = None
    assert crossgate.build("a", push=s3.url) == ["a"]
    assert json.loads(s3.get("scenes/a.json"))["key"] == crossgate.load("a").provenance.key


@pytest.mark.slow
def test_ray_workers_download_and_push(s3, run, tmp_path):
    for name in "ab":
        s3.put_folder(f"in/{name}", small_capture(tmp_path / name))
    assert crossgate.build(f"{s3.url}/in", push=f"{s3.url}/store", workers=2) == ["a", "b"]
    assert run("store", "pull", f"{s3.url}/store", "--store", "other") == "a\nb\n"
    assert not verify(Store("other"))


def test_a_file_to_import_is_downloaded_again_only_when_it_changes(s3, run):
    s3.put("boxes.jsonl", json.dumps(BOX))
    for downloads in (1, 0):
        assert run("import", f"{s3.url}/boxes.jsonl", "--format", "boxes") == "hall\n"
        assert len(s3.take("GET", "boxes.jsonl")) == downloads
    s3.put("boxes.jsonl", "junk")
    with pytest.raises(CrossgateError, match=f"^{s3.url}/boxes.jsonl, line 1"):
        crossgate.import_boxes(f"{s3.url}/boxes.jsonl", format="boxes")
