"""The parts of a path that a user can point at, each with the rule that finds it in the other paths."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lbpstudio.project.entries import Entry
from lbpstudio.project.splitter import Splitter

_WORD, _GAP, _START = r"[^\W_]+", r"[\W_]+", r"(?<![^\W_])"
_FOLDERS = 3


class Part(NamedTuple):
    text: str  # in the first path
    rule: Splitter
    values: list[str]  # for each path
    span: tuple[int, int] | None = None  # in the name; a folder has none


def parts_of(entries: Sequence[Entry]) -> list[Part]:
    """Those of the first path that all paths have and that tell some of them apart.

    Words that every name holds belong to what follows them, as in slide-03.
    """
    files = [Path(entry.where) for entry in entries]
    rules = (Splitter(groups="folder", level=level) for level in range(_FOLDERS, 0, -1))
    parts = [_part(files, rule) for rule in rules]
    common, start = set.intersection(*(set(re.findall(_WORD, file.name)) for file in files)), None
    for word in re.finditer(_WORD, files[0].stem):
        if word[0] in common and word[0].isalpha():
            is_suffix = start is None and files[0].name[: word.start()].endswith(".")
            start = word.start() if start is None and not is_suffix else start
        else:
            parts.append(name_part(files, word.start() if start is None else start, word.end()))
            start = None
    return [part for part in parts if part and len(set(part.values)) > 1]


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
    try:
        values = [rule.group_in(file) or "" for file in files]
    except ValueError:
        return None
    return Part(values[0], rule, values)
