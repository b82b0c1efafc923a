"""How each benchmark lays a question out in a row. No layout reads a row's task or answer."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from string import ascii_uppercase
from typing import Annotated, Any, NamedTuple

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBytes,
    StrictInt,
)

from crossgate._errors import CrossgateError
from crossgate._files import parse_json, validate
from crossgate._tables import Record, read_table
from crossgate.answering.rows import MAX_QUESTION_LENGTH, Question, stills_name, viewer_from

DSI_VARIANTS = ("std", "hflip", "reverse", "reverse_hflip")

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_OPTION_MARK = re.compile(r"(?<=\s)\(?([A-Z])[.:)] ")
_LETTER = re.compile(r"(?:(?:option|choice)[ _]?)?([a-j])")
_NEXT_OPTION = re.compile(r"[;,|\n]\s*+(?=[A-Z][.:)] )")


class Layout(StrEnum):
    PLAIN = "VSI-Bench"
    REVSI = "ReVSI"
    STI = "STI-Bench and ReSTI"
    DSI = "DSI-Bench"
    STILLS = "MMSI-Bench and MindCube"


class Entry(NamedTuple):
    record: Record
    layout: Layout
    question: Question | CrossgateError


def whole(value: Any) -> Any:
    """A table with one missing number saves the others as 7.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _as_options(value: Any) -> Any:
    if isinstance(value, str):
        value = _options_in(value.strip())
    if isinstance(value, dict):
        return [f"{letter}. {text}" for letter, text in value.items() if text is not None]
    return value


def _options_in(text: str) -> Any:
    """A cell holds JSON, a list as Python or NumPy prints it, or "A: one; B: two"."""
    if len(text) > 2 * MAX_QUESTION_LENGTH:
        raise ValueError("they are too long")
    if text.startswith(("[", "{")):
        with suppress(CrossgateError):
            return parse_json(text, "")
    if re.fullmatch(rf"\[(?:[\s,]*+(?:{_QUOTED}))*+[\s,]*\]", text):
        with suppress(SyntaxError):
            return [ast.literal_eval(item) for item in re.findall(_QUOTED, text)]
    parts = [part.strip() for part in _NEXT_OPTION.split(text.rstrip(";"))]
    if len(parts) < 2 or not ascii_uppercase.startswith("".join(part[:1] for part in parts)):
        raise ValueError('write them as a list, ["A. one", "B. two"], or as "A: one; B: two"')
    return parts


def _options_in_columns(fields: dict[str, Any]) -> dict[str, list[str]]:
    """A column for each letter, as VLMEvalKit has them."""
    cells = {m[1].upper(): str(whole(fields[k])) for k in fields if (m := _LETTER.fullmatch(k))}
    options = [f"{n}. {cells[n].removeprefix(f'{n}. ')}" for n in sorted(cells)]
    return {"choices": options} if len(cells) > 1 and "A" in cells else {}


Id = Annotated[StrictInt | str, BeforeValidator(whole)]
_Name = Annotated[str, BeforeValidator(whole)]
_Seconds = Annotated[float, Field(ge=0, lt=1e6)]


class _Row(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    question: str
    id: Id | None = None
    options: Annotated[tuple[str, ...], BeforeValidator(_as_options)] = Field(
        (), validation_alias=AliasChoices("options", "candidates", "choices")
    )
    viewer: dict[str, Any] | str | None = None


class PlainRow(_Row):
    scene: _Name = Field(validation_alias=AliasChoices("scene", "scene_name", "video", "scene_id"))

    def as_question(self) -> Question:
        viewer = viewer_from(self.viewer or None)
        return Question(self.scene, self.question, self.options, self.id, viewer=viewer)


class _RevsiRow(_Row):
    scene_id: _Name
    num_frames: _Name


class _StiRow(_Row):
    video: str
    resti_id: str | None = Field(None, alias="resti id")
    prompt: str = ""
    time_start: _Seconds | None = None
    time_end: _Seconds | None = None


class _DsiRow(_Row):
    relative_path: str


def _as_images(value: Any) -> Any:
    """A cell holds a JSON list, or paths between semicolons. A data set may embed the files."""
    if isinstance(value, str):
        value = _options_in(value) if value.lstrip().startswith("[") else value.split(";")
        value = [one.strip() if isinstance(one, str) else one for one in value]
    if not isinstance(value, list):
        return value
    return [one.get("bytes") or one.get("path") if isinstance(one, dict) else one for one in value]


class _StillsRow(_Row):
    images: Annotated[
        tuple[StrictBytes | str, ...], BeforeValidator(_as_images), Field(min_length=1)
    ]


def split_options(text: str) -> tuple[str, tuple[str, ...]]:
    """A question, and the lettered options that it ends with, if any."""
    marks = list(_OPTION_MARK.finditer(text[: 2 * MAX_QUESTION_LENGTH]))
    first = max((n for n, mark in enumerate(marks) if mark[1] == "A"), default=len(marks))
    marks = marks[first:]
    if len(marks) < 2 or not ascii_uppercase.startswith("".join(mark[1] for mark in marks)):
        return text, ()
    ends = [*(mark.start() for mark in marks[1:]), len(text)]
    options = (
        f"{m[1]}. {text[m.end() : end].strip().rstrip(',;')}"
        for m, end in zip(marks, ends, strict=True)
    )
    return text[: marks[0].start()].rstrip().removesuffix("Options:").rstrip(), tuple(options)


def read_entries(path: Path) -> Iterator[Entry]:
    """A file's rows, or those of DSI-Bench's four files in a folder."""
    for file in question_files(path):
        variant = file.stem.lower() if file.stem.lower() in DSI_VARIANTS else None
        repeats: Counter[str] = Counter()
        for place, record in enumerate(read_table(file, "question")):
            layout = _layout_of(record.fields)
            try:
                yield Entry(record, layout, _question(record, layout, place, variant, repeats))
            except CrossgateError as error:
                yield Entry(record, layout, error)


def question_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    folder = path / "metadatas" if (path / "metadatas").is_dir() else path
    files = [file for name in DSI_VARIANTS if (file := folder / f"{name}.csv").is_file()]
    if not files:
        raise CrossgateError(f"{path} is a folder, and not DSI-Bench's. Name a file of questions.")
    return files


def _layout_of(fields: dict[str, Any]) -> Layout:
    if "relative_path" in fields:
        return Layout.DSI
    if "images" in fields and fields.keys().isdisjoint(
        ("scene", "scene_name", "video", "scene_id")
    ):
        return Layout.STILLS
    if "candidates" in fields and "video" in fields:
        return Layout.STI
    return Layout.REVSI if "scene_id" in fields and "num_frames" in fields else Layout.PLAIN


def _question(
    record: Record, layout: Layout, place: int, variant: str | None, repeats: Counter[str]
) -> Question:
    if record.problem:
        raise record.problem
    where, fields = record.where, _options_in_columns(record.fields) | record.fields
    row: _Row
    key: int | str | None
    images: tuple[str | bytes, ...] = ()
    video, preamble, aside, frames = None, "", "", None
    if layout is Layout.DSI:
        row = validate(_DsiRow, fields, where)
        scene = video = f"{variant}/{row.relative_path}" if variant else row.relative_path
        key = f"{variant}:{place}" if variant else place
    elif layout is Layout.STI:
        row = validate(_StiRow, fields, where)
        scene = video = row.video
        # STI-Bench's own ID repeats, even within one video.
        key = f"{video}:{place if row.id is None else row.id}"
        repeats[key] += 1
        key = row.resti_id or (key if repeats[key] == 1 else f"{key}#{repeats[key]}")
        if row.time_start is not None and row.time_end is not None:
            preamble = f"From {_plain(row.time_start)} s to {_plain(row.time_end)} s. "
        described = f"{row.prompt.strip()} ".lstrip()
        preamble, aside = (preamble + described, "") if row.resti_id else (preamble, described)
    elif layout is Layout.STILLS:
        row = validate(_StillsRow, fields, where)
        key, images, embedded = row.id, row.images, [i for i in row.images if isinstance(i, bytes)]
        scene = stills_name(embedded) if embedded else "; ".join(map(str, images))
        if not row.options:
            row.question, row.options = split_options(row.question.replace("<image>", "").strip())
    elif layout is Layout.REVSI:
        row = validate(_RevsiRow, fields, where)
        scene, key, video = row.scene_id, row.id, f"{row.num_frames}_frame/{row.scene_id}.mp4"
        frames = int(row.num_frames) if re.fullmatch("[1-9][0-9]{0,2}", row.num_frames) else None
    else:
        row = validate(PlainRow, fields, where)
        scene, key = row.scene, row.id
    try:
        viewer = viewer_from(row.viewer or None)
        asked = scene, row.question, row.options, key, video, preamble, images, viewer
        return Question(*asked, aside, frames)
    except CrossgateError as error:
        raise CrossgateError(f"{where}: {error}") from error


def _plain(seconds: float) -> str:
    return f"{seconds:f}".rstrip("0").rstrip(".")
