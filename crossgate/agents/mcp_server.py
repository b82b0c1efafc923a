"""A store's scenes as MCP tools. They build nothing, and ask no VLM."""

from collections.abc import Callable
from dataclasses import asdict
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette

from crossgate import _api
from crossgate._errors import CrossgateError
from crossgate.agents.warm_store import WarmStore
from crossgate.answering import Answer
from crossgate.answering.rows import Trace
from crossgate.context import Context, Instance
from crossgate.correcting import Correction
from crossgate.correcting.requests import USAGE
from crossgate.gating import warnings_of
from crossgate.query.selection import Viewer
from crossgate.reporting.pages import as_png
from crossgate.reporting.plan import floor_plan as draw_plan
from crossgate.skills.catalog import default_skills
from crossgate.skills.fronts import sure_front
from crossgate.skills.inventory import inventory
from crossgate.skills.spec import quantities_of, spec_for, spec_manual

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_Reply = dict[str, Any]

_INSTRUCTIONS = (
    "Measured 3D scenes. Lengths are metres and z is up. Trust a measurement whose route is "
    '"evidence". If it is "video", check the objects and the floor plan, and correct them.'
)


def over_http(server: MCPServer) -> Starlette:
    """For a host that checks tokens, names and origins itself."""
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    return server.streamable_http_app(
        json_response=True, stateless_http=True, transport_security=unchecked
    )


def make_server(warm: WarmStore, *, read_only: bool = False) -> MCPServer:
    store = warm.store.root
    server = MCPServer("crossgate", instructions=_INSTRUCTIONS, log_level="WARNING")
    skills = default_skills()
    spec: Any = spec_for(*quantities_of(skills))

    def tool(more: str = "") -> Callable[[Callable[_Arguments, _Result]], None]:
        def register(function: Callable[_Arguments, _Result]) -> None:
            # The SDK hides the message of any other error from the client.
            @wraps(function)
            def call(*given: _Arguments.args, **named: _Arguments.kwargs) -> _Result:
                try:
                    return function(*given, **named)
                except CrossgateError as error:
                    raise ToolError(str(error)) from error

            server.tool(description=f"{function.__doc__}\n{more}".strip())(call)

        return register

    @tool()
    def scenes() -> _Reply:
        """List the stored scenes."""
        names = _api.scenes(store=store)
        return {"scenes": names, "sentence": f"The store holds {len(names)} scene(s)."}

    @tool()
    def find(phrase: str) -> _Reply:
        """List the scenes that have such a thing, as "a crib within 1 m of a window"."""
        found = warm.find(phrase)
        return {**asdict(found), "sentence": str(found)}

    @tool()
    def objects(scene: str) -> _Reply:
        """List a scene's objects, with their numbers and any sure fronts, and its scale."""
        with warm.using(scene) as own:
            return _objects_of(own.context)

    @tool()
    def ask(
        scene: str, question: str, options: list[str] | None = None, viewer: Viewer | None = None
    ) -> _Reply:
        """Answer a plainly worded question on objects, their relations and sizes, or motion."""
        asked: dict[str, Any] = {"options": options or (), "viewer": viewer and viewer.model_dump()}
        with warm.using(scene) as own:
            return _row(_api.ask(own.context, question, store=store, **asked))

    @tool(spec_manual(skills))
    def measure(scene: str, what: spec, viewer: Viewer | None = None) -> _Reply:
        """Run one skill, where a question's wording is not understood."""
        fields = what.model_dump(exclude={"quantity", "objects"})
        fields["viewer"] = viewer and viewer.model_dump()
        with warm.using(scene) as own:
            return _row(
                _api.measure(own.context, what.quantity, *what.objects, store=store, **fields)
            )

    @tool()
    def floor_plan(scene: str) -> list[Image | str]:
        """Draw a scene from above, to scale, with each object's name and number."""
        with warm.using(scene) as own:
            plan = draw_plan(own.context, 560)
        sentence = f"This is {scene} from above, with x to the right and y up the picture."
        return [Image(data=as_png([plan], []), format="png"), sentence]

    if read_only:
        return server

    @tool("\n".join(f"{action} {usage}".replace("--", "") for action, usage in USAGE.items()))
    def correct(
        scene: str,
        action: str = "list",
        arguments: list[str | int] | None = None,
        at: list[float] | None = None,
        size: list[float] | None = None,
        toward: str | int | list[float] | None = None,
    ) -> _Reply:
        """List, make or undo a scene's corrections. An object goes by its number. The actions:"""
        words = arguments or ()
        made = _api.correct(scene, action, *words, at=at, size=size, toward=toward, store=store)
        return {"corrections": list(map(vars, made)), "sentence": _in_force(scene, made)}

    return server


def _objects_of(context: Context) -> _Reply:
    listed = inventory(context)
    return {
        "objects": [
            {
                "id": one.id,
                "label": one.label,
                "confidence": round(one.score, 2),
                "views": one.views,
                "center": one.box.center.round(2).tolist(),
                "size": one.box.size.round(2).tolist(),
                "front": _front(context, one),
            }
            for one in context.instances
        ],
        "scale": vars(context.contract.scale),
        "searched": context.contract.searched,
        "warnings": warnings_of(context),
        "sentence": f"{context.scene} likely holds {listed or 'nothing that was searched for'}.",
    }


def _front(context: Context, instance: Instance) -> list[float] | None:
    front = sure_front(context, instance)
    return None if front is None else front.round(2).tolist()


def _in_force(scene: str, corrections: list[Correction]) -> str:
    applied = sum(not correction.problem for correction in corrections)
    return f"{scene} has {len(corrections)} correction(s), of which {applied} can be applied."


def _row(row: Answer) -> _Reply:
    trace = Trace.of(row)
    why = row.reason.partition(", because ")[2]
    sentence = f"Nothing was measured, because {why}"
    if fact := trace.sentence:
        doubt = "." if row.route == "evidence" else f", but do not rely on it, because {why}"
        sentence = f"{fact[0].upper()}{fact[1:]}{doubt}"
    return {**vars(row), "sentence": sentence}
