"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Store = Annotated[
    Path | None,
    Option(metavar="DIR", help="Where contexts are kept: $CROSSGATE_STORE or ./crossgate-store."),
]
Replace = Annotated[
    bool, Option("--replace", help="Overwrite a scene of this name made from another input.")
]

Workers = Annotated[int | None, Option(metavar="N", help="Build this many inputs at once, on Ray.")]
Ray = Annotated[str | None, Option(metavar="ADDRESS", help="Build on this running Ray cluster.")]
Server = Annotated[
    str | None, Option(metavar="URL", help="A Prefect server, in place of a temporary one.")
]

Profile = Annotated[str, Option(help="auto, paper (SAM3 and DA3) or cpu (DETR, SAM 2.1, COLMAP).")]
Geometry = Annotated[str, Option(help="auto, sensor, colmap, or da3[:MODEL[,METRIC_MODEL]].")]
Segmenter = Annotated[str, Option(help="auto, detr-sam2, supplied, or sam3[:MODEL].")]
Decoder = Annotated[str, Option(help="pyav, or decord for the frames of published runs.")]

Vlm = Annotated[
    str, Option(metavar="V", help="hf:MODEL, a server's URL, requests:FILE, results:FILE or none.")
]
Model = Annotated[str | None, Option(metavar="NAME", help="The model, if the server has several.")]
Frames = Annotated[
    int | None, Option(metavar="N", help="The most frames to show: 8 locally, else 64.")
]
Form = Annotated[str, Option(help="Send a server the frames as images or as a video.")]
Decoding = Annotated[str, Option(help="greedy, or paper for Thinking models.")]
MaxTokens = Annotated[int | None, Option(metavar="N", help="The longest reply.")]
Timeout = Annotated[float, Option(metavar="SECONDS", help="How long to wait for each reply.")]
Mode = Annotated[
    str,
    Option(help="What the VLM gets beside the video: skills, screened, context, or just video."),
]
Gate = Annotated[
    Path | None, Option(metavar="FILE", help="A gate from `calibrate`, in place of the default.")
]
SkipAbove = Annotated[
    float | None,
    Option(metavar="CONFIDENCE", help="Above this, the measurement answers without the VLM."),
]
Formalise = Annotated[
    bool, Option(help="Let the VLM say what to measure where the rules cannot, and which object.")
]
Solver = Annotated[
    bool, Option("--solver", help="Let the VLM write code, run in a sandbox, where no skill fits.")
]
