"""The text of a class list as columns: CSV as people and spreadsheets save it, workbooks, and Outex's lists."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from lbpstudio.images.annotations.reading import is_annotation_file
from lbpstudio.project.columns import MASK, PATH, heads_classes, is_heading, is_image
from lbpstudio.project.words import some, word
from lbpstudio.project.workbooks import WORKBOOK_SUFFIXES, read_workbook
from lbpstudio.runtime.storage import read_text

_DELIMITERS = ",;\t| "
_DEFAULT_HEADER = ["path", "class", "group"]

Rows = list[tuple[int, list[str]]]  # each with its line's number


class NoClassList(ValueError):
    """The text is about something else."""


class Sheet(NamedTuple):
    lines: Sequence[int | str]
    paths: list[str]
    columns: dict[str, list[str]]  # the others, by heading
    legend: Path | None = None  # a further file that was read
    remarks: tuple[str, ...] = ()


def read_sheet(path: Path, text: str) -> Sheet:
    """`text` is the file's, unless it is a workbook."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _workbook_sheet(path)
    text = text.replace("\0", "")
    is_outex = re.match(r"\s*\d+\s*[\r\n]\s*\S+\.\w+\s+\d+\s", text + "\n")
    return _outex_sheet(path, text) if is_outex else _table_sheet(_split(text))


def _workbook_sheet(path: Path) -> Sheet:
    """The first sheet that lists images, joined by those with the same headings. Their names then make a column."""
    if path.name.startswith("~$"):
        raise NoClassList("it is the lock file that Excel keeps beside an open workbook.")
    sheets, errors = dict[str, Sheet](), []
    for name, rows in read_workbook(path).items():
        try:
            sheets[name] = _table_sheet(_cleaned(enumerate(rows, 1)))
        except ValueError as error:
            errors.append((name, error))
    unclear = [f'sheet "{name}": {error}' for name, error in errors if not isinstance(error, NoClassList)]
    if not sheets:
        raise ValueError(unclear[0]) if unclear else errors[0][1] if errors else NoClassList("it has no sheet on show.")
    first = max(
        sheets.values(), key=lambda sheet: (any(map(is_image, sheet.paths)), any(map(heads_classes, sheet.columns)))
    )
    alike = {name: sheet for name, sheet in sheets.items() if sheet.columns.keys() == first.columns.keys()}
    remarks = [f"Not used in {path.name}, {cause}" for cause in unclear]
    if others := [name for name in sheets if name not in alike]:
        remarks.append(f"Sheets of {path.name} not used, as their headings differ: {some(others)}.")
    if len(alike) == 1:
        return first._replace(remarks=tuple(remarks))
    columns = {
        heading: [cell for sheet in alike.values() for cell in sheet.columns[heading]] for heading in first.columns
    }
    return Sheet(
        [f'{line} of sheet "{name}"' for name, sheet in alike.items() for line in sheet.lines],
        [written for sheet in alike.values() for written in sheet.paths],
        {"sheet": [name for name, sheet in alike.items() for _ in sheet.lines]} | columns,
        remarks=tuple(remarks),
    )


def _outex_sheet(path: Path, text: str) -> Sheet:
    """A count, then "file number" lines. classes.txt beside the list names the numbers."""
    legend = path.with_name("classes.txt")
    named = [line.split() for line in read_text(legend).splitlines()] if legend.is_file() else []
    names = {words[1]: words[0] for words in named if len(words) > 1}
    (_, [count]), *rows = ((number, line.split()) for number, line in enumerate(text.splitlines(), 1) if line.strip())
    if len(rows) != int(count):
        raise ValueError(f"its first line announces {count} images, but it lists {len(rows)}.")
    for number, words in rows:
        if len(words) != 2:
            raise ValueError(f"line {number} should be a file name and a class number.")
    folder = "../images/" if (path.parent.parent / "images").is_dir() else ""
    return Sheet(
        [number for number, _ in rows],
        [folder + name for _, (name, _) in rows],
        {"class": [names.get(label, label) for _, (_, label) in rows]},
        legend if names else None,
    )


def _rows(text: str, delimiter: str) -> Rows:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    return _cleaned((reader.line_num, row) for row in reader)


def _cleaned(numbered: Iterable[tuple[int, list[str]]]) -> Rows:
    # A leading apostrophe is how our own exports, and spreadsheets, keep a cell from being read as a formula.
    rows = (
        (number, [re.sub(r"^'(?=[=+\-@])", "", cell.strip(" \t\xa0\ufeff\u200b")) for cell in row])
        for number, row in numbered
    )
    return [(number, cells) for number, cells in rows if any(cells)]


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _heads_paths(cells: list[str]) -> bool:
    return any(PATH.fullmatch(word(cell)) for cell in cells) and not any(map(is_image, cells))


def _split(text: str) -> Rows:
    start = "\n".join(text.splitlines()[:200])

    def fitness(delimiter: str) -> tuple[int, bool]:
        rows = [cells for _, cells in _rows(start, delimiter) if len(cells) > 1]
        if delimiter == " ":  # names and titles hold spaces too
            return sum(is_image(cells[0]) and len(cells) == 2 for cells in rows), False
        return sum(any(map(is_image, cells)) for cells in rows), any(map(_heads_paths, rows))

    return _rows(text, max(_DELIMITERS, key=fitness))


def _header_and_body(rows: Rows) -> tuple[list[str], Rows]:
    with_image = [n for n, (_, cells) in enumerate(rows[:200]) if any(map(is_image, cells))]
    first = next((n for n in with_image if _filled(rows[n][1]) > 1), with_image[0] if with_image else None)
    if first is None:  # the names may lack their suffix
        for n, (_, cells) in enumerate(rows[:-1]):
            if _filled(cells) > 1 and _heads_paths(cells):
                return cells, rows[n + 1 :]
        raise NoClassList(
            "no row has an image file and a class. It needs the columns path, class and optionally group."
        )
    example = rows[first][1]
    above = [(n, cells) for n, (_, cells) in enumerate(rows[:first]) if not any(map(is_image, cells))]
    above = [(n, cells) for n, cells in reversed(above) if _filled(cells) >= min(2, _filled(example))]
    is_plain = _filled(example) <= len(_DEFAULT_HEADER) and is_image(example[0])
    as_wide = [(n, cells) for n, cells in above if len(cells) >= _filled(example)]
    for n, cells in (
        *(row for row in above if _heads_paths(row[1])),
        *(row for row in as_wide if not is_plain or any(map(is_heading, row[1]))),
    ):
        return cells, rows[n + 1 :]
    if not is_plain:
        raise ValueError("its columns are unclear. Head them path, class and optionally group.")
    body = rows[with_image[0] :]
    header = [
        "path",
        *("mask" if is_image(cell) or is_annotation_file(cell) else "" for cell in [*example[1:], "", ""][:2]),
    ]
    defaults = iter(_DEFAULT_HEADER[1:])
    return [heading or next(defaults) for heading in header], [(number, cells[:3]) for number, cells in body]


def _table_sheet(rows: Rows) -> Sheet:
    header, body = _header_and_body(rows)
    width = len(header)
    images = [sum(is_image("".join(cells[n : n + 1])) for _, cells in body[:200]) for n in range(width)]
    words = list(map(word, header))

    def fitness(n: int) -> tuple[bool, ...]:
        """Folders of DICOM series have no suffix, so a heading for paths beats a column of mask files."""
        is_mask, is_headed = bool(MASK.fullmatch(words[n])), bool(PATH.fullmatch(words[n]))
        return images[n] > 0 and not is_mask, is_headed, images[n] > 0, not is_mask, words[n] == "path"

    position = max(range(width), key=fitness)
    kept: Rows = []
    for number, cells in body:
        padded = cells + [""] * (width - len(cells))
        names_a_file = "." in padded[position] or any(map(is_image, cells))
        is_remark = not names_a_file and (_filled(cells) < 2 or _heads_paths(cells) or word(cells[0]) == "total")
        if is_remark or (cells[0].startswith("#") and not is_image(padded[position])):
            continue
        if any(cells[width:]):
            raise ValueError(
                f"line {number} has more cells than the header. Put a cell that holds the separator in quotes."
            )
        kept.append((number, padded))
    columns: dict[str, list[str]] = {}
    for n, heading in enumerate(" ".join(heading.split()) for heading in header):
        values = [cells[n] for _, cells in kept]
        if n != position and heading and (any(values) or heading not in _DEFAULT_HEADER):
            columns[f"{heading} ({n + 1})" if heading in columns else heading] = values
    return Sheet([number for number, _ in kept], [cells[position] for _, cells in kept], _ticks_as_classes(columns))


def _ticks_as_classes(columns: dict[str, list[str]]) -> dict[str, list[str]]:
    """A column for each class, with one 1 in each row, becomes one column of classes."""
    ticked = [
        name for name, cells in columns.items() if set(cells) <= {"0", "1", "0.0", "1.0"} and not is_heading(name)
    ]
    rows = zip(*(columns[name] for name in ticked), strict=True)
    classes = [[name for name, cell in zip(ticked, row, strict=True) if cell[0] == "1"] for row in rows]
    if len(ticked) < 2 or any(len(names) != 1 for names in classes) or any(map(heads_classes, columns)):
        return columns
    return {"class": [name for [name] in classes]} | {name: columns[name] for name in columns if name not in ticked}
