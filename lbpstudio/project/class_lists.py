"""Class lists: what each row says of its image."""

import csv
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from lbpstudio.images.calibration import parse_length
from lbpstudio.images.series import slices_in
from lbpstudio.models.labels import one_spelling, plain
from lbpstudio.project.choices import GUESSES, Ambiguous, Choices
from lbpstudio.project.columns import Roles, assign_roles, is_image, size_unit
from lbpstudio.project.entries import Origin
from lbpstudio.project.locating import Locator
from lbpstudio.project.sheets import NoClassList, Sheet, read_sheet
from lbpstudio.project.words import is_missing, some, split_role, word
from lbpstudio.project.workbooks import WORKBOOK_SUFFIXES
from lbpstudio.runtime.storage import read_text
from lbpstudio.runtime.tasks import check_cancelled

UNUSED_COLUMNS = "Columns of"  # how the remark on them begins
LIST_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES)


class Row(NamedTuple):
    file: Path
    page: int | None
    label: str
    group: str
    pixel_size: float | None
    mask: Path | None
    role: str  # its part of a split
    columns: Mapping[str, str]


class ClassList(NamedTuple):
    path: Path
    rows: list[Row]
    origin: Origin
    problems: list[str]
    set_aside: list[Path]  # the images whose mask is missing
    legend: Path | None
    doubts: list[Ambiguous]  # those that the job does not depend on


def read_class_list(
    path: Path, choices: Choices = GUESSES, among: Sequence[Path] = (), guess_class: bool = True
) -> ClassList:
    """A missing file is a problem to report; an unclear row is an error. `among` are the images that are open."""
    text = "" if path.suffix.lower() in WORKBOOK_SUFFIXES else read_text(path)
    try:
        sheet = read_sheet(path, text)
        roles, doubts = assign_roles(sheet.columns, choices, path.name, guess_class)
        remarks = [*sheet.remarks, *map(choices.pass_over, doubts)]
        has_classes = bool(roles.label) or any(doubt.option == "class_column" for doubt in doubts)
        if unused := [heading for heading in sheet.columns if heading not in roles]:
            remarks.append(f"{UNUSED_COLUMNS} {path.name} not used: {some(unused, 12)}.")
        label, group, mask, size, _, split = (heading and f'column "{heading}" of {path.name}' for heading in roles)
        origin = Origin("", label, group, mask, size, split, has_classes, tuple(remarks))
        listed = ClassList(path, [], origin, [], [], sheet.legend, doubts)
        _add_rows(listed, sheet, roles, among)
    except Ambiguous:
        raise
    except (ValueError, csv.Error) as error:
        kind = NoClassList if isinstance(error, NoClassList) else ValueError
        raise kind(f"Cannot use the class list {path}: {error}") from None
    return listed


def _add_rows(listed: ClassList, sheet: Sheet, roles: Roles, among: Sequence[Path]) -> None:
    def cells(heading: str) -> list[str]:
        values = sheet.columns.get(heading, [""] * len(sheet.lines))
        missing = set(filter(is_missing, set(values)))
        return ["" if value in missing else value for value in values]

    def locate(locator: Locator, written: str, line: int | str, folder: str = "") -> Path | None:
        files = locator.matches(written)
        if len(files) != 1 and folder:
            files = locator.matches(f"{folder}/{written}") or files
        if len(files) == 1:
            return files[0]
        cause = f"{len(files)} images are named {written!r}" if files else f"there is no file {written!r}"
        listed.problems.append(f"{listed.path.name}, line {line}: {cause}.")
        return None

    labels, groups = one_spelling(cells(roles.label)), one_spelling(cells(roles.group))
    masks, sizes, pages, parts = map(cells, (roles.mask, roles.size, roles.page, roles.split))
    folders = cells(next((name for name in sheet.columns if word(name) in ("folder", "dir", "directory")), ""))
    unit, role_of = size_unit(roles.size), {part: split_role(part) for part in set(parts)}
    image_locator = Locator(listed.path.parent, sheet.paths, among)
    mask_locator = Locator(listed.path.parent, masks, masks=True)
    has_suffixes = any(map(is_image, sheet.paths))
    seen: dict[object, tuple[int | str, Row]] = {}
    for n, (line, written) in enumerate(zip(sheet.lines, sheet.paths, strict=True)):
        check_cancelled()
        if has_suffixes and "." not in written and not labels[n]:  # a remark below the table
            continue
        page, size = _page(line, pages[n]), _size(line, sizes[n], unit)
        if (file := locate(image_locator, written, line, folders[n])) is None:
            continue
        mask = locate(mask_locator, masks[n], line) if masks[n] else None
        if masks[n] and mask is None:
            listed.set_aside.extend(slices_in(file) or [file])
            continue
        columns = {heading: values[n] for heading, values in sheet.columns.items()}
        row = Row(file, page, labels[n], groups[n], size, mask, role_of[parts[n]], columns)
        earlier, first = seen.setdefault((file, page), (line, row))
        if first is row:
            listed.rows.extend([row._replace(file=one) for one in slices_in(file)] or [row])
        elif first._replace(columns=columns) != row:
            raise ValueError(f"lines {earlier} and {line} disagree about {written!r}.")


def _size(line: int | str, text: str, unit: str) -> float | None:
    try:
        return parse_length(re.sub(r"\s*(/|per)\s*(px|pixel)$", "", plain(text)), unit) if text else None
    except ValueError as error:
        raise ValueError(f"line {line}: {error}") from None


def _page(line: int | str, text: str) -> int | None:
    if not text:
        return None
    if not re.fullmatch(r"[0-9]{1,9}([.,]0+)?", text):
        raise ValueError(f"the page on line {line}, {text!r}, is not a whole number from 0 up.")
    return int(re.split("[.,]", text)[0])
