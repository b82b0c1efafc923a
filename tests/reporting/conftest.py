import pytest

from crossgate.context import Store

LAPTOP = 1280


@pytest.fixture
def odd_store(tmp_path):
    """Its path holds everything that a shell treats specially."""
    return Store(tmp_path / 'my  store\'s "$HOME" `id` *;&!\N{NO-BREAK SPACE}\n#')


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails if the page logs anything, or asks for anything outside it."""
    noise, pages = [], []

    def open_page(path, width=LAPTOP):
        page = browser.new_page(viewport={"width": width, "height": 800})
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: noise.append(what))
        own = ("data:", path.as_uri())
        page.on("request", lambda one: one.url.startswith(own) or noise.append(one.url))
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not noise
