"""A question, and the row that answers it."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, field_validator

from crossgate._errors import CrossgateError
from crossgate._files import encodable, key_of, parse_object, validate
from crossgate.answering.migration import migrated
from crossgate.query.constraint import Constraint
from crossgate.query.options import MAX_OPTIONS
from crossgate.query.selection import Viewer
from crossgate.skills.evidence import Obstacle

MAX_QUESTION_LENGTH, MAX_IMAGES = 10_000, 48

_PERCEPTION_FAILED = f'"cause":"{Obstacle.PERCEPTION_FAILED}"'

Route = Literal["evidence", "video", "error"]
Outcome = Literal["answered", "unreadable", "cut_off", "skipped", "pending"]


@dataclass(frozen=True)
class Question:
    """It has no field for a question's type or answer, so answering cannot read them."""

    scene: str
    text: str
    options: tuple[str, ...] = ()
    id: int | str | None = None
    video: str | None = None
    """Where a benchmark keeps the scene's video, within its folder of videos."""
    preamble: str = ""
    """What a benchmark gives beside the question: an interval, and descriptions of objects."""
    images: tuple[str | bytes, ...] = ()
    """Stills that make its scene, as paths or as the content of their files."""
    viewer: Viewer | None = None
    aside: str = ""
    """A description that says what to measure, but that the benchmark does not show a model."""
    frames: int | None = None
    """How many frames the benchmark's answer was worked out from."""

    @property
    def whole_text(self) -> str:
        return self.preamble + self.aside + self.text

    @property
    def shown_text(self) -> str:
        return self.preamble + self.text

    def __post_init__(self) -> None:
        if not self.text.strip():
            raise CrossgateError("The question is empty.")
        if len(self.whole_text) + sum(map(len, self.options)) > MAX_QUESTION_LENGTH:
            raise CrossgateError(
                f"The question and its options are over {MAX_QUESTION_LENGTH:,} characters."
            )
        if len(self.options) > MAX_OPTIONS:
            raise CrossgateError(f"A question can have at most {MAX_OPTIONS} options.")
        texts = self.scene, self.whole_text, str(self.id), *self.options
        if any(encodable(text) != text for text in texts):
            raise CrossgateError("The question holds bytes that are not text.")


def viewer_from(given: Mapping[str, Any] | str | None) -> Viewer | None:
    """From a mapping, the same as JSON, or "X,Y,HEADING"."""
    if isinstance(given, str) and not given.lstrip().startswith("{"):
        *position, heading = re.split(r"\s*[,;]\s*|\s+", given.strip())
        if len(position) != 2:
            raise CrossgateError(f"Write the viewer as X,Y,HEADING, not {given[:40]!r}.")
        given = {"position": position, "heading": heading}
    fields = parse_object(given, "viewer") if isinstance(given, str) else given
    return None if fields is None else validate(Viewer, dict(fields), "viewer")


def stills_name(contents: Iterable[bytes]) -> str:
    return f"stills-{key_of([hashlib.sha256(one).hexdigest() for one in contents])[:16]}"


class Trace(BaseModel):
    """How a row was measured, so that it can be drawn later."""

    scene: str
    """Its name in the store."""
    context: str
    """The key of the context, with its corrections."""
    constraint: Constraint | None = None
    by_vlm: bool | None = None
    """Whether a VLM wrote the constraint."""
    objects: dict[str, tuple[int, ...]] | None = None
    """The instances that each name was taken to mean."""
    value: str | None = None
    """What was measured, before any option was picked."""
    sentence: str | None = None
    """That value in the skill's own words."""
    operators: tuple[str, ...] | None = None
    """Those that ran for it, in order of first use."""
    cause: str | None = None
    """Why it fell back, in words that rows with one kind of cause share."""

    @field_validator("constraint", mode="before")
    @classmethod
    def _migrate(cls, constraint: Any) -> Any:
        is_stored = isinstance(constraint, dict) and "objective" in constraint
        return migrated(constraint) if is_stored else constraint

    @classmethod
    def of(cls, row: "Answer") -> "Trace":
        """Every row but that of a question which failed has one."""
        return cls.model_validate_json(row.trace or "")


@dataclass(frozen=True, kw_only=True)
class Answer:
    """One row of answers. docs/commands.md describes each field."""

    id: int | str | None
    scene: str | None
    question: str | None
    prediction: str | None = None
    """An option's letter, a bare number in `unit`, or free text."""
    route: Route
    skill_answer: str | None = None
    """What geometry computed, in the form of `prediction`, even if the gate refused it."""
    confidence: float = 0.0
    """The expected score of `skill_answer`."""
    reason: str
    unit: str | None = None
    """Of a measured quantity, such as m, ft, m2, m/s or deg."""
    low: float | None = None
    high: float | None = None
    """A measured amount's 90% interval, in `unit`."""
    evidence: str | None = None
    """What is put to a VLM with the question: an accepted measurement, or a mode's context."""
    focus: str | None = None
    """The object that a question on looks is about, such as "chair 3". It is marked for the VLM."""
    vlm_outcome: Outcome | None = None
    followed: bool | None = None
    """Whether the VLM's reply agreed with the measurement that it was given."""
    reply: str | None = None
    """The VLM's own words, without its reasoning."""
    reasoning: str | None = None
    advice: str | None = None
    """What would help, if the question fell back to the video."""
    prompt: str | None = None
    """The text that followed the frames, if a VLM was asked."""
    trace: str | None = None
    """A `Trace`, as JSON."""
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    seconds: float | None = field(default=None, compare=False)
    """How long the VLM's answer took."""

    @property
    def has_failed(self) -> bool:
        """Whether it is an error, or fell back to the video because perception failed."""
        return self.route == "error" or _PERCEPTION_FAILED in (self.trace or "")

    @classmethod
    def failed(cls, question: Question, error: CrossgateError) -> "Answer":
        return cls(
            id=question.id,
            scene=question.scene,
            question=question.text,
            route="error",
            reason=str(error),
        )


def route_counts(rows: Sequence[Answer]) -> str:
    counts = ", ".join(f"{n} {route}" for route, n in Counter(r.route for r in rows).most_common())
    fell_back = sum(row.has_failed and row.route != "error" for row in rows)
    focused = sum(bool(row.focus) for row in rows)
    counts += f"; {focused} went to the video with their object picked out" * bool(focused)
    if replies := [row.followed for row in rows if row.followed is not None]:
        counts += f"; the VLM followed {sum(replies)} of {len(replies)} measurements"
    return counts + f"; {fell_back} went to the video because perception failed" * bool(fell_back)


def nothing_answered(rows: Sequence[Answer]) -> str | None:
    """Why, if no row has a prediction or waits for one, and none has failed."""
    if any(row.prediction or row.vlm_outcome == "pending" or row.has_failed for row in rows):
        return None
    ((reason, count),) = Counter(row.reason for row in rows).most_common(1)
    return f"No question got an answer. For {count} of {len(rows)}: {reason}"
