from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from crossgate._errors import CrossgateError


@dataclass(frozen=True)
class Picture:
    path: Path
    time: float | None
    """Seconds into the video, or None if the input records no times."""

    def read(self) -> bytes:
        try:
            return self.path.read_bytes()
        except OSError as error:
            raise self.damaged() from error

    def damaged(self) -> CrossgateError:
        return CrossgateError(
            f"The stored frame {self.path} is missing or damaged. Build the scene again."
        )

    @property
    def caption(self) -> str | None:
        return None if self.time is None else f"Frame at {self.time:.1f} s:"


@dataclass(frozen=True)
class Reply:
    text: str = ""
    reasoning: str | None = None
    state: Literal["finished", "cut_off", "pending"] = "finished"

    @classmethod
    def parse(
        cls, text: str, *, reasoning: str | None = None, cut_off: bool, thinking: bool = False
    ) -> "Reply":
        """Set reasoning apart. `thinking` says that the prompt itself opened a `<think>`."""
        thought, closed, answer = text.rpartition("</think>")
        if not closed and (thinking or "<think>" in text):
            thought, answer, cut_off = text, "", True
        reasoning = reasoning or thought.replace("<think>", "").strip() or None
        return cls(answer.strip(), reasoning, "cut_off" if cut_off else "finished")


class Vlm(Protocol):
    frames: int
    """The most frames to show it."""
    concurrency: int
    identity: dict[str, object]
    """The model and the settings that decide its replies. It holds no key."""
    is_offline: bool
    """Whether it only writes or reads the file of a batch."""

    def reply(self, pictures: Sequence[Picture], prompt: str) -> Reply:
        """The model's answer to a prompt that follows the video's frames."""
