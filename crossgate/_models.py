"""What every model needs around it: weights, quiet loading and one clear error."""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from crossgate._devices import device, import_torch, precision, reporting_gpu_errors, require
from crossgate._errors import CrossgateError, OutOfGpuMemoryError, SetupError, first_line
from crossgate._files import key_of, user_path
from crossgate._progress import log

# Repositories often hold the same weights again as a pickle.
_WANTED_FILES = ["*.json", "*.safetensors", "*.txt"]
_MOST_FRAMES_AT_ONCE = 4

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def in_even_batches(run: Callable[[Any], Any], rows: Any, size: int) -> list[Any]:
    """The last batch is filled up with repeats, whose results the caller must drop.

    oneDNN keeps kernels and their buffers for each shape that it meets, so memory would grow.
    """
    filled = rows[[min(n, len(rows) - 1) for n in range(len(rows) + -len(rows) % size)]]
    return [run(batch) for batch in filled.split(size)]


def in_parallel(run: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
    """In order. On a CPU, small models use cores better with a frame each than all on one."""
    torch = import_torch()
    threads = torch.get_num_threads()
    workers = min(threads, _MOST_FRAMES_AT_ONCE) if device() == "cpu" else 1
    own = {"initializer": torch.set_num_threads, "initargs": (threads // workers,)}
    pool, running = ThreadPoolExecutor(workers, **own), deque[Future[_Result]]()
    try:
        for item in items:
            running.append(pool.submit(run, item))
            if len(running) > workers:
                yield running.popleft().result()
        yield from (one.result() for one in running)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)


@contextmanager
def inference(name: str, *, autocast: bool = False) -> Iterator[None]:
    torch = import_torch()
    kind = device().partition(":")[0]
    halving = torch.autocast(kind, precision(), enabled=autocast and kind == "cuda")
    try:
        with reporting_gpu_errors(name), torch.inference_mode(), halving:
            yield
    # A full main memory and a broken driver both come as this.
    except RuntimeError as error:
        raise CrossgateError(f"The model {name} failed. ({first_line(error)})") from error


@contextmanager
def loading(name: str) -> Iterator[None]:
    require("torch")
    log.info("Loading %s", name)
    try:
        from transformers.utils import logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        # What a model's code finds deprecated is nothing that our users can act on.
        with warnings.catch_warnings(action="ignore"), reporting_gpu_errors(f"Loading {name}"):
            yield
    except (OutOfGpuMemoryError, SetupError):
        raise
    # The hub, the weight formats and each architecture raise errors with no common base.
    except Exception as error:
        raise SetupError(
            f"Cannot load the model {name}. Check its name, your connection to huggingface.co "
            f"and your access to it. ({first_line(error)})"
        ) from error


@cache
def pretrained(pinned: tuple[str, str], kind: str, **options: Any) -> Any:
    """A transformers class, loaded from a model's name and revision. A model is ready to run.

    A fixed revision lets the cache be keyed without asking the hub.
    """
    name, revision = pinned
    with loading(name):
        import transformers

        part = getattr(transformers, kind).from_pretrained(name, revision=revision, **options)
        return part.to(device()).eval() if hasattr(part, "eval") else part


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    revision: str
    """The hub's commit, or for a user's folder a key that changes when its files do."""

    def __str__(self) -> str:
        return f"{self.name}@{self.revision}"

    def load(self, kind: str) -> Any:
        """As the transformers class of this name."""
        return pretrained((str(self.folder), self.revision), kind)


def find_checkpoint(name: str, revision: str | None = None) -> Checkpoint | None:
    """A folder of weights, or a hub model that is already downloaded. Uses no network."""
    folder = user_path(name)
    if folder.is_dir():
        stats = [(file.name, file.stat()) for file in sorted(folder.iterdir()) if file.is_file()]
        stamps = [(file, stat.st_size, stat.st_mtime_ns) for file, stat in stats]
        return Checkpoint(name, folder, key_of(stamps))

    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json", revision=revision)
    except ValueError:
        return None
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    return Checkpoint(name, folder, folder.name) if any(folder.glob("*.safetensors")) else None


def fetch_checkpoint(name: str) -> Checkpoint:
    """Download only what is not at hand, so that a new upload never changes results unasked."""
    if found := find_checkpoint(name):
        return found

    from huggingface_hub import snapshot_download

    require("torch")
    check_access(name)
    log.info("Downloading %s", name)
    with _asking_the_hub(name):
        folder = Path(snapshot_download(name, allow_patterns=_WANTED_FILES))
    return Checkpoint(name, folder, folder.name)


def check_access(name: str) -> None:
    """Raise unless the hub would let this user download the model."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    if name.startswith((".", "/", "~")):
        raise SetupError(f"There is no folder of weights at {name}.")
    with _asking_the_hub(name):
        get_hf_file_metadata(hf_hub_url(name, "config.json"))


@contextmanager
def _asking_the_hub(name: str) -> Iterator[None]:
    try:
        yield
    # As in `loading`, the hub and its HTTP client share no base error.
    except Exception as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        remedy = (
            f"Check its name. If it is gated, as SAM3 is: request access at https://huggingface.co/"
            f"{name}, wait for approval, and run `hf auth login` or set HF_TOKEN."
            if status in (401, 403, 404)
            else f"Check its name and your connection to huggingface.co ({first_line(error)})."
        )
        raise SetupError(
            f"Cannot download the model {name}. {remedy} Or name a folder that holds its weights."
        ) from error
