"""Class lists: CSV as people and spreadsheets save it, and Outex's lists."""

import csv
import io
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from lbpstudio.images.calibration import parse_length
from lbpstudio.images.sample import Sample
from lbpstudio.project.folders import IMAGE_SUFFIXES
from lbpstudio.runtime.storage import read_text
from lbpstudio.runtime.tasks import check_cancelled

LIST_SUFFIXES = (".csv", ".tsv", ".txt")

_HEADINGS = {
    "path": r"(image|img|file|picture)?(path|file|filename|name)|image|img|picture",
    "class": r"(true)?(class|label|category|texture|type)(name)?",
    "group": r"(group|patient|specimen|subject|slide|case|animal|donor)(id|name)?",
    "page": r"page",
    "size": r"(pixelsize|scale)(in)?(um|μm|microns?|nm|mm)?",
}
_MISSING = ("", "na", "n/a", "#n/a", "null", "nan", "-")
_DELIMITERS = ",;\t|"

Row = tuple[int, dict[str, str]]  # a line's number, and its cells by column


class Listed(NamedTuple):
    samples: list[Sample]
    classes: list[str]
    problems: list[str]


def read_class_list(path: Path) -> Listed:
    """Paths are relative to the list. A missing file is a problem to report; an unclear row is an error."""
    text = read_text(path).replace("\0", "")
    try:
        rows = list(
            _outex_rows(path, text)
            if re.match(r"\s*\d+\s*[\r\n]\s*\S+\.\w+\s+\d+\s", text + "\n")
            else _table_rows(text)
        )
        return _resolve(path, rows)
    except (ValueError, csv.Error) as error:
        raise ValueError(f"Cannot use the class list {path}: {error}") from None


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _word(heading: str) -> str:
    return re.sub(r"[\W_]", "", _plain(heading))


def _is_image(cell: str) -> bool:
    return cell.lower().endswith(IMAGE_SUFFIXES)


def _outex_rows(path: Path, text: str) -> Iterator[Row]:
    """A count, then "file number" lines. classes.txt beside the list names the numbers."""
    legend = path.with_name("classes.txt")
    named = [line.split() for line in read_text(legend).splitlines()] if legend.is_file() else []
    names = {words[1]: words[0] for words in named if len(words) > 1}
    (_, [count]), *lines = ((number, line.split()) for number, line in enumerate(text.splitlines(), 1) if line.strip())
    if len(lines) != int(count):
        raise ValueError(f"its first line announces {count} images, but it lists {len(lines)}.")
    folder = "../images/" if (path.parent.parent / "images").is_dir() else ""
    for number, words in lines:
        if len(words) != 2:
            raise ValueError(f"line {number} should be a file name and a class number.")
        yield number, {"path": folder + words[0], "class": names.get(words[1], words[1])}


def _cells(text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    # A leading apostrophe is how our own exports, and spreadsheets, keep a cell from being read as a formula.
    return [
        (reader.line_num, [re.sub(r"^'(?=[=+\-@])", "", cell.strip(" \t\xa0\ufeff\u200b")) for cell in row])
        for row in reader
    ]


def _headings(cells: list[str]) -> dict[str, int]:
    words = list(map(_word, cells))
    found = {
        column: [n for n, word in enumerate(words) if re.fullmatch(pattern, word)]
        for column, pattern in _HEADINGS.items()
    }
    if not found["path"] or any(map(_is_image, cells)):
        return {}
    unnamed = [n for n, word in enumerate(words) if word and not any(n in own for own in found.values())]
    if not found["class"] and len(unnamed) == 1:  # such as "file, material"
        found["class"] = unnamed
    for column, positions in found.items():
        exact = [n for n in positions if words[n] == column] or positions
        if len(exact) > 1 and column != "path":
            raise ValueError(f"both {cells[exact[0]]!r} and {cells[exact[1]]!r} could be the {column}. Rename one.")
        found[column] = exact
    return {column: positions[0] for column, positions in found.items() if positions}


def _table_rows(text: str) -> Iterator[Row]:
    def fitness(delimiter: str) -> tuple[int, bool]:
        table = [cells for _, cells in _cells("\n".join(text.splitlines()[:200]), delimiter)]
        return sum(len(cells) > 1 and any(map(_is_image, cells)) for cells in table), any(map(_headings, table))

    table = [(number, cells) for number, cells in _cells(text, max(_DELIMITERS, key=fitness)) if any(cells)]
    first = next(
        (n for n, (_, cells) in enumerate(table) if any(map(_is_image, cells)) and sum(map(bool, cells)) > 1), None
    )
    if first is None:
        raise ValueError("no row has an image file and a class. It needs the columns path, class and optionally group.")
    header = next((cells for _, cells in reversed(table[:first]) if sum(map(bool, cells)) > 1 and _headings(cells)), [])
    columns, example = _headings(header), table[first][1]
    start = next(n for n, cell in enumerate(example) if _is_image(cell))
    if header and "class" not in columns:
        raise ValueError("none of its columns is headed class.")
    if not columns:
        if sum(map(bool, example)) > 3 or any(example[:start]):
            raise ValueError("its columns are unclear. Head them path, class and optionally group.")
        columns = {"path": start, "class": start + 1, "group": start + 2}
    elif not _is_image("".join(example[columns["path"] : columns["path"] + 1])):
        columns["path"] = start
    unit = re.sub("(pixelsize|scale)(in)?", "", _word(header[columns["size"]])) if "size" in columns else ""
    for number, cells in table[first:]:
        row = {column: cells[n] if n < len(cells) else "" for column, n in columns.items()}
        names_a_file = "." in row["path"] or any(map(_is_image, cells))
        remark = not names_a_file and (not row["class"] or _headings(cells) or _word(cells[0]) == "total")
        if remark or (cells[0].startswith("#") and not _is_image(row["path"])):
            continue
        if header and any(cells[len(header) :]):
            raise ValueError(
                f"line {number} has more cells than the header. Put a cell that holds the separator in quotes."
            )
        yield number, row | {"unit": unit}


def _size(number: int, row: dict[str, str]) -> float | None:
    if _plain(row.get("size", "")) in _MISSING:
        return None
    try:
        return parse_length(_plain(row["size"]), row["unit"] or "um")
    except ValueError as error:
        raise ValueError(f"line {number}: {error}") from None


def _page(number: int, text: str) -> int | None:
    if _plain(text) in _MISSING:
        return None
    if not re.fullmatch(r"[0-9]{1,9}([.,]0+)?", text):
        raise ValueError(f"the page on line {number}, {text!r}, is not a whole number from 0 up.")
    return int(re.split("[.,]", text)[0])


def _one_spelling(names: list[str]) -> list[str]:
    """Names that differ only in letter case or spacing take their commonest spelling."""
    spellings = {_plain(name): name for name, _ in reversed(Counter(names).most_common())}
    return [" ".join(unicodedata.normalize("NFC", spellings[_plain(name)]).split()) for name in names]


def _resolve(path: Path, rows: list[Row]) -> Listed:
    @lru_cache(maxsize=256)
    def names_in(folder: Path) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in os.listdir(folder) if os.path.isdir(folder) else ():  # noqa: PTH112, PTH208  (these never raise on a bad name)
            names.setdefault(_plain(name), []).append(name)
        return names

    def locate(written: str) -> Path | None:
        """As written; else in any letter case; else, for a path from another computer, by its last parts."""
        written = written.replace("\\", "/")
        if os.path.isfile(path.parent / written):  # noqa: PTH113
            return path.parent / written
        parts = [part for part in written.split("/") if part not in ("", ".")]
        for start in range(len(parts) if re.match(r"/|[A-Za-z]:", written) else 1):
            found = path.parent
            for part in parts[start:]:
                matches = [part] if part == ".." else names_in(found).get(_plain(part), [])
                if len(matches) != 1:
                    break
                found /= matches[0]
            else:
                return found if found.is_file() else None
        return None

    classes = _one_spelling([row["class"] for _, row in rows])
    groups = _one_spelling(["" if _plain(row.get("group", "")) in _MISSING else row["group"] for _, row in rows])
    listed, seen = Listed([], [], []), dict[object, tuple[int, object]]()
    for (number, row), label, group in zip(rows, classes, groups, strict=True):
        check_cancelled()
        page, size, file = _page(number, row.get("page", "")), _size(number, row), locate(row["path"])
        if file is None:
            listed.problems.append(f"{path.name}, line {number}: there is no file {row['path']!r}.")
            continue
        file = Path(os.path.abspath(file))  # noqa: PTH100  (a link keeps its own name)
        earlier, facts = seen.setdefault((file, page), (number, (label, group, size)))
        if facts != (label, group, size):
            raise ValueError(f"lines {earlier} and {number} disagree about {row['path']!r}.")
        if earlier == number:
            listed.samples.append(Sample(file, page=page, pixel_size=size, group=group or None))
            listed.classes.append(label)
    return listed
