"""A split's examples as Parquet, and as the chats that TRL and LLaMA-Factory read."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import fields
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from crossgate.answering.prompt import Form, write_prompt
from crossgate.answering.rows import Trace
from crossgate.generating.examples import Example
from crossgate.generating.trainers import CHAT_FORMS
from crossgate.query.options import label_options

_TEXTS = pa.list_(pa.string())
_TYPES = {"options": _TEXTS, "frames": _TEXTS, "times": pa.list_(pa.float64())}
_TYPES["confidence"] = pa.float64()
_SCHEMA = pa.schema((one.name, _TYPES.get(one.name, pa.string())) for one in fields(Example))
_ROW_GROUP = 2000
_WORK_IT_OUT = 'First work it out step by step, and put "Answer:" before that answer.'


class SplitWriter:
    """Holds one row group at most. Its files are whole once `files` is closed."""

    def __init__(self, folder: Path, split: str, files: ExitStack, *, worked: bool) -> None:
        table = pq.ParquetWriter(folder / f"{split}.parquet", _SCHEMA, compression="zstd")
        self._table = files.enter_context(table)
        chats = (folder / f"{split}.{trainer}.jsonl" for trainer in CHAT_FORMS)
        self._chats = [files.enter_context(path.open("w", encoding="utf-8")) for path in chats]
        self._worked = worked
        self._waiting: list[Example] = []
        files.callback(self._flush)

    def write(self, examples: Sequence[Example]) -> None:
        for file, trainer in zip(self._chats, CHAT_FORMS, strict=True):
            file.writelines(json.dumps(self._chat(one, trainer)) + "\n" for one in examples)
        self._waiting += examples
        if len(self._waiting) >= _ROW_GROUP:
            self._flush()

    def _flush(self) -> None:
        if rows := list(map(vars, self._waiting)):
            self._table.write_table(pa.Table.from_pylist(rows, _SCHEMA))
        self._waiting = []

    def _chat(self, example: Example, trainer: str) -> dict[str, Any]:
        constraint = Trace.model_validate_json(example.trace).constraint
        form = Form.of(example.question, label_options(example.options), constraint)
        # Pictures carry no times, and questions may name them.
        times = ", ".join(f"{time:g}" for time in example.times)
        lines = [
            times and f"The frames were taken at {times} s.",
            write_prompt(example.question, form, None),
            _WORK_IT_OUT * self._worked,
        ]
        asked = "\n".join(filter(None, lines))
        reply = example.solution if self._worked else example.ground_truth
        return {
            "id": example.id,
            **CHAT_FORMS[trainer](asked, reply, len(example.frames)),
            "images": example.frames,
            "confidence": example.confidence,
            "solution": example.solution,
        }
