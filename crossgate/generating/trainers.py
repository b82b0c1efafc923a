"""Rows and settings with which TRL and LLaMA-Factory learn the answer alone, from a whole row."""

import glob
import json
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import yaml

_MODEL = "Qwen/Qwen3-VL-8B-Instruct"
# A row has many frames, so one at a time is what fits.
_BATCH = {"per_device_train_batch_size": 1, "gradient_accumulation_steps": 8}
# LLaMA-Factory has no way to say "none". It pads to the longest row, and not to this.
_NO_CUTOFF = 1_000_000


def _for_trl(asked: str, reply: str, frames: int) -> dict[str, Any]:
    """Of `messages`, it would take the loss over the frames and the question too."""
    return {
        "prompt": [{"role": "user", "content": asked}],
        "completion": [{"role": "assistant", "content": reply}],
    }


def _for_llamafactory(asked: str, reply: str, frames: int) -> dict[str, Any]:
    question = {"role": "user", "content": "<image>" * frames + asked}
    return {"messages": [question, {"role": "assistant", "content": reply}]}


CHAT_FORMS: dict[str, Callable[[str, str, int], dict[str, Any]]] = {
    "trl": _for_trl,
    "llamafactory": _for_llamafactory,
}


def settings_files(folder: Path, splits: Collection[str]) -> dict[str, str]:
    """Their text by their names, for a training set that will lie in `folder`."""
    files = {"dataset_info.json": json.dumps(_dataset_info(splits), indent=2) + "\n"}
    if "train" in splits:
        files["trl.yaml"] = yaml.safe_dump(_trl_settings(folder), sort_keys=False)
        files["llamafactory.yaml"] = yaml.safe_dump(_llamafactory_settings(folder), sort_keys=False)
    return files


def _trl_settings(folder: Path) -> dict[str, Any]:
    rows = glob.escape(str(folder / "train.trl.jsonl"))
    return {
        "model_name_or_path": _MODEL,
        "output_dir": f"{folder}-trl",
        "datasets": [{"path": "json", "data_files": rows}],
        "max_length": None,
        "completion_only_loss": True,
        **_BATCH,
    }


def _llamafactory_settings(folder: Path) -> dict[str, Any]:
    return {
        "model_name_or_path": _MODEL,
        "template": "qwen3_vl_nothink",
        "output_dir": f"{folder}-llamafactory",
        "stage": "sft",
        "do_train": True,
        "dataset_dir": str(folder),
        "dataset": "crossgate_train",
        "cutoff_len": _NO_CUTOFF,
        "train_on_prompt": False,
        **_BATCH,
    }


def _dataset_info(splits: Collection[str]) -> dict[str, Any]:
    """What LLaMA-Factory needs to find the chats."""
    roles = {"user_tag": "user", "assistant_tag": "assistant"}
    return {
        f"crossgate_{split}": {
            "file_name": f"{split}.llamafactory.jsonl",
            "formatting": "sharegpt",
            "columns": {"messages": "messages", "images": "images"},
            "tags": {"role_tag": "role", "content_tag": "content", **roles},
        }
        for split in sorted(splits)
    }
