"""The Prefect flows. They only order plain functions; the store, not Prefect, is the cache."""

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING

from prefect import flow, task
from prefect.cache_policies import NO_CACHE

from crossgate._progress import track

if TYPE_CHECKING:
    from crossgate.flows.plan import Plan

# The flows are closures because Prefect walks through, and tries to serialise, their parameters.


def build_flow(plan: "Plan", stages: Sequence[Callable[["Plan"], None]]) -> None:
    @flow(name="crossgate-build")
    def build(scene: str) -> None:
        for stage in stages:
            task(cache_policy=NO_CACHE)(stage)(plan)

    build(plan.scene)


def answer_flow(
    scenes: Collection[str], measure_scene: Callable[[str], None], ask_vlm: Callable[[], None]
) -> None:
    @task(name="measure_scene", cache_policy=NO_CACHE)
    def measure(scene: str) -> None:
        measure_scene(scene)

    @task(name="ask_vlm", cache_policy=NO_CACHE)
    def ask() -> None:
        ask_vlm()

    @flow(name="crossgate-answer")
    def answer() -> None:
        for scene in track(scenes, "Building and measuring") if scenes else ():
            measure(scene)
        ask()

    answer()
