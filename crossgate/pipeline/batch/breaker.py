"""A circuit breaker, so that a server that refuses every request is not sent thousands."""

import re
from collections import Counter, defaultdict

from crossgate.answering import Answer

_FAILURES_A_SCENE, _FAILURES, _SCENES = 4, 12, 3


class Breaker:
    """One answer disarms it for good. A server that has worked may be only restarting."""

    def __init__(self, *, is_armed: bool) -> None:
        self._is_armed = is_armed
        self._scenes: dict[str, Counter[str | None]] = defaultdict(Counter)
        self._verdicts: dict[str | None, str] = {}
        self._verdict_for_all = ""

    def record(self, row: Answer) -> None:
        self._is_armed &= row.route == "error"
        if self._is_armed:
            # Two refusals of one kind differ in their counts of tokens.
            scenes = self._scenes[re.sub(r"\d{4,}", "", row.reason)]
            scenes[row.scene] += 1
            verdict = f"Not sent, as every request so far has failed alike. {row.reason}"
            if scenes[row.scene] >= _FAILURES_A_SCENE:
                self._verdicts[row.scene] = verdict
            if len(scenes) >= _SCENES and sum(list(scenes.values())) >= _FAILURES:
                self._verdict_for_all = verdict

    def reason(self, scene: str | None) -> str:
        """Why a request on this scene should not be sent, or nothing."""
        return self._verdicts.get(scene, self._verdict_for_all) * self._is_armed
