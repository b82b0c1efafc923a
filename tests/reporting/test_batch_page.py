"""A batch's page, used as a person would."""

import re

import pytest

import crossgate
from crossgate.context import Store
from tests.reporting.support import report
from tests.support import scene, thing, write_jsonl

CLOSEST = "Which is closest to the bed, the tv or the desk?"
ROWS = [
    ("How many chairs are there?", "2", None),
    ("How many pianos are there?", "3", "Three"),
    ("How many lamps are there?", "4", "5"),
    (CLOSEST, "desk", None),
]


@pytest.fixture
def page(tmp_path, visit):
    things = [thing("bed", (0, 0, 0)), thing("tv", (0, 4, 0)), thing("desk", (-3, 3, 0))]
    things += [thing("chair", (x, -4, 0)) for x in (0, 2)]
    for name in ("hall", "study"):
        Store().save(scene(*things, name=name))
    asked = [(name, *row) for name in ("hall", "study") for row in ROWS] * 30
    questions = [
        {"id": n, "scene": name, "question": text, "ground_truth": truth}
        for n, (name, text, truth, _) in enumerate(asked)
    ]
    recorded = [{"id": n, "prediction": row[-1]} for n, row in enumerate(asked) if row[-1]]
    crossgate.answer(
        write_jsonl(tmp_path / "q.jsonl", *questions),
        fallback_answers=write_jsonl(tmp_path / "video.jsonl", *recorded),
        out=tmp_path / "a.jsonl",
    )
    return visit(report(tmp_path, tmp_path / "a.jsonl"))


def opened(page, words):
    page.fill("[name=text]", words)
    page.locator("summary").first.click()
    return page.locator("details[open]")


def test_a_search_takes_words_in_any_order_from_any_part_of_a_row(page):
    for words, found in (
        ("study, chair", 30),
        ("beds,desks", 60),
        (" CHAIRS  hall", 30),
        ("searched pianos", 60),
    ):
        page.fill("[name=text]", words)
        assert page.inner_text("#count") == f"Showing {found} of {found}."
    page.fill("[name=text]", "study hall")
    assert page.inner_text("#count") == "No question fits these filters."


def test_after_back_the_list_is_what_the_filters_say(page):
    page.fill("[name=text]", "study")
    page.select_option("[name=route]", "video")
    page.check("[name=wrong]")
    page.goto("data:text/html,elsewhere")
    for come_back in (page.go_back, page.reload):
        come_back()
        assert page.input_value("[name=text]") == "study" and page.is_checked("[name=wrong]")
        assert page.input_value("[name=route]") == "video"
        assert page.inner_text("#count") == "Showing 60 of 60."


def test_the_address_holds_the_filters_and_the_reasons_follow_them(page):
    assert page.inner_text("#causes").endswith("120")
    page.select_option("[name=task]", "comparison")
    assert page.inner_text("#causes") == "" and "None is on record among the 60" in page.inner_text(
        "#scope"
    )
    page.select_option("[name=task]", "count")
    page.fill("[name=text]", "hall")
    assert page.inner_text("#causes").endswith("60")
    address = page.url
    page.goto("data:text/html,elsewhere")
    page.goto(address)
    assert page.inner_text("#count") == "Showing 90 of 90."


def test_a_share_never_looks_like_a_tolerance_that_it_missed_and_forms_are_explained(
    tmp_path, visit
):
    rows = [("object_size_estimation", 100, one) for one in ("105", "105.04", "112.3")]
    rows += [("object_rel_direction_easy", "left", "left")] * 3
    rows += [("object_rel_direction_hard", "left", "right")]
    long = "If I am standing by the stove and facing the window, " * 4 + "where is the sofa?"
    questions = write_jsonl(
        tmp_path / "q.jsonl",
        *(
            {"id": n, "scene": "s", "question": long, "question_type": kind, "ground_truth": truth}
            for n, (kind, truth, _) in enumerate(rows)
        ),
    )
    answers = ({"id": n, "prediction": row[2]} for n, row in enumerate(rows))
    page = visit(
        report(tmp_path, write_jsonl(tmp_path / "a.jsonl", *answers), questions=questions), 375
    )
    text = page.text_content("#rows")
    assert re.findall(r"scores (\d+)\. The answer was read as \S+, which is (\S+) off", text) == [
        ("90", "5.04%"),
        ("80", "12%"),
    ]
    assert "50.0" in page.inner_text("#tasks")
    assert "easy scores 100.0 on 3, object rel direction hard scores 0.0 on 1." in page.inner_text(
        "body"
    )
    assert page.locator(".asked").first.evaluate("one => one.scrollHeight <= one.clientHeight")


def test_a_lost_mark_is_explained(page):
    row = opened(page, "three")
    assert "Three, not 3" in row.inner_text() and "a number in digits" in row.inner_text()
    assert "not read as a number" in row.locator("summary").inner_text()
    assert (
        "scores 60. The answer was read as 5, which is 25% off"
        in opened(page, "lamps").inner_text()
    )


def test_a_ranking_gives_each_distance(page):
    row = opened(page, "which closest")
    assert row.locator("li").all_inner_texts() == [
        "desk: 2.83 m (bed 0 to desk 2)",
        "tv: 3.00 m (bed 0 to tv 1)",
    ]
    assert {"closest, 2.83 m", "3.00 m"} <= set(row.locator("svg text").all_text_contents())


def test_show_more_moves_the_focus_to_the_first_new_row(page):
    for shown in (100, 200):
        page.press("#more", "Enter")
        assert page.locator("summary").nth(shown).evaluate("one => one === document.activeElement")
