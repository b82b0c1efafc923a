"""How a context is to be built, as the user asked for it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from crossgate._errors import CrossgateError
from crossgate.context import Context
from crossgate.correcting.known_length import KnownLength

DEFAULT_FRAMES = 48
MAX_FRAMES = 2000
MAX_LABELS, MAX_LABEL_LENGTH = 500, 200

_MIN_CHUNK = 4
# Each option's choices, and how many checkpoints may follow a choice after a colon.
_CHOICES = {
    "profile": {"auto": 0, "paper": 0, "cpu": 0},
    "geometry": {"auto": 0, "sensor": 0, "colmap": 0, "da3": 2},
    "segmenter": {"auto": 0, "detr-sam2": 0, "supplied": 0, "sam3": 1},
    "decoder": {"pyav": 0, "decord": 0},
}


def split_choice(value: str) -> tuple[str, list[str]]:
    """`da3:A,B` as its backend and its checkpoints."""
    backend, _, models = value.partition(":")
    return backend.strip().lower(), [name.strip() for name in models.split(",") if name.strip()]


@dataclass(frozen=True)
class BuildSettings:
    frames: int = DEFAULT_FRAMES
    labels: tuple[str, ...] | None = None
    profile: str = "auto"
    geometry: str = "auto"
    segmenter: str = "auto"
    chunk: int | None = None
    decoder: str = "pyav"
    known_length: str | None = None

    def __post_init__(self) -> None:
        if not 1 <= self.frames <= MAX_FRAMES:
            raise CrossgateError(f"--frames must be from 1 to {MAX_FRAMES}, not {self.frames}.")
        if self.chunk is not None and self.chunk < _MIN_CHUNK:
            raise CrossgateError(f"--chunk must be at least {_MIN_CHUNK}, not {self.chunk}.")
        if self.labels is not None and not self.labels:
            raise CrossgateError("--labels names no label.")
        if len(self.labels or ()) > MAX_LABELS:
            raise CrossgateError(f"A scene can be searched for at most {MAX_LABELS} labels.")
        if any(len(label) > MAX_LABEL_LENGTH for label in self.labels or ()):
            raise CrossgateError(f"A label can have at most {MAX_LABEL_LENGTH} characters.")
        # JSON gives them back as a list.
        object.__setattr__(self, "labels", self.labels and tuple(self.labels))
        for option, choices in _CHOICES.items():
            backend, models = split_choice(getattr(self, option))
            if backend not in choices:
                raise CrossgateError(f"Unknown {option} {backend!r}. Use {', '.join(choices)}.")
            if len(models) > choices[backend]:
                raise CrossgateError(
                    f"--{option} {backend} takes at most {choices[backend]} checkpoint(s)."
                )
            object.__setattr__(self, option, f"{backend}:{','.join(models)}".rstrip(":"))

    @property
    def is_auto(self) -> bool:
        return {self.profile, self.geometry, self.segmenter} == {"auto"}


def settings_from(*, labels: str | Iterable[str] | None, **others: Any) -> BuildSettings:
    """From options as users give them: `labels` may be one string, with commas."""
    if others["known_length"] is not None:
        KnownLength.parse(others["known_length"])
    if isinstance(labels, str):
        labels = labels.replace(";", ",").split(",")
    names = None if labels is None else tuple(label.strip() for label in labels if label.strip())
    return BuildSettings(labels=names, **others)


def parse_settings(options: str) -> BuildSettings:
    return BuildSettings(**json.loads(options))


def settings_of(context: Context) -> BuildSettings | None:
    """The settings that build this context again, or None if it was imported."""
    options = context.provenance.settings.get("options")
    return parse_settings(options) if options else None
