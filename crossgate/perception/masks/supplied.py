from collections.abc import Iterable, Iterator, Sequence

from crossgate.perception.interfaces import Frame, FrameMasks
from crossgate.perception.readers import Capture
from crossgate.vocabulary.names import labels_meant


class SuppliedMasks:
    """The masks that came with a capture."""

    identity = "supplied"

    def __init__(self, capture: Capture) -> None:
        self._capture = capture

    def load(self, labels: Sequence[str]) -> None:
        """There is no model."""

    def labels_for(self, names: Sequence[str] | None) -> tuple[str, ...]:
        known = tuple(sorted(set(self._capture.mask_labels.values())))
        return known if names is None else labels_meant(names, known)

    def segment(self, frames: Iterable[Frame], labels: Sequence[str]) -> Iterator[FrameMasks]:
        for frame in frames:
            if frame.is_key:
                masks = self._capture.masks(frame.index)
                yield FrameMasks(frame.index, [mask for mask in masks if mask.label in labels])
