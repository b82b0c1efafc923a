"""A scene that has only its frames, so that a VLM can answer where nothing was measured."""

from crossgate.context import Basis, Context, Contract, Estimate, Kind, Provenance, Viewpoint
from crossgate.perception.stage_files import frame_path, list_frames
from crossgate.pipeline.build.plan import FramePlan, OpenedInput
from crossgate.pipeline.build.request import BuildRequest
from crossgate.pipeline.build.stages import FRAMES

_UNKNOWN = Estimate(Basis.UNKNOWN, None, "not measured")


def frames_alone(request: BuildRequest) -> Context:
    """The frames are stored for a later build, and the context is not. Raises for a bad input."""
    plan = FramePlan(OpenedInput(request))
    with plan.store.working_on(plan.scene):
        FRAMES.drop_damaged(plan)
        if not FRAMES.is_stored(plan):
            FRAMES.prepare(plan)
            FRAMES.run(plan)
    folder = FRAMES.folder(plan)
    stage = folder.relative_to(plan.store.root)
    return Context(
        plan.scene,
        Contract(Kind.SPARSE_POINTS, _UNKNOWN, _UNKNOWN, floor_found=False, searched=()),
        Provenance(folder.name, str(request.path), plan.input.digest, {"stages": stage.as_posix()}),
        instances=(),
        trajectory=tuple(
            Viewpoint(
                index, time, frame_path(stage, index).as_posix() if is_key else None, None, None
            )
            for index, time, is_key in list_frames(folder)
        ),
    )
