"""The errors that users can act on."""

from pathlib import Path


class CrossgateError(Exception):
    """Bad input, a store problem or a model problem. The message is written for the user."""


class ArgumentError(CrossgateError, TypeError):
    """A public function was given a value of the wrong type."""


class DamagedContextError(CrossgateError):
    """A stored context cannot be read. Building or importing it again replaces it."""

    def __init__(self, file: Path) -> None:
        super().__init__(f"{file} is missing or damaged. Build or import its scene again.")
        self.file = file

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.file,)


class NewerFormatError(CrossgateError):
    """A file is a later crossgate's, and must not be taken for damage."""


class UnknownSceneError(CrossgateError):
    """The store has no scene of that name."""


class SetupError(CrossgateError):
    """A fault of the machine, such as a full disk or a missing model. It would stop any input."""


class PluginError(SetupError):
    """A plug-in cannot be found or loaded, or does not follow its protocol."""


class RecordedError(CrossgateError):
    """A failure that a report or an answer row already holds. It is raised to fail a task."""


class BuildError(CrossgateError):
    """Some inputs were set aside. `failures` says why, and `scenes` names the stored ones."""

    def __init__(self, message: str, scenes: list[str], failures: dict[str, str]) -> None:
        super().__init__(message)
        self.scenes = scenes
        self.failures = failures
        """The reason, by the input's path."""

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (str(self), self.scenes, self.failures)


class OutOfGpuMemoryError(CrossgateError):
    """A model ran out of GPU memory. Less work at a time may fit."""


def first_line(error: BaseException) -> str:
    """A library's error, short enough to quote in one of ours."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0]
