from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol


@dataclass(frozen=True)
class Picture:
    path: Path
    time: float | None
    """Seconds into the video, or None if the input records no times."""


class Vlm(Protocol):
    def reply(self, pictures: Sequence[Picture], prompt: str) -> str:
        """The model's answer to a prompt that follows the video's frames."""
