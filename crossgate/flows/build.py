"""Building contexts: plan every input, and start Prefect only if something is left to do."""

from collections.abc import Sequence

from crossgate._errors import CrossgateError
from crossgate._progress import log
from crossgate.flows.plan import Plan
from crossgate.flows.runtime import private_prefect


def build_all(plans: Sequence[Plan]) -> None:
    by_scene: dict[str, Plan] = {}
    for plan in plans:
        first = by_scene.setdefault(plan.scene, plan)
        if first.provenance.input_digest != plan.provenance.input_digest:
            raise CrossgateError(
                f"{first.input} and {plan.input} would both be the scene {plan.scene!r}. "
                "Build one of them on its own with --name."
            )
    pending = [plan for plan in by_scene.values() if not plan.is_done()]
    for scene in by_scene.keys() - {plan.scene for plan in pending}:
        log.info("%s is up to date.", scene)
    if not pending:
        return

    from crossgate.flows import stages

    # Whatever can be seen to fail must fail before the store is touched.
    for plan in pending:
        stages.check_input(plan)
    for plan in pending:
        stages.load_models(plan)
    with private_prefect():
        from crossgate.flows.prefect_flows import build_flow

        for plan in pending:
            log.info("Building %s. %s", plan.scene, plan.choices)
            build_flow(plan, stages.STAGES)
