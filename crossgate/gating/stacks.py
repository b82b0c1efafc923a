"""The ways of perceiving that err differently, and so have a fit each."""

from enum import StrEnum

from crossgate.context import Context


class Stack(StrEnum):
    """A context's kind, told apart further by the models that made it."""

    ANNOTATED_BOXES = "annotated_boxes"
    DETECTED_BOXES = "detected_boxes"
    SUPPLIED_MASKS = "supplied_masks"
    DENSE_DEPTH = "dense_depth"
    SPARSE_POINTS = "sparse_points"
    OPEN_VOCABULARY = "open_vocabulary"
    SAM3 = "sam3"
    MODEL_DEPTH = "model_depth"

    @property
    def is_labelled(self) -> bool:
        return self in (Stack.ANNOTATED_BOXES, Stack.SUPPLIED_MASKS)


def stack_of(context: Context) -> Stack:
    kind, made_with = context.contract.kind, context.provenance.settings
    if kind.is_labelled:
        return Stack(kind)
    if made_with.get("geometry", "").startswith(("da3 ", "depth ")):
        return Stack.MODEL_DEPTH
    if made_with.get("segmenter", "").startswith("sam3 "):
        return Stack.SAM3
    return Stack.OPEN_VOCABULARY if context.has_open_vocabulary else Stack(kind)
