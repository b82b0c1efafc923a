"""The served pages, in a real browser and against the real server."""

from urllib.parse import quote

import pytest

import crossgate
from tests.reporting.support import WIDTHS
from tests.support import thing

HOSTILE = '<img src=x onerror=alert(1)> "#?%&'


def settled(page):
    page.wait_for_selector("body[aria-busy=false]")
    return page


@pytest.fixture
def visit(browser, server):
    """Follows the printed link. The test fails if a script does, or if anything else is fetched."""
    address, noise = server.link.partition("#")[0], []
    with browser.new_context() as context:

        def open_page(scene=None, width=1280):
            page = context.new_page()
            page.set_viewport_size({"width": width, "height": 800})
            for event in ("pageerror", "dialog"):
                page.on(event, lambda what: noise.append(what))
            page.on(
                "request", lambda one: one.url.startswith(("data:", address)) or noise.append(one)
            )
            page.goto(server.link)
            if scene:
                settled(page).goto(f"{address}scenes/{quote(scene)}")
            assert settled(page).evaluate("document.documentElement.scrollWidth") <= width
            return page

        yield open_page
    assert not noise


def ask(page, question):
    page.fill("[name=question]", question)
    page.keyboard.press("Enter")
    return settled(page).inner_text("#answer")


def made(name, home):
    return [one.text for one in crossgate.correct(name, store=home.root)]


@pytest.mark.parametrize("width", WIDTHS)
def test_scenes_are_listed_worst_first_and_a_phrase_leads_to_its_objects(visit, flat, width):
    page = visit(width=width)
    names = page.locator("#scenes a").all_inner_texts()
    assert names.index(flat) < names.index("room") and "token" not in page.url
    for sought, found in ((flat[3:].upper(), [flat]), ("a fridge", ["room"])):
        with page.expect_navigation():
            page.fill("[name=q]", sought)
            page.keyboard.press("Enter")
        assert settled(page).locator("#scenes a").all_inner_texts() == found
    assert "not searched for 'fridge'" in page.inner_text("#causes")
    page.click("#scenes a")
    assert page.inner_text("tr.picked span") == "refrigerator"


def test_without_the_token_it_is_asked_for(browser, server):
    address, _, token = server.link.partition("#token=")
    with browser.new_page() as page:
        page.goto(f"{address}scenes/room")
        for typed in ("wrong", token):
            assert not page.locator("#room").count()
            page.fill("[name=token]", typed)
            page.keyboard.press("Enter")
            settled(page)
        assert page.is_visible("#room") and not page.is_visible("#trouble")


@pytest.mark.parametrize("width", WIDTHS)
def test_an_answer_is_drawn_and_it_is_the_picked_or_last_named_object(visit, home, width):
    page = visit("room", width)
    gap = crossgate.ask("room", "How far is the sofa from the tv?", store=home.root).prediction
    assert f"{gap} m" in ask(page, "How far is the sofa from the tv?")
    assert page.text_content("svg.plan:visible .answer text.evidence") == f"{gap} m"
    assert "How long is sofa " in ask(page, "How long is it?")
    page.click("tr:has-text('table') span")
    assert "How far is table " in ask(page, "How far is it from the tv?")
    ask(page, "How tall is the fridge?")
    assert "How wide is refrigerator " in ask(page, "How wide is it?")
    assert "needs a VLM" in ask(page, HOSTILE) and not page.locator("#answer img").count()


@pytest.mark.parametrize("width", WIDTHS)
def test_in_review_one_key_puts_each_object_right(visit, home, flat, width):
    page = visit(flat, width)
    page.click("#start-review")
    assert page.inner_text("#review-title") == "chair 3?"
    page.keyboard.type("cdm")
    page.keyboard.press(page.inner_text("#review-names button:has-text('chair') kbd"))
    page.keyboard.type("du")
    assert page.inner_text("#review-title") == "tv 7?"
    page.keyboard.type("rmirror\n")
    page.keyboard.press("Escape")
    assert settled(page).locator(".correction").count() == 5
    assert made(flat, home) == [
        "rename chair 3 to chair",
        "drop bed 4",
        "merge sofa 0 and pillow 5",
        "rename toilet 6 to chair",
        "rename tv 7 to mirror",
    ]
    assert "3 chair" in page.inner_text("#counts") and not page.locator("tr.doubtful").count()
    page.click("[data-undo='2']")
    assert settled(page).inner_text("tr.doubtful span") == "bed"


def test_review_shows_an_object_in_its_frames(visit):
    page = visit("room")
    page.click("tr:has-text('sofa') span")
    number = page.get_attribute("tr.picked", "data-id")
    page.click("#start-review")
    assert page.locator(f"#review-views svg:has(image) path[data-id='{number}']").count() == 6


def test_a_count_is_settled_from_the_form(visit, flat):
    page = visit(flat)
    page.click("#counts button:has-text('chair')")
    for number in (1, 3):
        page.check(f"tr[data-id='{number}'] input")
    page.select_option("[name=action]", "confirm-all")
    page.click("#make")
    assert ask(settled(page), "How many chairs are there?").split("\n")[2].startswith("2 ")


def test_a_page_from_before_a_rebuild_changes_nothing_and_says_so(visit, home, flat, save_flat):
    page = visit(flat)
    save_flat(flat, thing("lamp", (7, 0, 0.5)), key="again")
    page.click("#start-review")
    page.keyboard.press("d")
    assert "was built again" in settled(page).inner_text("#trouble") and made(flat, home) == []
    page.keyboard.press("Escape")
    assert "lamp" in settled(page).inner_text("#objects")


def test_names_and_labels_stay_text(visit, home, save_flat):
    save_flat(HOSTILE, thing(HOSTILE, (7, 0, 0.5), score=0.49))
    page = visit()
    page.get_by_role("link", name=HOSTILE).click()
    page.click("#start-review")
    assert page.inner_text("h1") == HOSTILE and page.inner_text("#review-title") == f"{HOSTILE} 8?"
    page.keyboard.press("c")
    page.keyboard.press("Escape")
    assert HOSTILE in settled(page).inner_text("#corrections") and not page.locator("img").count()
    home.remove(HOSTILE)
