"""Building contexts: plan every input, and start Prefect only if something is left to do."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import zip_longest

from crossgate._errors import CrossgateError
from crossgate._progress import log
from crossgate.flows.plan import Job, Plan, make_plan
from crossgate.flows.runtime import private_prefect
from crossgate.flows.settings import BuildSettings


def build_all(jobs: Sequence[Job], settings: BuildSettings, wanted: Iterable[str] = ()) -> None:
    by_scene: dict[str, Job] = {}
    for job in jobs:
        first = by_scene.setdefault(job.scene, job)
        if first.digest != job.digest:
            raise CrossgateError(
                f"{first.source.path} and {job.source.path} would both be the scene "
                f"{job.scene!r}. Build one of them on its own with --name."
            )
    unsettled = (job for job in by_scene.values() if not job.is_settled(settings))
    plans = (make_plan(job, settings, wanted) for job in unsettled)
    pending = [plan for plan in plans if not plan.is_done()]
    for scene in sorted(by_scene.keys() - {plan.scene for plan in pending}):
        log.info("%s is up to date.", scene)
    if pending:
        _carry_out(pending)


def _carry_out(plans: Sequence[Plan]) -> None:
    from crossgate.flows import stages

    # Whatever can be seen to fail must fail before the store is touched.
    for plan in plans:
        stages.check_input(plan)
    for plan in plans:
        stages.load_models(plan)
    with private_prefect(), ThreadPoolExecutor(1) as decoder:
        from crossgate.flows.prefect_flows import build_flow

        decoding: Future[None] | None = None
        for plan, upcoming in zip_longest(plans, plans[1:]):
            log.info("Building %s. %s", plan.scene, plan.choices)
            if decoding:
                # If it failed, this input's own first stage meets the error again and reports it.
                wait([decoding])
            if upcoming and upcoming.frames != plan.frames:
                decoding = decoder.submit(stages.sample_frames, upcoming, quiet=True)
            build_flow(plan, stages.STAGES)
