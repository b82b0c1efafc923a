"""Sorting inputs into those that are built, those that cannot be, and those that need work."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from crossgate.context import Store
from crossgate.pipeline.build import transfers
from crossgate.pipeline.build.building import Outcome, try_without_building
from crossgate.pipeline.build.inputs import Inputs, own_name
from crossgate.pipeline.build.manifest import BuildManifest
from crossgate.pipeline.build.plan import OpenedInput
from crossgate.pipeline.build.report import BuildReport
from crossgate.pipeline.build.request import BuildRequest, RemoteInput, download_folder, is_arriving
from crossgate.pipeline.build.settings import BuildSettings
from crossgate.pipeline.build.status import is_unchanged
from crossgate.remote.bucket import Bucket


def requests_for(
    inputs: Inputs, store: Store, settings: BuildSettings, *, replace: bool, push: str | None = None
) -> BuildReport:
    if push:
        Bucket(push).check()
    requests = []
    for one, name in inputs.found:
        scene, remote = own_name(one) if name is None else name, None
        if isinstance(one, RemoteInput):
            remote, one = one, download_folder(store.root, scene) / Bucket(one.url).local_name
        requests.append(
            BuildRequest(one, scene, store.root, settings, replace, remote=remote, push=push)
        )
    return BuildReport(requests, inputs.problems)


def triage(report: BuildReport, settle: float = 0, *, open_inputs: bool = False) -> None:
    """Fill in `report.pending`. What changed in the last `settle` seconds is left for another run.

    With `open_inputs` they are looked into, until one shows that a flow must start anyway.
    """
    for request in without_clashes(list(_caught_up(report)), report):
        outcome = Outcome()
        if report.stopped_by and request.push:
            continue
        with outcome.catching(request):
            opened = OpenedInput(request)
            if not is_unchanged(opened):
                if is_arriving(opened.fingerprint, settle):
                    report.leave_for_later(request)
                    continue
                look = open_inputs and not (
                    report.pending or report.stopped_by or request.remote or request.last_crash()
                )
                if not (look and (known := try_without_building(opened))):
                    report.pending.append(request)
                    continue
                outcome = known
            if not outcome.failure:
                transfers.push(request)
        if outcome.may_pass:
            report.pending.append(request)
        else:
            report.record(request, outcome)
    # An input that ends the process, by its size or in the decoder, must not hold up the rest.
    report.pending.sort(key=BuildRequest.last_crash)


def _caught_up(report: BuildReport) -> Iterator[BuildRequest]:
    for request in report.requests:
        if not report.stopped_by:
            with (outcome := Outcome()).catching(request):
                request = transfers.caught_up(request)
            if outcome.failure:
                report.record(request, outcome)
            else:
                yield request


def without_clashes(
    requests: Sequence[BuildRequest], report: BuildReport
) -> Iterator[BuildRequest]:
    """One request a scene. Of different inputs with one name, only the scene's own is kept."""
    by_scene: dict[str, list[BuildRequest]] = defaultdict(list)
    for request in requests:
        by_scene[request.scene].append(request)
    for scene, alike in by_scene.items():
        kept = alike
        if len({request.origin for request in alike}) > 1:
            contents = {request.origin: _content(request) for request in alike}
            if len(set(contents.values())) > 1:
                kept = [request for request in alike if _owns_its_scene(request)]
                for request in (request for request in alike if request not in kept):
                    other = next(p for p in contents if contents[p] != contents[request.origin])
                    clash = (
                        f"{request.origin} and {other} would both be the scene {scene!r}. Name "
                        "scenes by their paths with --name-by-path, or in a manifest's 'scene' "
                        "column, or build one on its own with --name."
                    )
                    report.record(request, Outcome(failure=clash, lasts=True))
        if kept:
            first = min(kept, key=lambda request: len(kept) > 1 and not _owns_its_scene(request))
            yield replace(first, wanted=frozenset().union(*(request.wanted for request in kept)))


def _content(request: BuildRequest) -> str:
    with Outcome().catching(request):
        if not request.remote:
            return OpenedInput(request).digest
    return request.origin


def _owns_its_scene(request: BuildRequest) -> bool:
    with Outcome().catching(request):
        manifest = BuildManifest.of(Store(request.store), request.scene)
        return bool(manifest and manifest.path == request.origin)
    return False
