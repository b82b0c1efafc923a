import re
from pathlib import Path

import crossgate
from crossgate.perception.geometry import da3

DOCS = Path(__file__).parents[1] / "docs"


def example(page, language):
    return re.search(f"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)[1]


def test_the_manual_and_the_error_give_one_command_for_da3():
    assert example("models.md", "sh").strip() == da3.INSTALL


def test_the_operators_example_prints_what_its_comments_say(capsys):
    code = example("operators.md", "python")
    exec(code, {})
    assert capsys.readouterr().out.split() == re.findall("# (.*)", code)


def test_the_examples_run(capture, monkeypatch, capsys):
    monkeypatch.chdir(capture.parent)
    monkeypatch.delenv("CROSSGATE_STORE")
    exec(example("commands.md", "python"), {})
    assert re.match(r"7\.[56] evidence", capsys.readouterr().out)
    exec(example("context.md", "python"), {})
    assert "refrigerator" in capsys.readouterr().out

    crossgate.build(capture, name="crossgate-demo")
    Path("questions.jsonl").write_text(example("commands.md", "json"))
    assert [row.prediction for row in crossgate.answer("questions.jsonl")] == ["3", "B"]
