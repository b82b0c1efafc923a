"""What became of each input of a build, and how that is told."""

import sys
from collections import Counter
from collections.abc import Sequence

from crossgate._errors import BuildError
from crossgate._progress import duration, log
from crossgate.flows.build_one import Outcome
from crossgate.flows.orders import Order


class Tally:
    def __init__(self, orders: Sequence[Order]) -> None:
        self._orders = orders
        self._states: dict[str, str] = {}
        self.failures: dict[str, str] = {}
        """The reason, by the input's path."""
        self.stopped_by: str | None = None
        self.seconds: Counter[str] = Counter()

    def record(self, order: Order, outcome: Outcome) -> None:
        self.seconds.update(outcome.seconds)
        if outcome.failure is None:
            self._states[order.scene] = "built" if outcome.built else "up to date"
        else:
            self.failures[str(order.path)] = outcome.failure
            self.stopped_by = self.stopped_by or (outcome.failure if outcome.stops_all else None)

    def leave_for_later(self, order: Order) -> None:
        log.info("%s changed moments ago, so it is left for the next run.", order.path)
        self._states[order.scene] = "left for the next run"

    def close(self) -> None:
        """Give a reason to each input that was never reached, or whose twin failed."""
        reasons = {o.scene: self.failures[str(o.path)] for o in self._orders if self._failed(o)}
        for order in self._orders:
            if order.scene not in self._states and not self._failed(order):
                self.failures[str(order.path)] = self.stopped_by or reasons[order.scene]

    def _failed(self, order: Order) -> bool:
        return str(order.path) in self.failures

    @property
    def scenes(self) -> list[str]:
        """Those that are now stored, one for each input and in their order."""
        stored = (o for o in self._orders if self._states.get(o.scene) in ("built", "up to date"))
        return [order.scene for order in stored if not self._failed(order)]

    @property
    def built(self) -> list[str]:
        return [scene for scene, state in self._states.items() if state == "built"]

    def say_progress(
        self, order: Order, outcome: Outcome, done: int, total: int, elapsed: float
    ) -> None:
        what = "is set aside" if outcome.failure else "is stored"
        left = f" About {duration(elapsed / done * (total - done))} left." if done < total else ""
        if outcome.failure or not sys.stderr.isatty():
            log.info("%d of %d: %s %s.%s", done, total, order.scene, what, left)

    @property
    def counts(self) -> str:
        counts = Counter(self._states.values()) + Counter({"set aside": len(self.failures)})
        return ", ".join(f"{count} {state}" for state, count in counts.items()) or "no input"

    def summarise(self) -> None:
        if self._is_one_of_one():
            return
        for path, reason in self.failures.items():
            if reason != self.stopped_by:
                log.warning("Set aside: %s", reason if path in reason else f"{path}: {reason}")
        log.info("Scenes: %s.", self.counts)
        if self.built:
            times = (f"{stage} {duration(seconds)}" for stage, seconds in self.seconds.items())
            log.info("Time by stage: %s.", ", ".join(times))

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
