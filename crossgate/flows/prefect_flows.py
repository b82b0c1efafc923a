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


def answer_flow(scenes: Collection[str], answer_scene: Callable[[str], None]) -> None:
    @flow(name="crossgate-answer")
    def answer() -> None:
        for scene in track(scenes, "Answering, scene by scene"):
            task(name="answer_scene", cache_policy=NO_CACHE)(answer_scene)(scene)

    answer()
