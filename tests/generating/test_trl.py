"""Real steps of TRL on generated rows, with the generated settings and SmolVLM2-256M."""

import json
import math
from pathlib import Path

import pytest

import crossgate
from tests.support import SMALL_VLM, python

TRL = Path(__file__).parents[2] / "build/trl"


@pytest.mark.slow
@pytest.mark.models
@pytest.mark.skipif(not TRL.is_dir(), reason="`make test-all` puts TRL in build/trl")
def test_trl_keeps_a_row_whole_and_learns_only_its_answer(room_store, tmp_path):
    from transformers import AutoModelForImageTextToText, AutoProcessor

    name, model = SMALL_VLM.removeprefix("hf:"), tmp_path / "model"
    AutoModelForImageTextToText.from_pretrained(name).save_pretrained(model)
    # A frame that is split takes 13 times as long to train on.
    AutoProcessor.from_pretrained(name, do_image_splitting=False).save_pretrained(model)
    crossgate.generate(out=tmp_path / "set", store=room_store, frames=2, test_share=0)

    done = python(
        Path(__file__).with_name("run_trl.py"),
        *("--config", tmp_path / "set/trl.yaml", "--model_name_or_path", model),
        *("--max_steps", 3, "--gradient_accumulation_steps", 1, "--save_strategy", "no"),
        *("--use_cpu", "--bf16", "false"),
        env={"PYTHONPATH": str(TRL), "HF_HUB_DISABLE_TELEMETRY": "1", "HF_HOME": str(tmp_path)},
    )
    assert done.returncode == 0, done.stderr[-3000:]
    seen = json.loads(done.stdout.splitlines()[-1])
    rows = map(json.loads, (tmp_path / "set/train.trl.jsonl").read_text().splitlines())
    answers = {row["completion"][0]["content"] for row in rows}
    assert {text.replace("<end_of_utterance>", "").strip() for text in seen["learnt"]} <= answers
    assert len(seen["losses"]) == 3 and all(0 < loss < math.inf for loss in seen["losses"])
    assert min(seen["lengths"]) > 1024
