import pytest

import crossgate
from crossgate import BuildError
from crossgate.cli.commands import app
from crossgate.context import Store
from crossgate.pipeline.build.history import usual_costs
from crossgate.pipeline.build.settings import BuildSettings
from tests.support import contents


def planned(capsys, *words):
    capsys.readouterr()
    app(["build", *map(str, words), "--dry-run"], standalone_mode=False)
    return {line.split()[0]: line for line in capsys.readouterr().out.splitlines()[1:]}


def size_of(store):
    return sum(file.stat().st_size for file in store.glob("s*/**/*") if file.is_file())


def test_a_dry_run_says_what_would_be_built_and_changes_nothing(dataset, tmp_path, capsys):
    store = tmp_path / "default-store"
    assert planned(capsys, dataset)["total"].split() == ["total", "?", "?"]
    assert not store.exists()

    crossgate.build(dataset / "a", dataset / "b")
    (dataset / "b/color/5.jpg").unlink()
    before, size = contents(tmp_path), size_of(store)
    rows = planned(capsys, dataset)
    assert list(rows) == ["b", "c", "total"]
    assert "input changed" in rows["b"] and "new  frames,geometry,masks,fusion" in rows["c"]
    assert float(rows["total"].split()[-1]) == pytest.approx(size / 1e6, abs=0.06)
    relabelled = planned(capsys, dataset / "a", "--labels", "sofa")["a"]
    assert "options" in relabelled and "frames" not in relabelled
    assert "?" not in relabelled and "?" in planned(capsys, dataset, "--geometry", "stereo")["a"]
    few, many = (usual_costs(Store(), BuildSettings(frames))["masks"] for frames in (12, 24))
    assert many == pytest.approx([2 * part for part in few])
    assert contents(tmp_path) == before

    (dataset / "bad.mp4").write_text("junk")
    with pytest.raises(BuildError, match=r"bad\.mp4"):
        planned(capsys, dataset)
