"""The parts of a path that a user can point at, each with the rule that finds it in the other paths."""

import re
from collections.abc import Sequence
from functools import reduce
from operator import and_
from pathlib import Path
from typing import NamedTuple

from lbpstudio.models.labels import class_order
from lbpstudio.project.entries import Entry
from lbpstudio.project.project import Project
from lbpstudio.project.splitter import Splitter
from lbpstudio.runtime.tasks import check_cancelled

_WORD, _GAP, _START = r"[^\W_]+", r"[\W_]+", r"(?<![^\W_])"
_FOLDERS = 3


class Part(NamedTuple):
    text: str  # in the first path
    rule: Splitter
    values: list[str]  # for each path
    distinct: list[str]  # in order
    span: tuple[int, int] | None = None  # in the name; a folder has none


class Survey(NamedTuple):
    entries: list[Entry]
    files: list[Path]
    parts: list[Part]


class Present(NamedTuple):
    """The classes or the groups that the surveyed images have now."""

    values: list[str]
    distinct: list[str]


def survey(project: Project) -> Survey:
    """New images beside a labelled set are named otherwise, and have no say."""
    whole = [entry for entry in project.entries if not entry.region]
    entries = [entry for entry in whole if project.class_of(entry)] or whole
    files = [Path(entry.where) for entry in entries]
    return Survey(entries, files, parts_of(files) if files else [])


def classes_and_groups(project: Project, surveyed: Survey) -> tuple[Present, Present]:
    splitter, labels = project.splitter, list(map(project.class_of, surveyed.entries))
    try:
        groups = [
            str((entry.sample.group if splitter.groups == "listed" else splitter.group_in(file)) or "")
            for entry, file in zip(surveyed.entries, surveyed.files, strict=True)
        ]
    except ValueError:  # the score says which file it is
        groups = []
    return Present(labels, _distinct(labels)), Present(groups, _distinct(groups))


def _distinct(values: Sequence[str]) -> list[str]:
    return sorted(set(values) - {""}, key=class_order)


def parts_of(files: Sequence[Path]) -> list[Part]:
    """Those of the first path that all paths have and that tell some of them apart.

    Words that every name holds belong to what follows them, as in slide-03.
    """
    rules = (Splitter(groups="folder", level=level) for level in range(_FOLDERS, 0, -1))
    parts = [_part(files, rule) for rule in rules]
    common, start = reduce(and_, (set(re.findall(_WORD, file.name)) for file in files)), None
    for word in re.finditer(_WORD, files[0].stem):
        if word[0] in common and word[0].isalpha():
            is_suffix = start is None and files[0].name[: word.start()].endswith(".")
            start = word.start() if start is None and not is_suffix else start
        else:
            parts.append(name_part(files, word.start() if start is None else start, word.end()))
            start = None
    return [part for part in parts if part and len(part.distinct) > 1]


def name_part(files: Sequence[Path], start: int, end: int) -> Part | None:
    """It is found by its own leading text if every name has that, and otherwise by counting words."""
    name = files[0].name
    words = list(re.finditer(_WORD, name[start:end]))
    before, after = (len(re.findall(_WORD, text)) for text in (name[:start], name[end:]))
    itself, lead = f"({_WORD}(?:{_GAP}{_WORD}){{{len(words) - 1}}})", name[start : start + words[-1].start()]
    patterns = [f"{_START}({re.escape(lead)}{_WORD})"] if lead else []
    if numbered := re.fullmatch(r"([^\W\d_]+)\d+", name[start:end]):
        patterns.append(rf"{_START}({numbered[1]}\d+)")
    patterns += [rf"^[\W_]*(?:{_WORD}{_GAP}){{{before}}}{itself}", f"{_START}{itself}(?:{_GAP}{_WORD}){{{after}}}$"]
    for pattern in patterns:
        match = re.search(pattern, name)
        if (
            match
            and match.span(1) == (start, end)
            and (part := _part(files, Splitter(groups="pattern", pattern=pattern)))
        ):
            return part._replace(span=(start, end))
    return None


def _part(files: Sequence[Path], rule: Splitter) -> Part | None:
    check_cancelled()
    try:
        values = [rule.group_in(file) or "" for file in files]
    except ValueError:
        return None
    return Part(values[0], rule, values, _distinct(values))
