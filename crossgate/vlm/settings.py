from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

from crossgate._errors import CrossgateError
from crossgate._registry import Registry
from crossgate._validation import check_fields

VLMS: Registry[Any] = Registry(
    "VLM",
    "crossgate.vlms",
    "reply",
    {
        "hf": "crossgate.vlm.local:LocalVlm",
        **dict.fromkeys(("http", "https"), "crossgate.vlm.server:ServerVlm"),
        "requests": "crossgate.vlm.offline:RequestWriter",
        "results": "crossgate.vlm.offline:ResultReader",
    },
    "none, hf:MODEL, a URL such as http://localhost:8000/v1, requests:FILE, results:FILE",
)


@dataclass(frozen=True)
class Decoding:
    temperature: float
    max_tokens: int
    top_p: float = 1.0
    top_k: int = 0


_DECODINGS = {
    "greedy": Decoding(temperature=0.0, max_tokens=256),
    # The CROSS paper's Table 7, for Qwen3-VL-32B-Thinking.
    "paper": Decoding(temperature=1.0, max_tokens=40_960, top_p=0.95, top_k=20),
}
_STRUCTURED_TOKENS = 512
_RANGES = {
    "frames": (1, 999),
    "max_tokens": (1, 10**7),
    "concurrency": (1, 1024),
    "timeout": (0.01, 10**6),
    "skip_above": (0, 1),
}


@dataclass(frozen=True)
class VlmSettings:
    """A VLM and how to ask it. docs/vlm.md describes each field."""

    vlm: str
    """A name, as for `--vlm`. A `VlmClient` is taken too."""
    _: KW_ONLY
    model: str | None = None
    frames: int | None = None
    form: str = "images"
    decoding: str = "greedy"
    max_tokens: int | None = None
    concurrency: int = 8
    timeout: float = 1800.0
    skip_above: float | None = None
    formalise: bool = True
    check: bool = True
    decides: bool = False
    solver: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.vlm, str):
            object.__setattr__(self, "vlm", VLMS.name_of(self.vlm, unique=True))
        check_fields(self)
        for name, choices in (
            ("form", ("images", "video", "paths")),
            ("decoding", tuple(_DECODINGS)),
        ):
            if getattr(self, name) not in choices:
                raise CrossgateError(f"--vlm-{name} must be {' or '.join(choices)}.")
        for name, (low, high) in _RANGES.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                option = "skip-vlm-above" if name == "skip_above" else f"vlm-{name}"
                raise CrossgateError(f"--{option.replace('_', '-')} must be from {low} to {high}.")

    @classmethod
    def of(cls, given: Any) -> "VlmSettings":
        """From settings, a name or a client."""
        return given if isinstance(given, cls) else cls(given)

    def identity(self, model: str | None, frames: int) -> dict[str, object]:
        return {"model": model, "frames": frames, "form": self.form, **vars(self.decoded_with())}

    def decoded_with(self, *, structured: bool = False) -> Decoding:
        preset = _DECODINGS[self.decoding]
        tokens = self.max_tokens or preset.max_tokens
        return replace(preset, max_tokens=max(tokens, _STRUCTURED_TOKENS * structured))
