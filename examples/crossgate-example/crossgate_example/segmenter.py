"""A segmenter with no model: whatever is painted blue gets one label."""

from collections.abc import Iterable, Iterator, Sequence

from crossgate.plugins import Frame, FrameMasks, Mask, labels_meant


class PaintSegmenter:
    def __init__(self, argument: str = "sofa") -> None:
        """`--segmenter paint:crate` passes "crate" as the argument."""
        self.label = argument
        self.identity = f"blue things are {argument}"

    def labels_for(self, names: Sequence[str] | None) -> Sequence[str]:
        return [self.label] if names is None else labels_meant(names, [self.label])

    def segment(self, frames: Iterable[Frame], labels: Sequence[str]) -> Iterator[FrameMasks]:
        for frame in frames:
            if frame.is_key:
                blue = frame.image[..., 2] > 1.8 * frame.image[..., 0]
                yield FrameMasks(frame.index, [Mask(self.label, 0.9, blue)] if blue.any() else [])
