"""Every command that is shown is pasted into a real shell, with awkward names and paths."""

from dataclasses import replace

import pytest

import crossgate
from crossgate import CrossgateError
from crossgate.answering.advice import advise
from crossgate.context import Basis, Estimate, Store
from crossgate.skills.evidence import Obstacle, QualityFlag
from tests.reporting.support import ODD_NAMES, paste, report
from tests.support import scene, thing, write_jsonl

ODD_LABEL = '-kid\'s "$(touch hit)" <i>'
NO_SCALE = Estimate(Basis.UNKNOWN, None, "not measured")
THINGS = [
    thing("sofa", (0, 3, 0.4), (2.1, 0.9, 0.8)),
    thing("chair", (3, 0, 0.45), (0.5, 0.5, 0.9)),
    thing(ODD_LABEL, (-2, -2, 0.5)),
]


def command_in(text):
    return "crossgate " + text.partition(": crossgate ")[2]


@pytest.mark.parametrize("name", ODD_NAMES)
def test_a_correction_is_made_shown_and_undone_from_the_page(name, odd_store, tmp_path, visit):
    odd_store.save(scene(*THINGS, name=name))
    (folder := tmp_path / "it's 100% #1").mkdir()
    page = visit(report(folder, name, store=odd_store.root))
    page.click("tr[data-id='1'] span")
    page.fill("#correct [name=label]", ODD_LABEL)
    page.click("#make")
    page.locator(".copy").first.click()
    copied = page.evaluate("getSelection().toString()")
    assert paste(copied, tmp_path) == f"1. rename chair 1 to {ODD_LABEL}\n"
    page.reload()
    assert page.inner_text("tr[data-id='1'] span") == ODD_LABEL and not page.is_visible("#steps")
    page.click(".correction summary")
    paste(page.inner_text(".correction code"), tmp_path)
    page.reload()
    assert page.inner_text("tr[data-id='1'] span") == "chair" and not page.is_visible("#steps")


def test_a_page_names_its_own_file_even_where_no_script_could(tmp_path):
    Store().save(scene(*THINGS))
    crossgate.correct("scene", "drop", "chair")
    text = report(tmp_path, "scene").read_text()
    assert f"--out {tmp_path / 'page.html'}" in text and "report.html" not in text


def test_corrections_are_offered_once_they_would_work_and_make_one_paste(
    odd_store, tmp_path, visit
):
    name = ODD_NAMES[0]
    odd_store.save(scene(*THINGS, name=name))
    page = visit(report(tmp_path, name, store=odd_store.root))

    def gather(action, *picks, **fields):
        page.select_option("[name=action]", action)
        assert page.is_disabled("#make") and page.inner_text("#needs")
        for number in picks:
            page.check(f"tr[data-id='{number}'] input")
        if action in ("add", "move"):
            page.click("svg.wide text[data-id='2']")
        for field, value in fields.items():
            (page.select_option if field == "toward" else page.fill)(
                f"#correct [name={field}]", value
            )
        page.click("#make")

    gather("front", 0, toward="1")
    gather("add", label="floor lamp", size="0.3 x 0.3 x 1.5")
    gather("drop", 1)
    page.click("#take-back")
    gather("rename", 1, label="stool")
    gather("move", 1)
    gather("resize", 1, size="0.4, 0.4, 0.5")
    gather("confirm-all", 1)
    gather("merge", 0, 2)
    page.reload()
    gather("split", 0)
    page.click("#take-back")
    gather("scale", 0, metres="6,5")
    paste(page.inner_text("#command"), tmp_path)
    assert [one.text for one in crossgate.correct(name, store=odd_store.root)] == [
        "set the front of sofa 0",
        "add floor lamp",
        "rename chair 1 to stool",
        "move stool 1",
        "resize stool 1",
        "confirm every stool: stool 1",
        f"merge sofa 0 and {ODD_LABEL} 2",
        "scale by sofa 0 = 6.5 m",
    ]
    *_, stool, lamp = crossgate.load(name, store=odd_store.root).instances
    assert stool.box.center[:2] == pytest.approx(lamp.box.center[:2], abs=0.05)


@pytest.mark.parametrize("name", ODD_NAMES)
def test_every_command_in_advice_works(name, odd_store, tmp_path):
    odd_store.save(context := scene(*THINGS, name=name, scale=NO_SCALE))
    said = [advise(context, one, store=odd_store.root) or "" for one in (*Obstacle, *QualityFlag)]
    commands = {command_in(text) for text in said if "crossgate" in text}
    # That one takes no argument, and looks for models.
    commands.remove("crossgate doctor")
    assert len(commands) == 2
    for command in sorted(commands):
        paste(command, tmp_path)
    assert (tmp_path / "elsewhere/report.html").exists()
    assert crossgate.ask(name, "How long is the sofa?", store=odd_store.root).prediction == "2.00"
    unstored = replace(context, scene="in memory")
    assert "crossgate" not in advise(unstored, Obstacle.NO_SCALE, store=odd_store.root)


def test_a_batchs_page_keeps_a_command_as_it_is(odd_store, tmp_path, visit):
    odd_store.save(context := scene(*THINGS, name=ODD_NAMES[0]))
    advice = advise(context, Obstacle.NOT_FOUND, store=odd_store.root)
    answers = write_jsonl(tmp_path / "a.jsonl", {"id": 1, "prediction": "1", "advice": advice})
    page = visit(report(tmp_path, answers))
    page.click("summary")
    paste(page.inner_text("dd code"), tmp_path)
    assert advice.endswith(page.inner_text("dd code"))


@pytest.mark.parametrize("name", ODD_NAMES)
def test_the_commands_in_the_messages_of_corrections_work(name, odd_store, tmp_path, caplog):
    odd_store.save(scene(*THINGS, name=name))
    with pytest.raises(CrossgateError) as refused:
        crossgate.correct(name, "drop", 9, store=odd_store.root)
    assert "1 sofa" in paste(command_in(str(refused.value)), tmp_path)
    crossgate.correct(name, "drop", 2, store=odd_store.root)
    odd_store.save(scene(*THINGS[:2], name=name, key="again"), replace=True)
    crossgate.load(name, store=odd_store.root)
    paste(command_in(caplog.messages[-1]), tmp_path)
    assert crossgate.correct(name, store=odd_store.root) == []


@pytest.mark.parametrize("question", ["How long is the sofa?", "How many pianos are there?"])
def test_an_answers_advice_names_its_store(question, odd_store, tmp_path):
    odd_store.save(scene(*THINGS, name=ODD_NAMES[0], scale=NO_SCALE))
    advice = crossgate.ask(ODD_NAMES[0], question, store=odd_store.root).advice
    assert "--store" in advice
    paste(command_in(advice), tmp_path)
