"""Making contexts."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from crossgate._errors import CrossgateError
from crossgate._files import PathLike, as_url, is_url, user_path
from crossgate._progress import log, track
from crossgate._validation import Many, Unchecked, checked
from crossgate.answering.checking import check_objects
from crossgate.context import Context, Store
from crossgate.flows.runtime import Runtime
from crossgate.gating import contradiction_in
from crossgate.perception.interfaces import Geometry, Reader, Segmenter
from crossgate.perception.layouts import pictures_among
from crossgate.pipeline.build.settings import DEFAULT_FRAMES, BuildSettings
from crossgate.query.units import metres_in
from crossgate.remote.user_files import UserFiles
from crossgate.vlm import VlmClient, VlmSettings, batch_file, open_vlm

if TYPE_CHECKING:
    from crossgate.pipeline.build.report import BuildReport


@checked
def build(
    *inputs: PathLike,
    store: PathLike | None = None,
    frames: int = DEFAULT_FRAMES,
    labels: str | Many[str] | None = None,
    profile: str = "auto",
    geometry: Unchecked[str | Geometry] = "auto",
    segmenter: Unchecked[str | Segmenter] = "auto",
    reader: Unchecked[str | Reader] = "auto",
    chunk: int | None = None,
    decoder: str = "pyav",
    known_length: str | None = None,
    depth_unit: str | None = None,
    pose_convention: str | None = None,
    vlm: Unchecked[str | VlmSettings | VlmClient] = "none",
    name: str | None = None,
    name_by_path: bool = False,
    replace: bool = False,
    push: PathLike | None = None,
    settle: float = 0,
    workers: int | None = None,
    ray: str | None = None,
    server: str | None = None,
) -> list[str]:
    """Measure videos, captures, or folders, globs and manifests of them. Returns scenes' names.

    Pictures given together are one scene. An input can be a URL, as in "s3://bucket/videos".
    `name_by_path` names day2/room `day2--room`. `push` is a URL that each scene is pushed to.
    `labels` is a list of things to look for, or one string of them separated by commas.
    `known_length` sets the scale, as in "sofa=2.1m" or "camera=150cm".
    `depth_unit`, as in "mm", and `pose_convention`, as in "opengl", are for captures that do not
    follow their layout's own. A `vlm` is asked what each doubtful object is. If an input is bad,
    the others are built and then `BuildError` is raised.
    """
    settings = BuildSettings.asked(locals())
    from crossgate.flows.launch import run_build
    from crossgate.pipeline.build.inputs import located

    runtime, target, checker = Runtime(workers, ray, server), Store(store), VlmSettings.of(vlm)
    if batch_file(checker):
        raise CrossgateError("Checking objects needs a local or served --vlm.")
    report = requested(inputs, target, settings, name, name_by_path, replace, push)
    places = list(map(located, inputs))
    run_build(report, target, settings, runtime, settle, places, name_by_path)
    # The VLM is loaded only now, so that a GPU need not hold it beside the other models.
    with open_vlm(checker) as model:
        for scene in report.scenes:
            if model and scene in target:
                check_objects(model, target, scene)
    report.raise_failures()
    return report.scenes


def requested(
    inputs: Sequence[PathLike],
    store: Store,
    settings: BuildSettings,
    name: str | None,
    name_by_path: bool,
    replace: bool,
    push: PathLike | None,
    stills: Store | None = None,
) -> "BuildReport":
    """Pictures that are given together are copied into `stills`, or else into the store."""
    from crossgate.pipeline.batch.stills import gather_stills
    from crossgate.pipeline.build.inputs import find_inputs
    from crossgate.pipeline.build.triage import requests_for
    from crossgate.remote.copies import fetch

    given = find_inputs(inputs, settings.reader, name_by_path=name_by_path)
    files = [Path(one) if is_url(one) else user_path(one) for one in inputs]
    pictures = pictures_among(file for file in files if is_url(file) or file.is_file())
    are_stills = settings.reader == "auto" and bool(files) and pictures == files
    if are_stills:
        copies = [fetch(file) if is_url(file) else file for file in files]
        given.found = [(gather_stills(copies, stills or store), None)]
    if name is not None:
        if len(given.found) > 1 or not (are_stills or len(inputs) == 1):
            raise CrossgateError("--name names one scene, so give exactly one input with it.")
        given.found = [(path, name) for path, _ in given.found]
    url = None if push is None else as_url(push)
    return requests_for(given, store, settings, replace=replace, push=url)


@checked
def save(context: Context, *, store: PathLike | None = None, replace: bool = False) -> str:
    """Store a context that `from_arrays` made, under its name. Returns that name."""
    if context.provenance.settings.get("arrays") != context.provenance.key:
        raise CrossgateError(
            "Only an uncorrected context from from_arrays can be saved. To move others, copy "
            "their store."
        )
    Store(store).save(context, replace=replace)
    return context.scene


@checked
def import_boxes(
    file: PathLike,
    *,
    format: str,
    unit: str = "m",
    up: str = "z",
    store: PathLike | None = None,
    replace: bool = False,
) -> list[str]:
    """Store 3D boxes (`boxes`, `vsi-meta` or `roomplan`) as contexts. Returns their scenes' names.

    `unit` is that of the file's lengths, and `up` is its axis that points up.
    """
    from crossgate.context.importers import read_contexts
    from crossgate.gating.misread_boxes import with_shared_misreading
    from crossgate.pipeline.build.report import tell_of_lost_corrections
    from crossgate.structure.roomplan import read_roomplan

    target = Store(store)
    stated = metres_in(unit, "--unit"), up.strip().lower().removeprefix("+")
    with UserFiles() as files:
        if format.lower() != "roomplan":
            contexts = read_contexts(files.read(file), format.lower(), *stated)
        elif stated in ((1, "z"), (1, "y")):
            contexts = read_roomplan(files.read(file))
        else:
            raise CrossgateError("RoomPlan writes metres with y up, so leave out --unit and --up.")
    contexts = with_shared_misreading(contexts)
    # Every name is checked before any scene is written.
    new = [c for c in contexts if not target.is_current(c.scene, c.provenance, replace=replace)]
    for context in track(new, "Storing scenes") if new else ():
        target.save(context, replace=replace)
        if problem := contradiction_in(context):
            log.warning("Nothing will be injected for %r, as %s.", context.scene, problem)
        tell_of_lost_corrections(context.scene, target)
    return [context.scene for context in contexts]


@checked
def simulate(
    *names: str,
    out: PathLike,
    severity: float = 1.0,
    faults: Mapping[str, float] | None = None,
    like: str = "paper",
    seed: int = 0,
    store: PathLike | None = None,
) -> list[str]:
    """Film stored box scenes, or all of them, with faults. The contexts go to the store `out`."""
    from crossgate.pipeline.build.simulate import simulate_all
    from crossgate.simulation.filming import Filming

    filming = Filming.asked(severity, faults or {}, like.lower(), seed)
    return simulate_all(names, Store(store), Store(out), filming)
