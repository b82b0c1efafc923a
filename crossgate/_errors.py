"""The errors that users can act on."""


class CrossgateError(Exception):
    """Bad input, a store problem or a model problem. The message is written for the user."""


class DamagedContextError(CrossgateError):
    """A stored context cannot be read. Building or importing it again replaces it."""


class OutOfGpuMemoryError(CrossgateError):
    """A model ran out of GPU memory. Less work at a time may fit."""


def first_line(error: BaseException) -> str:
    """A library's error, short enough to quote in one of ours."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0]
