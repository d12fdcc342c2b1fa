"""Reading images' classes from their folders or names."""

import re
from collections.abc import Callable, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple


class Rule(NamedTuple):
    title: str
    read: Callable[[Sequence[Path]], list[str]]


def _top_folders(files: Sequence[Path]) -> list[str]:
    """The first folder in which the paths differ. A file that lies beside those folders has no class."""
    depth = sum(
        1 for _ in takewhile(lambda level: len(set(level)) == 1, zip(*(f.parts[:-1] for f in files), strict=False))
    )
    return [file.parts[depth] if depth < len(file.parts) - 1 else "" for file in files]


def _name_start(pattern: str) -> Callable[[Sequence[Path]], list[str]]:
    ending = re.compile(pattern)
    return lambda files: [ending.split(file.stem, maxsplit=1)[0] or file.stem for file in files]


RULES = {
    "top-folder": Rule("Class folders", _top_folders),
    "folder": Rule("The folder that holds the file", lambda files: [file.parent.name for file in files]),
    "before-number": Rule("Name up to a separate number (brown_bread_01)", _name_start(r"\.|[_\- (]+\d")),
    "first-word": Rule("First word of the name (sand1-a-p001)", _name_start(r"[._\- ]")),
    "before-digit": Rule("Name up to its first digit (bark01)", _name_start(r"[._\- (]*\d")),
}


def guess_rule(files: Sequence[Path]) -> str:
    """Class folders if there are any; otherwise the first reading of the names that forms groups."""
    if len({file.parent for file in files}) > 1:
        return "top-folder"
    counts = {name: len(set(RULES[name].read(files))) for name in ("before-number", "first-word", "before-digit")}
    for name, count in counts.items():
        if 1 < count < len(files):
            return name
    return "folder" if len(files) > 1 and min(counts.values()) == 1 else "before-number"


def read_classes(files: Sequence[Path], rule: str | None = None) -> list[str]:
    return RULES[rule or guess_rule(files)].read(files)
