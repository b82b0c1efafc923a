"""How a context is to be built, as the user asked for it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from crossgate._errors import CrossgateError
from crossgate._registry import Registry
from crossgate.context import Context
from crossgate.correcting.known_length import KnownLength
from crossgate.perception.conventions import PoseConvention
from crossgate.perception.geometry import GEOMETRY
from crossgate.perception.masks import SEGMENTERS
from crossgate.perception.readers import READERS
from crossgate.query.units import metres_in

DEFAULT_FRAMES = 48
MAX_FRAMES = 2000
MAX_LABELS, MAX_LABEL_LENGTH = 500, 200

_MIN_CHUNK = 4
_PROFILES, _DECODERS = ("auto", "paper", "cpu"), ("pyav", "decord")
PARTS: dict[str, Registry[Any]] = {"geometry": GEOMETRY, "segmenter": SEGMENTERS, "reader": READERS}


def split_choice(value: str) -> tuple[str, list[str]]:
    """`da3:A,B` as its backend and its checkpoints."""
    backend, _, models = value.partition(":")
    return backend.strip().lower(), [name.strip() for name in models.split(",") if name.strip()]


@dataclass(frozen=True)
class BuildSettings:
    """The options of `crossgate build`."""

    frames: int = DEFAULT_FRAMES
    labels: tuple[str, ...] | None = None
    profile: str = "auto"
    geometry: str = "auto"
    segmenter: str = "auto"
    chunk: int | None = None
    decoder: str = "pyav"
    known_length: str | None = None
    reader: str = "auto"
    depth_unit: str | None = None
    pose_convention: str | None = None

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
        for option, choices in (("profile", _PROFILES), ("decoder", _DECODERS)):
            if (choice := getattr(self, option).strip().lower()) not in choices:
                raise CrossgateError(f"Unknown {option} {choice!r}. Use {', '.join(choices)}.")
            object.__setattr__(self, option, choice)

    @classmethod
    def asked(cls, options: Mapping[str, Any]) -> Self:
        """From those of a user's options that are its fields. Raises if one cannot be used."""
        given = {one.name: options[one.name] for one in fields(cls) if one.name in options}
        if given.get("known_length") is not None:
            KnownLength.parse(given["known_length"])
        if given.get("depth_unit") is not None:
            metres_in(given["depth_unit"], "--depth-unit")
        if given.get("pose_convention") is not None:
            given["pose_convention"] = PoseConvention.named(given["pose_convention"]).value
        if isinstance(labels := given.get("labels"), str):
            labels = labels.replace(";", ",").split(",")
        if labels is not None:
            given["labels"] = tuple(label.strip() for label in labels if label.strip())
        for option, registry in PARTS.items():
            is_auto = str(choice := given.get(option, "auto")).strip().lower() == "auto"
            given[option] = "auto" if is_auto else registry.name_of(choice)
        return cls(**given)

    def as_stored(self) -> dict[str, Any]:
        """Without the later options unless they are set, so that earlier stores keep their keys."""
        unset = {"reader": "auto", "depth_unit": None, "pose_convention": None}.items()
        return {name: x for name, x in vars(self).items() if (name, x) not in unset}

    @property
    def is_auto(self) -> bool:
        return {self.profile, self.geometry, self.segmenter} == {"auto"}


def parse_settings(options: str) -> BuildSettings:
    return BuildSettings(**json.loads(options))


def settings_of(context: Context) -> BuildSettings | None:
    """The settings that build this context again, or None if it was imported."""
    options = context.provenance.settings.get("options")
    return parse_settings(options) if options else None
