"""Reading files of questions, and of recorded video-only answers."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, StrictInt

from crossgate._errors import CrossgateError
from crossgate._files import numbered_lines, parse_row, read_rows, validate
from crossgate.answering.rows import Answer, Question


def _whole(value: Any) -> Any:
    # A table with one missing id saves the others as 7.0.
    return int(value) if isinstance(value, float) and value.is_integer() else value


_Id = Annotated[StrictInt | str, BeforeValidator(_whole)]


class _QuestionRow(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    question: str
    scene: str = Field(validation_alias=AliasChoices("scene", "scene_name", "video"))
    id: _Id | None = None
    options: list[str] = []


class _RecordedRow(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    id: _Id
    prediction: str | None


def read_questions(path: Path) -> list[Question | Answer]:
    """A JSON Lines file's questions, with an error row in place of each one that is unusable."""
    rows = [_read_line(line, f"{path}, line {number}") for number, line in numbered_lines(path)]
    if not any(isinstance(row, Question) for row in rows):
        assert isinstance(rows[0], Answer)
        raise CrossgateError(f"{rows[0].reason} Questions are JSON Lines, one object a line.")
    return rows


def _read_line(line: str, where: str) -> Question | Answer:
    fields: dict[str, Any] = {}
    try:
        fields = {
            k: value for k, value in parse_row(line, where).items() if value not in (None, "")
        }
        row = validate(_QuestionRow, fields, where)
        try:
            return Question(row.scene, row.question, tuple(row.options), row.id)
        except CrossgateError as error:
            raise CrossgateError(f"{where}: {error}") from error
    except CrossgateError as error:
        given = _whole(fields.get("id"))
        usable = type(given) is int or (isinstance(given, str) and given.isprintable())
        return Answer(
            id=given if usable else None,
            scene=None,
            question=None,
            route="error",
            reason=str(error),
        )


def read_fallback_answers(path: Path) -> dict[str, str | None]:
    """Predictions by id. Ids are compared as text, so 7 and "7" are one question."""
    answers: dict[str, str | None] = {}
    for row in read_rows(path, _RecordedRow):
        prediction = row.prediction or None
        if answers.setdefault(str(row.id), prediction) != prediction:
            raise CrossgateError(f"{path} gives two different answers for the id {row.id!r}.")
    return answers
