"""From a choice of VLM to a client that is ready."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from crossgate._files import user_path
from crossgate._registry import Loaded
from crossgate.vlm.interface import Picture, Reply, Schema, Vlm, VlmClient
from crossgate.vlm.settings import VLMS, VlmSettings

_PLUGIN_FRAMES = 8


def split_spec(settings: VlmSettings) -> tuple[str, str]:
    """The kind of VLM, such as `none`, `hf` or `http`, and its name or path."""
    kind, _, name = (part.strip() for part in settings.vlm.partition(":"))
    return kind.lower(), name


def batch_file(settings: VlmSettings) -> Path | None:
    kind, name = split_spec(settings)
    return user_path(name) if name and kind in ("requests", "results") else None


@contextmanager
def open_vlm(settings: VlmSettings) -> Iterator[Vlm | None]:
    """The VLM, loaded or reached, or None for `none`."""
    if split_spec(settings) == ("none", ""):
        yield None
        return
    client = VLMS.create(settings.vlm, settings=settings)
    client.load()
    with client.part if isinstance(client.part, AbstractContextManager) else nullcontext():
        yield _Plugin(client, settings) if client.origin else client.part


class _Plugin:
    """Supplies all that a client need not, and blames it for its own failures."""

    is_offline = False

    def __init__(self, client: Loaded[VlmClient], settings: VlmSettings) -> None:
        self._client = client
        self.frames: int = settings.frames or getattr(client.part, "frames", _PLUGIN_FRAMES)
        self.concurrency: int = min(settings.concurrency, getattr(client.part, "concurrency", 1))
        self.identity = settings.identity(f"{client.identity} {settings.vlm}", self.frames)

    def reply(
        self, pictures: Sequence[Picture], prompt: str, schema: Schema | None = None
    ) -> Reply:
        with self._client.blamed():
            if not isinstance(text := self._client.part.reply(pictures, prompt, schema), str):
                raise TypeError("its reply() must return a string")
            return Reply.parse(text, cut_off=False)
