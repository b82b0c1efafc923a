import pytest

from crossgate.pipeline.build.inputs import find_inputs

FILES = [
    *("clip10.MP4", "clip2.mov", "clip2.jpg", "cover.jpg", "._clip2.mov", "clip3.mp4.part"),
    *("day [1]/scan.r3d", "day [1]/stray/odometry.csv", "day [1]/stray/rgb.mp4"),
    *("frames/1.png", "frames/2.png", "logo/logo.png", ".trash/old.mp4"),
    *("store/work/.lock", "store/stages/frames/k/1.jpg", "store/stages/frames/k/2.jpg"),
]
ALL = ["clip2.mov", "clip10.MP4", "day [1]/scan.r3d", "day [1]/stray", "frames"]


@pytest.fixture
def folder(tmp_path):
    for name in FILES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    return tmp_path


def found(folder, *named):
    inputs = find_inputs(folder / name for name in named)
    assert not inputs.problems
    return [path.relative_to(folder).as_posix() for path, _ in inputs.found]


def test_a_folder_gives_its_videos_captures_and_folders_of_frames(folder):
    (folder / "logo/up").symlink_to(folder)
    assert found(folder, ".") == ALL


def test_a_glob_gives_only_whole_inputs(folder):
    assert found(folder, "clip*") == ALL[:2]
    assert found(folder, "day [1]/*") == ALL[2:4]
    assert set(found(folder, "**/*")) == set(ALL)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.txt", '\ufeff# tonight\r\n"../clip2.mov"\r\n\r\n ../day [1] \r\n'),
        ("m.csv", "Tonight\nPath\n../clip2.mov\n\n../day [1]\n"),
        ("m.csv", "Video;Note\n../clip2.mov;a\n../day*;b\n"),
        ("m.jsonl", '{"path": "../clip2.mov"}\n{"Input": "../day [1]"}\n'),
    ],
)
def test_a_manifest_lists_inputs_from_its_own_folder(folder, name, text):
    (folder / "logo" / name).write_text(text)
    assert found(folder, f"logo/{name}") == [ALL[0], *ALL[2:4]]


def test_a_manifest_names_scenes_and_its_bad_row_spoils_no_other(folder):
    (folder / "m.csv").write_text("path,scene\n,hall\nclip2.mov,7\n")
    inputs = find_inputs([folder / "m.csv"])
    assert inputs.found == [(folder / "clip2.mov", "7")]
    assert "line 2: path" in inputs.problems[f"{folder}/m.csv, line 2"]


@pytest.mark.parametrize("name", ["logo", "*.avi"])
def test_finding_nothing_is_a_problem_except_on_a_schedule(folder, name):
    assert list(find_inputs([folder / name]).problems) == [str(folder / name)]
    assert not find_inputs([folder / name], may_be_empty=True).problems


def touched(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


@pytest.mark.parametrize(
    ("files", "inputs", "note"),
    [
        ("a.mp4 color/b.mp4 depth/c.mp4", "a.mp4 color/b.mp4 depth/c.mp4", ""),
        ("a.mp4 depth/1.png depth/2.png", "a.mp4", "depth is left out"),
        ("color/1.jpg color/2.jpg depth/1.png depth/2.png", ".", ""),
        ("color/1.jpg pose/1.txt preview.mp4", ".", "preview.mp4 is inside a capture"),
        ("IMG_1.HEIC IMG_1.MOV IMG_2.HEIC", ".", "pictures are used"),
        ("IMG_1.HEIC IMG_1.MOV IMG_2.MOV", "IMG_1.MOV IMG_2.MOV", "IMG_1.HEIC, are left out"),
    ],
)
def test_nothing_is_hidden_in_silence(tmp_path, caplog, files, inputs, note):
    assert found(touched(tmp_path, *files.split()), ".") == inputs.split()
    assert note in caplog.text and bool(note) == bool(caplog.text)


@pytest.mark.parametrize(
    ("named", "names"),
    [
        ("in", "day1--room day2--room hall"),
        ("in/day1 in/day2", "day1--room day2--room"),
        ("in/day1/room.mp4 in/day2/room.mp4", "day1--room day2--room"),
        ("in/*2/*.mp4", "day2--room"),
        ("in/hall.mp4", "hall"),
        ("in/m.txt", "day2--room"),
    ],
)
def test_scenes_can_be_named_by_their_paths(tmp_path, named, names):
    touched(tmp_path, "in/day1/room.mp4", "in/day2/room.mp4", "in/hall.mp4")
    (tmp_path / "in/m.txt").write_text("day2/room.mp4")
    inputs = find_inputs([tmp_path / one for one in named.split()], name_by_path=True)
    assert [name for _, name in inputs.found] == names.split()
