"""The ways of perceiving that err differently, and so have a fit each."""

from enum import StrEnum

from crossgate.context import Context, Kind


class Stack(StrEnum):
    """A context's kind, told apart further by the models that made it."""

    ANNOTATED_BOXES = "annotated_boxes"
    DETECTED_BOXES = "detected_boxes"
    SUPPLIED_MASKS = "supplied_masks"
    DENSE_DEPTH = "dense_depth"
    SPARSE_POINTS = "sparse_points"
    OPEN_DENSE_DEPTH = "open_dense_depth"
    OPEN_SPARSE_POINTS = "open_sparse_points"
    SAM3 = "sam3"
    MODEL_DEPTH = "model_depth"

    @property
    def kind(self) -> Kind:
        if self in (Stack.SAM3, Stack.MODEL_DEPTH):
            return Kind.DENSE_DEPTH
        return Kind(self.removeprefix("open_"))


def stack_of(context: Context) -> Stack:
    kind, made_with = context.contract.kind, context.provenance.settings
    if kind.is_labelled:
        return Stack(kind)
    if made_with.get("geometry", "").startswith(("da3 ", "depth ")):
        return Stack.MODEL_DEPTH
    segmenter = made_with.get("segmenter", "")
    if segmenter.startswith("sam3 "):
        return Stack.SAM3
    return Stack(f"open_{kind}" if context.has_open_vocabulary else kind)
