"""OWLv2 and Grounding DINO, as their real classes with tiny random weights."""

import numpy as np
import pytest

from crossgate.perception.interfaces import Frame
from crossgate.perception.masks import SEGMENTERS
from tests.support import noise
from tests.tiny_models import save_grounding_dino, save_owlv2

pytestmark = pytest.mark.models
FRAME = Frame(0, None, noise(1, (96, 128))[0])


@pytest.fixture(scope="module", params=["owlv2", "grounding-dino"])
def segmenter(request, tmp_path_factory):
    save = save_owlv2 if request.param == "owlv2" else save_grounding_dino
    return SEGMENTERS.create(f"{request.param}:{save(tmp_path_factory.mktemp('weights'))}").part


def test_its_boxes_are_those_of_the_models_own_processor(segmenter):
    processor, model = segmenter._detector()
    outputs = []
    hook = model.register_forward_hook(lambda _, __, output: outputs.append(output))
    hits = list(segmenter._detect(FRAME, ["sofa"]))
    hook.remove()
    (own,) = processor.image_processor.post_process_object_detection(
        outputs[0], segmenter.min_score, target_sizes=[(96, 128)]
    )
    expected = np.column_stack([own["scores"].detach(), own["boxes"].detach().clip(0)])
    expected = np.minimum(expected, [1, 128, 96, 128, 96])
    assert hits
    for _, score, box in hits:
        assert np.abs(expected - [score, *box]).max(axis=1).min() < 1e-3


def test_a_labels_boxes_do_not_depend_on_the_other_labels(segmenter):
    alone, beside = (
        [box for label, _, box in segmenter._detect(FRAME, labels) if label == "sofa"]
        for labels in (["sofa"], ["door", "sofa"])
    )
    np.testing.assert_allclose(alone, beside, atol=1e-3)


def test_it_gives_masks_for_key_frames_under_the_names_as_written(segmenter):
    labels = segmenter.labels_for(["Couches", "sofa"])
    between = Frame(1, None, FRAME.image, is_key=False)
    (result,) = segmenter.segment([FRAME, between], labels)
    assert {(mask.label, mask.pixels.shape) for mask in result.masks} == {("sofa", (96, 128))}
