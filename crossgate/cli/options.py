"""Each option's help, once. A command takes its options and their defaults from its function."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Option

from crossgate._devices import DEVICE_VARIABLE, asked_device
from crossgate.flows.runtime import environment
from crossgate.vlm import VlmSettings

_Command = TypeVar("_Command", bound=Callable[..., None])


def _option(kind: Any, metavar: str | None, text: str, *flags: str) -> Any:
    return Annotated[kind, Option(*flags, metavar=metavar, help=text)]


_STORE = "Where contexts are kept: $CROSSGATE_STORE or ./crossgate-store."
StoreOption = Annotated[Path | None, Option(metavar="DIR", help=_STORE)]
_TEXT, _COUNT, _FILE = str | None, int | None, Path | None
_OPTIONS = {
    "store": StoreOption,
    "replace": _option(bool, None, "Overwrite a scene made from another input.", "--replace"),
    "name": _option(_TEXT, None, "The scene's name, instead of the input's."),
    "frames": _option(_COUNT, "N", "How many key frames to find objects in."),
    "labels": _option(_TEXT, "A,B", "What to look for, instead of the indoor list."),
    "profile": _option(str, None, "auto, paper (SAM3 and DA3) or cpu (SAM 2.1, SigLIP 2, COLMAP)."),
    "geometry": _option(
        str, None, "auto, sensor, stereo, colmap, depth[:MODEL], da3[:MODEL[,METRIC]] or a plug-in."
    ),
    "segmenter": _option(
        str,
        None,
        "auto, sam2-siglip, detr-sam2, supplied, sam3, owlv2, grounding-dino or a plug-in.",
    ),
    "reader": _option(str, None, "auto, or the one reader to use, such as module:Name."),
    "chunk": _option(_COUNT, "N", "Frames that DA3 sees at once: up to 120, or 16 on a CPU."),
    "decoder": _option(str, None, "pyav, or decord for the frames of published runs."),
    "known_length": _option(_TEXT, "NAME=LENGTH", "Set the scale: sofa=2.1m, or camera=150cm."),
    "depth_unit": _option(_TEXT, "LENGTH", "What 1 is in a capture's depth, as in mm or 0.2mm."),
    "pose_convention": _option(
        _TEXT, None, "A capture's poses: opencv or opengl, with -w2c if they are world-to-camera."
    ),
    "settle": Annotated[
        float,
        Option(metavar="SECONDS", min=0, help="Leave what changed this lately for next time."),
    ],
    "workers": _option(_COUNT, "N", "Build this many inputs at once, on Ray."),
    "ray": _option(_TEXT, "ADDRESS", "Build on this running Ray cluster."),
    "server": _option(_TEXT, "URL", "A Prefect server, in place of a temporary one."),
    "viewer": _option(_TEXT, "X,Y,HEADING", "Where the asker is, with degrees from +x."),
    "mode": _option(str, None, "What the VLM gets: skills, ungated, screened, context or video."),
    "gate": _option(_FILE, "FILE", "A gate from `calibrate`, in place of the default."),
    "skills": _option(list[str], "module:Name", "A further skill. Repeat it for each.", "--skill"),
    "videos": _option(_FILE, "DIR", "Where to find scenes that are not yet built."),
    "fallback_answers": _option(_FILE, "FILE", "Video-only answers, by id, to fall back on."),
    "questions": _option(_FILE, "FILE", "Of those answers, if not the file their run read."),
    "against": _option(list[Path] | None, "ANSWERS", "Another run to compare. Repeat it for each."),
    "prompt": _option(_FILE, "FILE", "A template for the VLM's prompt."),
    "true": _option(Path, "ANSWERS", "A run on the true contexts."),
    "predicted": _option(Path, "ANSWERS", "A run on predicted contexts."),
    "format": _option(str, None, "boxes, vsi-meta or roomplan."),
    "unit": _option(str, None, "Of the file's lengths, as in m, cm or ft."),
    "up": _option(str, None, "The file's axis that points up, as in z, y or -y."),
    "severity": _option(float, None, "0 is faultless, and 1 like real captures."),
    "like": _option(str, None, "The stack to imitate: paper, rgbd or video."),
    "seed": int,
    "at": _option(_TEXT, "X,Y[,Z]", "An object's centre, where to cut it, or a place in a room."),
    "size": _option(_TEXT, "X,Y,Z", "Its metres. An added one may take those of its like."),
    "toward": _option(_TEXT, "OBJECT|X,Y", "What a front faces, or a second place."),
    "vlm": _option(str, "V", "hf:MODEL, a URL, requests:FILE, results:FILE, a plug-in or none."),
}
# By the field of VlmSettings that each sets.
_VLM_OPTIONS = {
    "model": _option(_TEXT, "NAME", "The model, if a server has several, or of recorded answers."),
    "frames": _option(_COUNT, "N", "The most frames to show: 8 locally, else 64."),
    "form": _option(str, None, "Send a server the frames as images, a video, or paths."),
    "decoding": _option(str, None, "greedy, or paper for Thinking models."),
    "max_tokens": _option(_COUNT, "N", "The longest reply."),
    "concurrency": _option(int, "N", "How many requests a server is sent at once."),
    "timeout": _option(float, "SECONDS", "How long to wait for each reply."),
    "skip_above": _option(
        float | None, "CONFIDENCE", "Above this, do not ask the VLM.", "--skip-vlm-above"
    ),
    "formalise": _option(
        bool, None, "Let the VLM say what to measure.", "--formalise/--no-formalise"
    ),
    "check": _option(
        bool, None, "Let the VLM say what doubtful objects are.", "--check/--no-check"
    ),
    "decides": _option(bool, None, "Take its reply even over a sure measurement.", "--vlm-decides"),
    "solver": _option(bool, None, "Let the VLM write code, run in a sandbox.", "--solver"),
}
_DEVICE = _option(_TEXT, None, f"For models: auto, cpu, cuda or cuda:N. Or ${DEVICE_VARIABLE}.")
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]


def taking(
    parameters: list[inspect.Parameter], command: Callable[..., None]
) -> Callable[..., None]:
    """Typer makes a command's options from its signature."""
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {one.name: one.annotation for one in parameters}
    return command


def options_of(
    *functions: Callable[..., Any], only: str = "", without: str = "", **defaults: object
) -> Callable[[_Command], _Command]:
    """Give a command, through its `**options`, the keywords that it does not declare itself."""

    def extend(command: _Command) -> _Command:
        own = [*inspect.signature(command).parameters.values()][:-1]
        offered = {k: v for f in functions for k, v in inspect.signature(f).parameters.items()}
        skipped = {*without.split(), *(one.name for one in own)}
        more = [
            one.replace(annotation=_OPTIONS[name], default=defaults.get(name, one.default))
            for name, one in offered.items()
            if one.kind is one.KEYWORD_ONLY
            and name not in skipped
            and name in (only.split() or [name])
        ]
        if has_vlm := any(one.name == "vlm" for one in more):
            more += [
                more[0].replace(
                    name=f"vlm_{name}", annotation=kind, default=getattr(VlmSettings, name)
                )
                for name, kind in _VLM_OPTIONS.items()
            ]

        # A command that has a profile may run models.
        if has_device := any(one.name == "profile" for one in more):
            more.append(more[0].replace(name="device", annotation=_DEVICE, default=None))

        @wraps(command)
        def run(**given: Any) -> None:
            device = given.pop("device") if has_device else None
            if has_vlm:
                named = {name: given.pop(f"vlm_{name}") for name in _VLM_OPTIONS}
                given["vlm"] = VlmSettings(given["vlm"], **named)
            # Workers and scheduled runs inherit it.
            with environment({DEVICE_VARIABLE: device} if device else {}):
                asked_device()
                command(**given)

        return taking([*own, *more], run)  # type: ignore[return-value]

    return extend
