"""What every transformers model needs around it: a device, quiet loading and one clear error."""

from collections.abc import Iterator
from contextlib import contextmanager

from crossgate._errors import CrossgateError, first_line
from crossgate._progress import log


def device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


@contextmanager
def loading(name: str) -> Iterator[None]:
    log.info("Loading %s", name)
    try:
        from transformers.utils import logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        yield
    # The hub, the weight formats and each architecture raise errors with no common base.
    except Exception as error:
        raise CrossgateError(
            f"Cannot load the model {name}. Check its name, your connection to huggingface.co "
            f"and your access to it. ({first_line(error)})"
        ) from error
