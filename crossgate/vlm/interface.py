import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol

from crossgate._errors import CrossgateError
from crossgate._files import encodable
from crossgate.vlm.reasoning import split_reasoning

if TYPE_CHECKING:
    from PIL.Image import Image

Schema = dict[str, Any]
MARK_COLOUR = "magenta"


def _draw(image: "Image", mark: tuple[float, ...], text: str) -> None:
    from PIL import ImageDraw

    pen, line = ImageDraw.Draw(image), max(4, max(image.size) // 160)
    box = [share * side for share, side in zip(mark, image.size * 2, strict=True)]
    pen.rectangle(box, outline=MARK_COLOUR, width=line)
    size = max(16, max(image.size) // 18)
    corner = min(box[0] + line, image.width - 1.3 * size), min(box[1], image.height - 1.3 * size)
    pen.text(corner, text, "white", font_size=size, stroke_width=size // 9, stroke_fill=MARK_COLOUR)


@dataclass(frozen=True)
class Picture:
    """A stored frame. `read()` gives its JPEG, and `open()` a Pillow image."""

    path: Path
    time: float | None
    """Seconds into the video, or None if the input records no times."""
    number: int | None = None
    """Its place among stills, from 1, by which a question may name it."""
    mark: tuple[float, float, float, float] | None = None
    """A box to draw on it, as shares of its width and height."""
    numbered: bool = False
    """Whether its number is drawn in that box."""

    def read(self) -> bytes:
        if self.mark is None:
            return self._stored()
        self.open().save(file := io.BytesIO(), "JPEG", quality=90)
        return file.getvalue()

    def _stored(self) -> bytes:
        try:
            return self.path.read_bytes()
        except OSError as error:
            raise self.damaged() from error

    def open(self) -> "Image":
        from PIL import Image

        try:
            image = Image.open(io.BytesIO(self._stored())).convert("RGB")
        except OSError as error:
            raise self.damaged() from error
        if self.mark:
            _draw(image, self.mark, str(self.number) * self.numbered)
        return image

    def damaged(self) -> CrossgateError:
        return CrossgateError(
            f"The stored frame {self.path} is missing or damaged. Build the scene again."
        )

    @property
    def caption(self) -> str | None:
        if self.time is not None:
            return f"Frame at {self.time:.1f} s:"
        return None if self.number is None else f"Image {self.number}:"


@dataclass(frozen=True)
class Reply:
    text: str = ""
    reasoning: str | None = None
    state: Literal["finished", "cut_off", "pending"] = "finished"
    prompt_tokens: int | None = field(default=None, compare=False)
    completion_tokens: int | None = field(default=None, compare=False)

    @classmethod
    def parse(
        cls, text: str, *, reasoning: str | None = None, cut_off: bool, thinking: bool = False
    ) -> "Reply":
        """Set reasoning apart. `thinking` says that the prompt itself began it."""
        parts = split_reasoning(text, is_open=thinking)
        return cls(
            encodable(parts.answer).strip(),
            encodable(reasoning or parts.reasoning).strip() or None,
            "finished" if parts.is_finished and not cut_off else "cut_off",
        )


class VlmClient(Protocol):
    """A plug-in's model. It may also have `load()`, `frames` and `concurrency`."""

    def reply(self, pictures: Sequence[Picture], prompt: str, schema: Schema | None) -> str:
        """The answer to a prompt that follows the frames. With a JSON schema it must be JSON."""


class Vlm(Protocol):
    frames: int
    """The most frames to show it."""
    concurrency: int
    identity: dict[str, object]
    """The model and the settings that decide its replies. It holds no key."""
    is_offline: bool
    """Whether it only writes or reads the file of a batch."""

    def reply(
        self,
        pictures: Sequence[Picture],
        prompt: str,
        schema: Schema | None = None,
        pattern: str | None = None,
    ) -> Reply:
        """The answer to a prompt that follows the frames. With a schema it is JSON.

        One that can, holds it to the regular expression `pattern`.
        """
