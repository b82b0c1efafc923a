"""What became of each input of a build, and how that is told."""

import sys
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing

from crossgate._errors import BuildError, CrossgateError
from crossgate._progress import duration, log, track
from crossgate.context import Store
from crossgate.correcting import load_corrected
from crossgate.pipeline.build.building import Outcome, Outcomes
from crossgate.pipeline.build.history import Cost, note_costs
from crossgate.pipeline.build.request import BuildRequest

_KNOWN = "set aside earlier"


class BuildReport:
    def __init__(
        self, requests: Sequence[BuildRequest], problems: Mapping[str, str] | None = None
    ) -> None:
        self.requests, self.problems = requests, dict(problems or {})
        self.pending: list[BuildRequest] = []
        self._taken: dict[str, float] = {}
        self._states: dict[str, str] = {}
        self.failures: dict[str, str] = {}
        """The reason, by the input's path."""
        self.lasting = set(self.problems)
        """Those that will fail again, unless they change."""
        self.known: dict[str, str] = {}
        """Like `failures`, for those that an earlier run has reported."""
        self.stopped_by: str | None = None
        self.seconds: Counter[str] = Counter()

    def record(self, request: BuildRequest, outcome: Outcome) -> None:
        self.seconds.update(outcome.seconds)
        self._taken[request.scene] = sum(outcome.seconds.values())
        if outcome.failure is None:
            self._states[request.scene] = "built" if outcome.built else "up to date"
            if outcome.sizes:
                costs = {k: Cost(outcome.seconds[k], size) for k, size in outcome.sizes.items()}
                note_costs(request, costs)
        else:
            if outcome.lasts:
                self.lasting.add(request.origin)
            self.failures[request.origin] = outcome.failure
            self.stopped_by = self.stopped_by or (outcome.failure if outcome.stops_all else None)

    def leave_for_later(self, request: BuildRequest) -> None:
        log.info("%s changed moments ago, so it is left for the next run.", request.origin)
        self._states[request.scene] = "left for the next run"

    def foresee(self, request: BuildRequest) -> None:
        self._states[request.scene] = "to build"

    def pass_over(self, origin: str, reason: str) -> None:
        self.known[origin] = reason
        self.failures.pop(origin, None)
        self.problems.pop(origin, None)
        self.pending = [request for request in self.pending if request.origin != origin]

    def close(self) -> None:
        """Give a reason to each input that was never reached, or whose twin failed."""
        reasons = {o.scene: why for o in self.requests if (why := self.failures.get(o.origin))}
        known = {o.scene: self.known[o.origin] for o in self.requests if o.origin in self.known}
        for request in self.requests:
            if request.scene in self._states or self._failed(request):
                continue
            if request.scene in known and request.scene not in reasons:
                self.known[request.origin] = known[request.scene]
            else:
                self.failures[request.origin] = self.stopped_by or reasons[request.scene]
        self.failures |= self.problems

    def _failed(self, request: BuildRequest) -> bool:
        return request.origin in self.failures or request.origin in self.known

    @property
    def scenes(self) -> list[str]:
        """Those that are now stored, one for each input and in their order."""
        stored = (o for o in self.requests if self._states.get(o.scene) in ("built", "up to date"))
        return [request.scene for request in stored if not self._failed(request)]

    def follow(self, outcomes: Outcomes) -> None:
        """Record the pending inputs' outcomes as they come, until one shows that all would fail."""
        start, total = time.monotonic(), len(self.pending)
        with closing(outcomes):
            shown = track(outcomes, "Building scenes", total) if total > 1 else outcomes
            for done, (request, outcome) in enumerate(shown, start=1):
                self.record(request, outcome)
                if self.stopped_by:
                    return
                what = "is set aside" if outcome.failure else "is stored"
                left = duration((time.monotonic() - start) / done * (total - done))
                if total > 1 and (outcome.failure or not sys.stderr.isatty()):
                    more = f" About {left} left." * (done < total)
                    log.info("%d of %d: %s %s.%s", done, total, request.scene, what, more)

    def table(self) -> list[dict[str, object]]:
        reasons = self.known | self.failures
        states = dict.fromkeys(self.known, _KNOWN) | dict.fromkeys(self.failures, "set aside")
        scenes = dict.fromkeys([*self.problems, *self.known], "") | {
            r.origin: r.scene for r in self.requests
        }
        return [
            {
                "scene": scene,
                "state": states.get(path) or self._states[scene],
                "seconds": round(self._taken.get(scene, 0), 1),
                "input": path,
                "reason": reasons.get(path, ""),
            }
            for path, scene in scenes.items()
        ]

    @property
    def counts(self) -> str:
        failed = {"set aside": len(self.failures), _KNOWN: len(self.known)}
        counts = Counter(self._states.values()) + Counter(failed)
        return ", ".join(f"{count} {state}" for state, count in counts.items()) or "no input"

    def summarise(self) -> None:
        if self._is_one_of_one():
            return
        for path, reason in self.failures.items():
            if reason != self.stopped_by:
                log.warning("Set aside: %s", reason if path in reason else f"{path}: {reason}")
        log.info("Scenes: %s.", self.counts)
        built = {r.scene: r.store for r in self.requests if self._states.get(r.scene) == "built"}
        if built:
            times = (f"{stage} {duration(seconds)}" for stage, seconds in self.seconds.items())
            log.info("Time by stage: %s.", ", ".join(times))
        for scene, root in built.items():
            tell_of_lost_corrections(scene, Store(root))

    def raise_failures(self) -> None:
        if not self.failures:
            return
        message = first = next(iter(self.failures.values()))
        if not self._is_one_of_one():
            why = (
                f"The run stopped: {self.stopped_by}" if self.stopped_by else f"The first: {first}"
            )
            message = f"{len(self.failures)} input(s) were not built; a rerun tries them. {why}"
        raise BuildError(message, self.scenes, self.failures)

    def _is_one_of_one(self) -> bool:
        """A lone input's failure needs only its own message."""
        return len(self.failures) == 1 and not self._states


def tell_of_lost_corrections(scene: str, store: Store) -> None:
    try:
        if store.corrections_path(scene).exists():
            load_corrected(scene, store)
    except CrossgateError as error:
        log.warning("%s", error)
