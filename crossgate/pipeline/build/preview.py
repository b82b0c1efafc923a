"""What a build would do, found without changing anything."""

from collections import deque
from typing import NamedTuple

from crossgate.context.checksums import damaged_file
from crossgate.perception.conforming import conform_frame
from crossgate.perception.readers.video import Video
from crossgate.pipeline.build.building import Outcome
from crossgate.pipeline.build.manifest import BuildManifest
from crossgate.pipeline.build.plan import OpenedInput, Plan
from crossgate.pipeline.build.report import BuildReport
from crossgate.pipeline.build.request import BuildRequest, is_arriving
from crossgate.pipeline.build.stages import FRAMES, STAGES, Stage, request_key
from crossgate.pipeline.build.status import is_unchanged, missing_work
from crossgate.pipeline.build.triage import without_clashes


class Work(NamedTuple):
    scene: str
    why: str
    stages: list[str]


def preview(report: BuildReport, settle: float) -> list[Work]:
    """The inputs that need no work, or that can be seen to fail, are recorded in the report."""
    planned = []
    for request in without_clashes(report.requests, report):
        outcome = Outcome()
        with outcome.catching(request):
            opened = OpenedInput(request)
            if not (is_unchanged(opened) or _is_pushed(opened)):
                if is_arriving(opened.fingerprint, settle):
                    report.leave_for_later(request)
                    continue
                if stages := _missing_stages(opened):
                    planned.append(Work(request.scene, _why(opened), stages))
                    report.foresee(request)
                    continue
        report.record(request, outcome)
    report.close()
    return planned


def _is_pushed(opened: OpenedInput) -> bool:
    """Whether the bucket that it would be pushed to already has it."""
    request = opened.request
    if not request.push:
        return False
    from crossgate.remote.bucket import Bucket
    from crossgate.remote.records import read_record

    record = read_record(Bucket(request.push), request.scene)
    manifest = BuildManifest.parse(record.manifest or "") if record else None
    return bool(
        manifest and manifest.stamp == opened.fingerprint.key and _was_asked(request, manifest)
    )


def _missing_stages(opened: OpenedInput) -> list[str]:
    # Only its content could say more, and that is not downloaded.
    if opened.request.remote:
        return [stage.name for stage in STAGES]
    if not (plan := missing_work(opened)):
        return []
    opened.check()
    missing = [stage for stage in STAGES if not _is_sound(stage, plan)]
    # A video's own check is thorough, and decoding it all would take as long as that stage does.
    if FRAMES in missing and not isinstance(opened.source, Video):
        deque(
            opened.reader.stream(
                lambda _: opened.source.frames(plan.settings.frames), conform_frame
            ),
            0,
        )
    return [stage.name for stage in missing]


def _is_sound(stage: Stage[Plan], plan: Plan) -> bool:
    folders = stage.outputs(plan, stage.folder(plan))
    return stage.is_stored(plan) and not any(map(damaged_file, folders))


def _why(opened: OpenedInput) -> str:
    request, manifest = opened.request, opened.manifest
    if request.scene not in opened.store:
        return "new"
    if not manifest or manifest.path != request.origin:
        return "stored from another input"
    digest = None if request.remote else opened.digest
    if manifest.stamp != opened.fingerprint.key and digest != manifest.digest:
        return "input changed"
    if not _was_asked(request, manifest):
        return "options or version changed"
    return "models changed, or files damaged"


def _was_asked(request: BuildRequest, manifest: BuildManifest) -> bool:
    return request_key(request.settings) in manifest.requests
