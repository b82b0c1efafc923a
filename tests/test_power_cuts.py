"""No test can cut the power, so these check what a disk would have been told by then."""

import os

import pytest

import crossgate
from crossgate.context import Store
from tests.support import scene, thing, write_jsonl


class Disk:
    """Holds a file's bytes and a folder's names as they were when last forced out."""

    def __init__(self, root):
        self._root, self._forced = root, {}

    def force(self, descriptor):
        status = os.fstat(descriptor)
        try:
            kept = {entry.name: entry.inode() for entry in os.scandir(descriptor)}
        except NotADirectoryError:
            kept = status.st_size
        self._forced[status.st_ino] = kept

    def holds(self, file):
        steps = [path for path in (file, *file.parents) if self._root in path.parents]
        is_named = all(
            self._forced.get(path.parent.stat().st_ino, {}).get(path.name) == path.stat().st_ino
            for path in steps
        )
        return is_named and self._forced.get(file.stat().st_ino) == file.stat().st_size

    def lost(self, folder, pattern="*"):
        files = [path for path in folder.rglob(pattern) if path.is_file()]
        assert files
        return [file for file in files if not self.holds(file)]


@pytest.fixture
def disk(tmp_path, monkeypatch):
    disk = Disk(tmp_path)
    monkeypatch.setattr(os, "fsync", disk.force)
    return disk


def test_saved_and_imported_scenes_and_their_corrections_last(disk, tmp_path):
    Store().save(scene(thing("bed", (0, 0, 0)), name="saved"))
    box = {"scene": "den", "label": "bed", "center": [0, 0, 0.3], "size": [2, 1, 0.6]}
    crossgate.import_boxes(write_jsonl(tmp_path / "boxes.jsonl", box), format="boxes")
    assert not disk.lost(Store().root / "scenes")
    for label in ("bench", "sofa"):
        crossgate.correct("den", "rename", 0, label)
        assert not disk.lost(Store().root / "scenes")


def test_finished_rows_and_the_file_of_answers_last(disk, tmp_path):
    Store().save(scene(thing("bed", (0, 0, 0)), name="den"))
    asked = write_jsonl(tmp_path / "q.jsonl", {"scene": "den", "question": "How many beds?"})
    crossgate.answer(asked, out=tmp_path / "results/a.jsonl")
    assert not disk.lost(tmp_path / "results", "*.jsonl")
