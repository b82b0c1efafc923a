"""The cells of an Excel workbook. A formula gives the value that was saved with it."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import openpyxl

from crossgate._archives import check_expansion, reading_archive
from crossgate._errors import CrossgateError, first_line

_LAST_ROW = 2**20
MAX_COLUMNS = 256


def read_sheets(path: Path) -> Iterator[tuple[str, Iterator[tuple[int, list[object]]]]]:
    """Each visible sheet's title, and those of its rows that hold something, by number."""
    with reading_archive(path), zipfile.ZipFile(path) as archive:
        check_expansion(path, archive)
    with path.open("rb") as file:
        # It warns of styles and extensions that it drops, which no value depends on.
        with _parsing(path), warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                yield sheet.title, _rows(sheet, path)


def _rows(sheet: Any, path: Path) -> Iterator[tuple[int, list[object]]]:
    # Some programs declare a wrong extent, which would cut rows off.
    sheet.reset_dimensions()
    with _parsing(path):
        rows = sheet.iter_rows(max_row=_LAST_ROW, max_col=MAX_COLUMNS, values_only=True)
        for number, row in enumerate(rows, start=1):
            if row.count(None) < len(row):
                yield number, ["" if cell is None else cell for cell in row]


@contextmanager
def _parsing(path: Path) -> Iterator[None]:
    try:
        yield
    # The archive, the XML and each part of a workbook raise errors with no common base.
    except Exception as error:
        raise CrossgateError(f"Cannot read {path} as a workbook: {first_line(error)}") from error
