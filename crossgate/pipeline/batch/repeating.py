"""A batch's record read back: the settings that repeat it, and what has changed since."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from crossgate._errors import CrossgateError
from crossgate._files import numbered_lines
from crossgate.answering import Answer
from crossgate.answering.reading import Recorded, read_answers
from crossgate.context import Store
from crossgate.correcting import corrected
from crossgate.pipeline.batch.context_copies import kept_store
from crossgate.pipeline.batch.journal import journal_folder
from crossgate.pipeline.batch.settings import AnswerSettings
from crossgate.vlm import VlmSettings, split_spec

_NAMES = {"crossgate": "crossgate's version", "code": "crossgate's code", "vlm": "The VLM"}
_NAMES |= {"skills": "The plug-in skills", "gate": "The gate", "prompt": "The prompt"}


@dataclass(frozen=True)
class Repetition:
    answers: tuple[Answer, ...]
    changes: tuple[str, ...]
    """A sentence for each thing that is not as it was."""
    differing: tuple[int, ...]
    """The places, from 0, of the rows that now have another prediction or route."""


class PastRun:
    """The latest run that wrote `answers`."""

    def __init__(self, answers: Path) -> None:
        self.answers, self.folder = answers, journal_folder(answers)
        try:
            self.record = self._lines("runs")[-1]
            self._asked = self.record["asked"]
            self.files: dict[str, Any] = dict(self.record["origins"])
            """The path or URL of its questions, and of any fallback answers and videos."""
            own = (one for one in self._lines("scenes") if one["run"] == self.record["run"])
            scenes = {one["asked"]: (one["scene"], one["context"]) for one in own}
        except (CrossgateError, LookupError, TypeError, ValueError) as error:
            raise CrossgateError(
                f"{self.folder} holds no full record of a run. `answer --out` leaves one."
            ) from error
        self.store = kept_store(self.folder)
        self.kept = {asked: one for asked, one in scenes.items() if one[0] in self.store}
        """The name and the key of each scene of which it has a copy, by what questions call it."""

    def _lines(self, name: str) -> list[dict[str, Any]]:
        return [json.loads(line) for _, line in numbered_lines(self.folder / f"{name}.jsonl")]

    def vlm(self, named: str | None) -> VlmSettings:
        """Anyone may have written the record, so it does not say where the frames go."""
        # A run from before this setting had the VLM decide.
        recorded = VlmSettings(**{"decides": True, **self._asked["vlm"]})
        if named:
            return replace(recorded, vlm=named)
        kind, argument = split_spec(recorded)
        if kind in ("http", "https", "requests") or "://" in argument:
            raise CrossgateError(
                f"This run sent its frames to {recorded.vlm[:200]!r}. To send them there again, or "
                "elsewhere, name the place with --vlm."
            )
        return recorded

    def settings(self, vlm: VlmSettings, files: Mapping[str, Any], scratch: Path) -> AnswerSettings:
        """The gate and the prompt are those on record, whatever their files now hold."""
        (scratch / "gate").write_text(json.dumps(self.record["gate"]))
        (scratch / "prompt").write_text(self.record["prompt"], encoding="utf-8")
        recorded = {"gate": scratch / "gate", "prompt": scratch / "prompt", "vlm": vlm}
        return AnswerSettings.asked({**self._asked, **files, **recorded})

    def changes(self, now: Mapping[str, Any], store: Store) -> Iterator[str]:
        old = self.record
        for key, name in _NAMES.items():
            if old[key] != json.loads(json.dumps(now[key])):
                shown = f", from {old[key]} to {now[key]}" * (key in ("crossgate", "vlm"))
                yield f"{name} changed{shown}."
        for name, was in old["dependencies"].items():
            if was != (today := now["dependencies"].get(name)):
                yield f"{name} changed, from {was or 'absent'} to {today or 'absent'}."
        for name in ("questions", "fallback answers"):
            if old["digests"].get(name) != now["digests"].get(name):
                yield f"The file of {name} changed."
        for name, key in self.kept.values():
            if _has_changed(name, key, self.store):
                yield f"The run's own copy of {name!r} is not the one on record."
        changed = {name for name, key in self.kept.values() if _has_changed(name, key, store)}
        if changed:
            yield (
                f"{len(changed)} scene(s), such as {min(changed)!r}, changed in the store or are "
                "not in it. The run's own copies were used."
            )

    def differing(self, rows: Sequence[Answer]) -> tuple[int, ...]:
        before = [
            (one.prediction or None, one.route) for one in read_answers(self.answers, Recorded)
        ]
        return tuple(
            place
            for place, row in enumerate(rows)
            if [(row.prediction, row.route)] != before[place : place + 1]
        )


def _has_changed(scene: str, key: str, store: Store) -> bool:
    found = store.find(scene)
    return found is None or corrected(found, store).provenance.key != key
