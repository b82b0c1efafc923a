from collections.abc import Iterable, Iterator, Sequence

from crossgate._errors import CrossgateError
from crossgate.perception.interfaces import Frame, FrameMasks, Source
from crossgate.perception.readers.capture import Capture
from crossgate.vocabulary.names import labels_meant


class SuppliedMasks:
    """The masks that came with a capture."""

    identity = "supplied"

    def __init__(self, source: Source | None) -> None:
        if isinstance(source, Capture) and source.mask_labels:
            self._capture = source
        elif source:
            raise CrossgateError(
                f"--segmenter supplied needs a masks/ folder; {source.path} has none."
            )

    def labels_for(self, names: Sequence[str] | None) -> tuple[str, ...]:
        known = tuple(sorted(set(self._capture.mask_labels.values())))
        return known if names is None else labels_meant(names, known)

    def segment(self, frames: Iterable[Frame], labels: Sequence[str]) -> Iterator[FrameMasks]:
        for frame in frames:
            if frame.is_key:
                masks = self._capture.masks(frame.index)
                yield FrameMasks(frame.index, [mask for mask in masks if mask.label in labels])
