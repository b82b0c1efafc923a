"""A room's page, used as a person would."""

import re
from dataclasses import replace

import numpy as np
import pytest

import crossgate
from crossgate.context import Basis, Estimate, Kind, Store
from crossgate.query.units import interval_text
from tests.reporting.support import WIDTHS, report
from tests.support import SENSED, cli, scene, thing

CHAIR, ROUGH = (0.5, 0.5, 0.9), {"size_error": (0.06, 0.04, 0.03)}
DETECTED = scene(
    thing("sofa", (0, 3, 0.4), (2.1, 0.9, 0.8), score=0.95, **ROUGH),
    thing("chair", (3, 0, 0.45), CHAIR, score=0.9, **ROUGH),
    thing("chair", (3.05, 0, 0.45), CHAIR, score=0.7, **ROUGH),
    thing("chair", (4, 0, 0.45), CHAIR, score=0.8, **ROUGH),
    thing("office chair", (5, 2, 0.5), (0.6, 0.6, 1), score=0.9, **ROUGH),
    thing("book", (0.5, 3, 0.8), (0.6, 0.5, 0.1), score=0.05, **ROUGH),
    thing("sofa", (-2, 0, 0.4), (1.2, 0.8, 0.7), score=0.3, **ROUGH),
    thing("table", (0, 0, 0.7), (1.2, 0.7, 0.1), score=0.9, **ROUGH),
    kind=Kind.DETECTED_BOXES,
    scale=SENSED,
    name="flat",
)


@pytest.fixture
def flat(tmp_path):
    Store().save(DETECTED)
    return report(tmp_path, "flat")


def numbers(page, rows="tr:visible"):
    return [int(row.get_attribute("data-id")) for row in page.locator(f"tbody {rows}").all()]


def test_each_side_is_named_and_has_the_interval_that_ask_gives(flat, visit):
    page = visit(flat)
    assert page.locator("th").all_inner_texts()[2:5] == ["Long side", "Short side", "Height"]
    assert "chance that the object is real" in page.inner_text("body")
    for number, name in ((0, "sofa"), (4, "office chair"), (7, "table")):
        page.click(f"tr[data-id='{number}'] span")
        cells = page.locator("tr.picked .side").all_inner_texts()
        told = page.locator("#picked dd").all_inner_texts()
        questions = ["How long is the {}?", "How deep is the {}?", "How tall is the {}?"]
        for cell, words, question in zip(cells, told, questions, strict=False):
            row = crossgate.ask("flat", question.format(name))
            value, low, high = re.findall(r"[\d.]+", cell)
            assert value == row.skill_answer
            # "How long" is unclear of a tall thing, and a side that is named is not.
            assert (f"confidence {row.confidence:.2f}" in words) != ("wording" in row.reason)
            asked = interval_text(row.low, row.high, "m", value)
            assert (f"90% interval {low} to {high} m" == asked) != ("wording" in row.reason)
    assert page.locator(".side small").count() == 3 * len(DETECTED.instances)


def test_sizes_without_a_scale_have_no_interval(tmp_path, visit):
    contract = replace(DETECTED.contract, scale=Estimate(Basis.UNKNOWN, None, "not measured"))
    page = visit(report(tmp_path, replace(DETECTED, contract=contract)))
    assert page.locator("tr[data-id='0'] .side").all_inner_texts() == ["2.10", "0.90", "0.80"]
    assert "crossgate " not in page.inner_text("body")


def test_show_the_page_and_ask_agree_on_every_count(flat, visit):
    page, shown = visit(flat), cli("show", "flat").stdout
    counts = page.locator("#counts button").all_inner_texts()
    assert counts == ["3 chair", "1 office chair", "1 sofa", "1 table"]
    assert sorted(shown.splitlines()[0].removeprefix("flat: ").split(", ")) == sorted(counts)
    for number, name in (count.split(" ", 1) for count in counts):
        assert crossgate.ask("flat", f"How many {name}s are there?").skill_answer == number
    assert re.findall(r"(\d) +chair \(not counted\)", shown) == ["2"]
    assert numbers(page, "tr:has-text('not counted')") == [2]


def test_the_table_is_filtered_by_a_count_or_by_words(flat, visit):
    page = visit(flat)
    page.click("#counts button:has-text('3 chair')")
    assert numbers(page) == [1, 2, 3, 4] and "The count is 3 (" in page.inner_text("#count")
    for words, found in (("Sofas", [0, 6]), ("chair 3", [3]), ("tables", [7]), ("piano", [])):
        page.fill("[name=text]", words)
        assert numbers(page) == found
    page.keyboard.press("Escape")
    page.uncheck("[name=doubtful]")
    assert numbers(page) == [1, 2, 3, 4, 0, 7]
    assert page.locator("svg.wide .doubtful:visible").count() == 0


@pytest.mark.parametrize("width", WIDTHS)
def test_a_click_in_a_likely_object_never_picks_a_doubtful_one(flat, visit, width):
    page = visit(flat, width)
    plan = page.locator("svg.plan:visible")
    box = plan.locator("polygon[data-id='0']").bounding_box()
    for x in box["x"] + box["width"] * np.linspace(0.05, 0.95, 12):
        for y in box["y"] + box["height"] * np.linspace(0.1, 0.9, 6):
            assert page.evaluate(f"document.elementFromPoint({x}, {y}).dataset.id") == "0"
    assert sorted(plan.locator("text.unsure").all_text_contents()) == ["5", "6"]
    page.click("tr[data-id='5'] span")
    assert plan.locator(".tags text").text_content() == "book 5"


def test_several_objects_are_picked_by_their_boxes_or_with_shift(flat, visit):
    page = visit(flat)
    page.click("svg.wide text[data-id='0']")
    page.click("svg.wide text[data-id='7']", modifiers=["Shift"])
    page.click("tr[data-id='3'] label")
    assert numbers(page, "tr.picked") == [3, 0, 7]
    page.uncheck("tr[data-id='0'] input")
    assert page.inner_text("#status") == "table 7, chair 3"
    page.select_option("[name=action]", "merge")
    page.click("#make")
    assert "merge 'table 7' 'chair 3'" in page.inner_text("#command")


def test_ticking_a_second_object_keeps_the_rename_and_its_name(flat, visit):
    page = visit(flat)
    page.check("tr[data-id='1'] input")
    page.fill("#correct [name=label]", "stool")
    page.check("tr[data-id='3'] input")
    assert page.input_value("[name=action]") == "rename"
    page.click("#make")
    assert re.findall("rename '(.*)' stool", page.inner_text("#command")) == ["chair 1", "chair 3"]


def test_the_plan_zooms_about_the_pointer_and_a_drag_picks_nothing(flat, visit):
    page = visit(flat)
    sofa, name = (page.locator(f"svg.wide {tag}[data-id='0']") for tag in ("polygon", "text"))
    before, text = sofa.bounding_box(), name.bounding_box()
    x, y = before["x"] + before["width"] / 2, before["y"] + before["height"] / 2
    page.mouse.move(x, y)
    page.mouse.wheel(0, -300)
    page.wait_for_selector("svg.wide.zoomed")
    after = sofa.bounding_box()
    assert after["width"] > 2.5 * before["width"]
    assert after["x"] + after["width"] / 2 == pytest.approx(x, abs=2)
    assert name.bounding_box()["width"] == pytest.approx(text["width"], rel=0.15)
    page.mouse.down()
    page.mouse.move(x + 40, y, steps=4)
    page.mouse.up()
    assert sofa.bounding_box()["x"] == pytest.approx(after["x"] + 40, abs=2)
    assert numbers(page, "tr.picked") == []
    for _ in range(3):
        page.click("[aria-label='Zoom out']")
    assert sofa.bounding_box() == pytest.approx(before)


def test_on_a_phone_the_focus_is_never_under_the_plan(room_store, tmp_path, visit):
    page = visit(report(tmp_path, "room", store=room_store), 390)
    # Two moves within one frame, as when a key is held down.
    page.evaluate(
        """() => { figures.at(-1).focus(); figures[0].focus(); figures.at(-1).focus() }"""
    )
    is_clear = """() => {
        const plan = byId("map").getBoundingClientRect();
        const own = document.activeElement.getBoundingClientRect();
        return own.top >= plan.bottom - 1 && own.top < innerHeight;
    }"""
    for key in ["End", *["ArrowUp"] * 12, *["Shift+Tab"] * 4, *["ArrowUp"] * 2, *["Shift+Tab"] * 3]:
        page.keyboard.press(key)
        page.evaluate("new Promise(requestAnimationFrame)")
        assert page.evaluate(is_clear), key


def test_two_picked_objects_differ_in_a_frame_and_have_their_numbers(room_store, tmp_path, visit):
    page = visit(report(tmp_path, "room", store=room_store))
    frame = page.locator("#frames figure:has(path ~ path)").first
    both = [one.get_attribute("data-id") for one in frame.locator("path").all()[:2]]
    for number in both:
        page.check(f"tr[data-id='{number}'] input")
    strokes = frame.locator(".picked:is(path)").evaluate_all(
        "all => all.map(one => getComputedStyle(one).stroke)"
    )
    assert len(set(strokes)) == 2
    assert frame.locator("text:visible").all_text_contents() == both


def test_the_keyboard_reaches_any_object_in_a_few_keys(flat, visit):
    page = visit(flat)
    for key in (*["Tab"] * 4, *"chair", "Enter", "ArrowDown", "Space", "ArrowDown", "Space"):
        page.keyboard.press(key)
    assert numbers(page, "tr.picked") == [2, 3] and page.evaluate("scrollY") == 0
    page.keyboard.press("End")
    page.keyboard.press("Enter")
    assert numbers(page, "tr.picked") == [4]
    page.keyboard.press("Escape")
    assert numbers(page, "tr.picked") == [] and len(numbers(page)) == 4
    page.keyboard.press("Escape")
    assert len(numbers(page)) == 8
    page.keyboard.press("Tab")
    assert not page.evaluate("!!document.activeElement.closest('table')")


def test_on_a_phone_the_plan_stays_in_view(room_store, tmp_path, visit):
    page = visit(report(tmp_path, "room", store=room_store), 390)
    plan = page.locator("svg.narrow")
    before = plan.bounding_box()
    for label in plan.locator("text.name").all()[:3]:
        label.click()
        assert plan.bounding_box() == before
    page.click("#details")
    after, panel = plan.bounding_box(), page.locator("#picked").bounding_box()
    assert after["y"] >= 0 and after["y"] + after["height"] <= panel["y"] < 600


@pytest.mark.parametrize("width", WIDTHS)
def test_a_frame_is_enlarged_and_its_outlines_pick(room_store, tmp_path, visit, width):
    page = visit(report(tmp_path, "room", store=room_store), width)
    first, large = page.locator("#frames figure").first, page.locator("dialog img")
    first.press("Space")
    assert large.bounding_box()["width"] > 1.9 * first.bounding_box()["width"]
    page.keyboard.press("ArrowLeft")
    assert page.inner_text("dialog figcaption") == "Frame 23"
    page.keyboard.press("Escape")
    assert not large.is_visible() and first.evaluate("one => one === document.activeElement")
    first.click()
    number = int(page.locator("dialog path").last.get_attribute("data-id"))
    page.locator("dialog path").last.dispatch_event("click")
    assert not large.is_visible() and numbers(page, "tr.picked") == [number]
