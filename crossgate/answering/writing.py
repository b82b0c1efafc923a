"""Answer rows as JSON Lines, Parquet or CSV."""

import csv
import io
import json
import os
import re
from collections.abc import Collection, Sequence
from dataclasses import fields
from pathlib import Path

import polars as pl

from crossgate._errors import CrossgateError
from crossgate._files import output
from crossgate.answering.rows import Answer

_COLUMNS = [column.name for column in fields(Answer)]
# What a spreadsheet would run as a formula. A negative number is only a number.
_FORMULA = re.compile(r"(?!-\d+(?:\.\d+)?\Z)(?:[\t\r\n]|\s*[=+\-@])")


def as_json(answer: Answer) -> str:
    return json.dumps(vars(answer))


def _write_jsonl(answers: Sequence[Answer], path: Path) -> None:
    path.write_text("".join(as_json(answer) + "\n" for answer in answers))


def _write_parquet(answers: Sequence[Answer], path: Path) -> None:
    ids = [answer.id for answer in answers if answer.id is not None]
    numbered = all(isinstance(number, int) and abs(number) < 2**63 for number in ids)
    rows = [vars(answer) for answer in answers]
    if not numbered:
        rows = [{**row, "id": None if row["id"] is None else str(row["id"])} for row in rows]
    types: dict[str, type[pl.DataType]] = dict.fromkeys(
        ("confidence", "low", "high", "seconds"), pl.Float64
    )
    types |= dict.fromkeys(("prompt_tokens", "completion_tokens"), pl.Int64)
    types["followed"] = pl.Boolean
    types["id"] = pl.Int64 if numbered else pl.String
    table = pl.DataFrame(rows, {name: types.get(name, pl.String) for name in _COLUMNS})
    # Writing the file itself, polars reports a full disk as a fault of the format.
    table.write_parquet(content := io.BytesIO())
    path.write_bytes(content.getbuffer())


def _write_csv(answers: Sequence[Answer], path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        # Quoting all text keeps a cell whole where a spreadsheet splits at semicolons too.
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(_COLUMNS)
        for answer in answers:
            writer.writerow(map(escaped, vars(answer).values()))


def escaped(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unescaped(cell: object) -> object:
    """A cell of a CSV file without the mark that kept it from being a formula."""
    is_marked = isinstance(cell, str) and cell.startswith("'") and _FORMULA.match(cell[1:])
    return str(cell)[1:] if is_marked else cell


_WRITERS = {".jsonl": _write_jsonl, ".parquet": _write_parquet, ".csv": _write_csv}


def check_distinct(path: Path, inputs: Sequence[Path]) -> None:
    if path.is_dir():
        raise CrossgateError(f"{path} is a folder.")
    for other in inputs:
        if path == other or (path.exists() and other.exists() and path.samefile(other)):
            raise CrossgateError(f"{path} is also an input or another output. Name another file.")


def check_suffix(path: Path, suffixes: Collection[str]) -> None:
    if path.suffix.lower() not in suffixes:
        raise CrossgateError(f"{path} must end in {', '.join(suffixes)}.")


def check_output(path: Path, inputs: Sequence[Path]) -> None:
    """Raise now for what would otherwise go wrong only after every question was answered."""
    check_suffix(path, _WRITERS)
    check_writable(path, inputs)


def check_writable(path: Path, inputs: Sequence[Path]) -> None:
    check_distinct(path, inputs)
    folder = next(folder for folder in path.absolute().parents if folder.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise CrossgateError(f"Cannot write {path}: {folder} is not a folder that can be written.")


def write_answers(answers: Sequence[Answer], path: Path, scratch: Path | None = None) -> None:
    with output(path, scratch) as draft:
        _WRITERS[path.suffix.lower()](answers, draft)
