"""Clients for vision-language models."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crossgate._errors import CrossgateError
from crossgate._files import output, user_path
from crossgate.vlm.interface import Picture, Reply, Vlm
from crossgate.vlm.settings import VlmSettings

__all__ = ["Picture", "Reply", "Vlm", "VlmSettings", "batch_file", "open_vlm", "split_spec"]


def split_spec(settings: VlmSettings) -> tuple[str, str]:
    """The kind of VLM (`none`, `hf`, `server`, `requests` or `results`), and its name or path."""
    kind, _, name = (part.strip() for part in settings.vlm.partition(":"))
    kind = kind.lower()
    if kind in ("http", "https"):
        return "server", settings.vlm
    if (kind in ("hf", "requests", "results") and name) or (kind, name) == ("none", ""):
        return kind, name
    # The value is not repeated, since it may hold a key.
    raise CrossgateError(
        "--vlm must be hf:MODEL for a local model, a server's URL such as "
        "http://localhost:8000/v1, requests:FILE, results:FILE or none."
    )


def batch_file(settings: VlmSettings) -> Path | None:
    kind, name = split_spec(settings)
    return user_path(name) if kind in ("requests", "results") else None


@contextmanager
def open_vlm(settings: VlmSettings) -> Iterator[Vlm | None]:
    """The VLM, loaded or reached, or None for `none`."""
    kind, name = split_spec(settings)
    if kind == "none":
        yield None
    elif kind == "hf":
        from crossgate.vlm.local import LocalVlm

        yield LocalVlm(name, settings)
    elif kind == "server":
        from crossgate.vlm.server import ServerVlm

        yield ServerVlm(settings)
    elif kind == "results":
        from crossgate.vlm.offline import ResultReader

        yield ResultReader(user_path(name), settings)
    else:
        from crossgate.vlm.offline import RequestWriter

        with output(user_path(name)) as draft, draft.open("w") as file:
            yield RequestWriter(file, settings)
