import zipfile

import openpyxl
import pytest

from crossgate import CrossgateError
from crossgate.answering import Question
from crossgate.answering.reading import read_questions


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on this file"])
    sheet = book.create_sheet("Asked")
    for row in (
        ["Spatial questions"],
        [],
        [None, " ID", "Scene", "QUESTION ", "Options"],
        [None, 1, 41069025, "How many chairs?"],
        [],
        [None, 2.0, "flat", "Where is it?", "A: left; B: right"],
        [None, 3, "flat"],
    ):
        sheet.append(row)
    book.save(tmp_path / "q.XLSX")
    return tmp_path / "q.XLSX"


def test_a_workbook_is_read_as_people_lay_it_out(workbook):
    first, second, bad = read_questions(workbook)
    assert first == Question("41069025", "How many chairs?", id=1)
    assert second == Question("flat", "Where is it?", ("A: left", "B: right"), 2)
    assert (bad.id, bad.route) == (3, "error")
    assert "sheet 'Asked', row 7: question" in bad.reason


def test_a_workbook_that_expands_too_far_is_refused(workbook):
    with zipfile.ZipFile(workbook, "a") as archive:
        archive.writestr("xl/more.xml", b"")
        archive.getinfo("xl/more.xml").file_size = 2**30
    with pytest.raises(CrossgateError, match="expand past the limit"):
        read_questions(workbook)


def test_an_archive_that_is_no_workbook_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "q.xlsx", "w") as archive:
        archive.writestr("a.txt", "a")
    with pytest.raises(CrossgateError, match="as a workbook"):
        read_questions(tmp_path / "q.xlsx")
