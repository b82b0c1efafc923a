"""The JSON API. A request names a stored scene, and never a file."""

from dataclasses import asdict
from functools import partial
from typing import Annotated, Any, Literal

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Depends, HTTPException, Query, Response
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field, create_model, model_validator

from crossgate import _api, correcting
from crossgate._files import field_names
from crossgate.answering import Answer
from crossgate.answering.layouts import PlainRow
from crossgate.correcting import Correction
from crossgate.pipeline.batch.finding import Found
from crossgate.query.selection import Viewer
from crossgate.reporting.frames import thumbnail_of
from crossgate.reporting.pages import as_png, as_svg
from crossgate.reporting.plan import floor_plan
from crossgate.reporting.records import scene_record
from crossgate.serving.desk import Desk
from crossgate.skills.catalog import default_skills
from crossgate.skills.spec import quantities_of, spec_for

_PLAN_WIDTH = 560
# Those that wait for a build of their scene must leave threads for the questions.
_CORRECTIONS_AT_ONCE = 4


class QuestionRow(PlainRow):
    """A row of a question file. Fields that answering does not read are ignored."""

    it: int | None = Field(None, description='The number of the object that "it" stands for.')

    @model_validator(mode="before")
    @classmethod
    def _in_any_case(cls, row: object) -> object:
        return field_names(row, "The row") if isinstance(row, dict) else row


class NewCorrection(BaseModel):
    """As `crossgate correct` takes it."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    action: str
    arguments: list[str] = []
    at: str | list[float] | None = None
    size: str | list[float] | None = None
    toward: str | list[float] | None = None
    built: str | None = Field(
        None, description="Refuse it unless the scene's `built` is still this."
    )


def api_routes(desk: Desk) -> APIRouter:
    # The guard checks the token. This tells OpenAPI's readers of it.
    routes = APIRouter(prefix="/api", dependencies=[Depends(HTTPBearer(auto_error=False))])
    waiting = CapacityLimiter(_CORRECTIONS_AT_ONCE)
    measurement: Any = create_model(
        "Measurement",
        __base__=spec_for(*quantities_of(default_skills())),
        __cls_kwargs__={"defer_build": False},
        scene=str,
        options=(list[str], []),
        viewer=(Viewer | None, None),
    )

    @routes.get("/scenes")
    def scenes() -> list[dict[str, Any]]:
        """The rows of `store list --json`, worst first, without the paths of their inputs."""
        return [_without_input(asdict(one)) for one in desk.warm.qualities()]

    @routes.get("/scenes/{scene}")
    def scene(scene: str) -> dict[str, Any]:
        """What `show SCENE --json` prints, and the key that it was `built` under."""
        with desk.warm.using(scene) as warm:
            return _without_input(scene_record(warm.context)) | {"built": warm.built_as}

    @routes.get("/find")
    def find(phrase: Annotated[str, Query(examples=["a crib within 1 m of a window"])]) -> Found:
        """The scenes that have such a thing."""
        return desk.warm.find(phrase)

    @routes.post("/ask")
    def ask(row: QuestionRow) -> Answer:
        """Answer one question."""
        return desk.ask(row.as_question(), row.it)

    @routes.post("/measure")
    def measure(what: measurement) -> Answer:
        """Run one skill, with no question to be read and no VLM."""
        fields = what.model_dump(exclude={"scene", "quantity", "objects"})
        with desk.warm.using(what.scene) as warm:
            root = desk.store.root
            return _api.measure(warm.context, what.quantity, *what.objects, store=root, **fields)

    @routes.get("/scenes/{scene}/plan", response_class=Response)
    def plan(scene: str, format: Literal["svg", "png"] = "svg") -> Response:
        """The scene from above."""
        with desk.warm.using(scene) as warm:
            layers = [floor_plan(warm.context, _PLAN_WIDTH)]
        if format == "png":
            return Response(as_png(layers, []), media_type="image/png")
        return Response(as_svg(layers, []), media_type="image/svg+xml")

    @routes.get("/scenes/{scene}/frames")
    def frames(scene: str) -> list[dict[str, Any]]:
        """Each key frame, with the box of each object in it, as shares of its sides."""
        with desk.warm.using(scene) as warm:
            context = warm.context
        boxes: dict[int, list[dict[str, Any]]] = {view.frame: [] for view in context.trajectory}
        for seen in context.observations:
            boxes[seen.frame].append({"instance": seen.instance, "box_xyxy": seen.box_xyxy})
        keys = (view for view in context.trajectory if view.image)
        return [{"frame": v.frame, "time": v.time, "objects": boxes[v.frame]} for v in keys]

    @routes.get("/scenes/{scene}/frames/{frame}", response_class=Response)
    def frame(scene: str, frame: int) -> Response:
        """A key frame's picture."""
        with desk.warm.using(scene) as warm:
            view = next((v for v in warm.context.trajectory if v.frame == frame and v.image), None)
        if view is None:
            raise HTTPException(404, f"{scene!r} has no key frame {frame}.")
        return Response(thumbnail_of(view, desk.store)[0], media_type="image/jpeg")

    @routes.get("/scenes/{scene}/corrections")
    def corrections(scene: str) -> list[Correction]:
        """The scene's corrections, in order."""
        return correcting.correct(desk.store, scene, "list", (), {})

    @routes.post("/scenes/{scene}/corrections")
    async def correct(scene: str, new: NewCorrection) -> list[Correction]:
        """Make or undo one, and list them all. It waits for any build of that scene."""
        options = new.model_dump(include={"at", "size", "toward"}, exclude_none=True)
        work = partial(desk.correct, scene, new.action, new.arguments, options, new.built)
        return await to_thread.run_sync(work, limiter=waiting)

    return routes


def _without_input(record: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in record.items() if name != "input"}
