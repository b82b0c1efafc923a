"""The pages: one shell, and the parts that its script fetches with the token."""

from collections import Counter
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from crossgate._errors import CrossgateError
from crossgate.reporting.pages import fragment, render
from crossgate.reporting.scene import served_answer, served_room
from crossgate.serving.api import QuestionRow
from crossgate.serving.desk import Desk
from crossgate.vocabulary.names import is_known

_SCENES_A_PAGE, _REASONS_SHOWN = 200, 10


def page_routes(desk: Desk) -> APIRouter:
    routes = APIRouter(default_response_class=HTMLResponse, include_in_schema=False)
    shell = render("served", title="Scenes", connects=True)

    @routes.get("/")
    @routes.get("/scenes/{scene}")
    def whole_page() -> str:
        return shell

    @routes.get("/pages/scenes")
    def scenes(q: str = "", start: Annotated[int, Query(ge=0)] = 0) -> str:
        return _listing(desk, q.strip(), start)

    @routes.get("/pages/scenes/{scene}")
    def room(scene: str) -> str:
        with desk.warm.using(scene) as warm:
            can_correct = not desk.read_only
            return served_room(warm.context, desk.store, warm.built_as, can_correct=can_correct)

    @routes.post("/pages/answer")
    def answer(row: QuestionRow) -> str:
        answered = desk.ask(row.as_question(), row.it)
        with desk.warm.using(row.scene) as warm:
            return served_answer(warm.context, answered)

    return routes


def _listing(desk: Desk, sought: str, start: int) -> str:
    """What is sought is a phrase, unless it is part of a scene's name and names no thing."""
    qualities = {one.scene: one for one in desk.warm.qualities()}
    named = [one for one in qualities.values() if sought.casefold() in one.scene.casefold()]
    rows: list[tuple[object, object]] = [(one, None) for one in named]
    found, problem = None, None
    if sought and (not named or is_known(sought)):
        try:
            found = desk.warm.find(sought)
            rows = [(qualities[one.scene], one) for one in found.matches if one.scene in qualities]
        except CrossgateError as error:
            problem = str(error)
    end = start + _SCENES_A_PAGE
    return fragment(
        "scenes",
        sought=sought,
        problem=problem,
        found=found,
        reasons=found and Counter(found.cannot_tell.values()).most_common(_REASONS_SHOWN),
        rows=rows[start:end],
        total=len(rows),
        more=end if end < len(rows) else None,
    )
