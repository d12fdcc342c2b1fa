"""The sheets of a spreadsheet file, with each cell as the text that CSV would have."""

import datetime
import re
import zipfile
import zlib
from pathlib import Path
from typing import TYPE_CHECKING

from lbpstudio.runtime.storage import MAX_TEXT_BYTES

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_CELLS = 20_000_000  # from A1 to the last that is filled

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')


def read_workbook(path: Path) -> dict[str, list[list[str]]]:
    """The rows of each visible sheet, from its first."""
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

    has_merges = path.suffix.lower() != ".ods"  # the library does not read those of OpenDocument
    try:
        _check_size(path)
        with CalamineWorkbook.from_path(path) as workbook:
            return {
                sheet.name: _rows(workbook.get_sheet_by_name(sheet.name, load_merged_cells=has_merges), has_merges)
                for sheet in workbook.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
            }
    except PasswordError:
        raise ValueError("it is protected by a password. Save a copy without one.") from None
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"it is damaged, or no {path.suffix[1:].upper()} workbook ({error}).") from None


def _check_size(path: Path) -> None:
    """The library sets aside memory for every cell up to the last, and ends the process if there is not enough."""
    if not zipfile.is_zipfile(path):
        _check_bytes(path.stat().st_size)
        return
    with zipfile.ZipFile(path) as archive:
        _check_bytes(sum(member.file_size for member in archive.infolist()))
        for name in (name for name in archive.namelist() if re.search(r"worksheets/[^/]*\.xml$", name)):
            cells = _FILLED_CELL.findall(archive.read(name))
            letters = max({letters for letters, _ in cells}, key=lambda letters: (len(letters), letters), default=b"")
            columns = sum((letter - 64) * 26**n for n, letter in enumerate(reversed(letters)))
            _check_cells(max((int(row) for _, row in cells), default=0), columns)


def _check_bytes(size: int) -> None:
    if size > MAX_TEXT_BYTES:
        raise ValueError(f"it is past the limit of {MAX_TEXT_BYTES >> 20} MB, unpacked.")


def _check_cells(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise ValueError(
            f"a sheet reaches to row {rows:,} and column {columns:,}, which is past the limit of {MAX_CELLS:,} cells. "
            "Delete the stray cells."
        )


def _rows(sheet: "CalamineSheet", has_merges: bool) -> list[list[str]]:
    _check_cells(*(last + 1 for last in sheet.end or (0, 0)))
    rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    # A cell that is merged downward speaks for each of its rows. One that is merged sideways is a title.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if has_merges else ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return f"{cell:.15g}"  # the digits that Excel keeps
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return str(cell.date())
    return str(cell)
