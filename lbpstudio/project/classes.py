"""The places in a path where an image's class may be written."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from lbpstudio.models.labels import plain
from lbpstudio.project.choices import NONE
from lbpstudio.project.folders import inner_folders
from lbpstudio.project.words import CAMERA, NO_CLASS_FOLDER, ORDINAL, SUBJECT, WRAPPER, split_classes, split_role, word

Levels = tuple[str, ...]

# A dot ends the class too, unless it is the decimal point in a name such as 2.5mm_01.
_SEPARATE_NUMBER = re.compile(r"(?<!\d)\.|\.(?!\d+[^\W\d_]*%?[_\- ]+\d)|[_\- (]+\d")
_NUMBERED_CLASS = re.compile(r"(\D+[_\- ]\d+(\.\d+)?[^\W\d_]*)[_\- (]+\w")
_COPY = re.compile(r"( -)? copy( \(?\d+\)?)?$", re.IGNORECASE)  # as file managers name a duplicate
_MOST_NUMBERED_CLASSES = 24  # more files than this that are named by bare numbers are a series


class Rule(NamedTuple):
    title: str
    source: str  # as a note names it
    read: Callable[[Sequence[Path]], list[str]]


class Tree(NamedTuple):
    """For each file, the folders that may name its class or group, and its part of a split."""

    levels: list[Levels]
    roles: list[str]


def read_tree(files: Sequence[Path]) -> Tree:
    inner = inner_folders(files)
    distinct = set(inner)
    names = {name for folders in distinct for name in folders}
    roles = {name: role for name in names if (role := split_role(name))}
    if len(set(roles.values())) < 2:  # a lone "train" or "test" may be a class
        roles = {}
    meanings = {name: "" if name in roles or WRAPPER.fullmatch(word(name)) else name for name in names}
    meanings |= {name: original for name in names if (original := _COPY.sub("", name)) != name and original in names}
    for name, (role, label) in split_classes({folders[0] for folders in distinct if folders}).items():
        roles[name], meanings[name] = role, label
    role_of = {folders: next((roles[name] for name in folders if name in roles), "") for folders in distinct}
    levels = {folders: tuple(filter(None, map(meanings.get, folders))) for folders in distinct}
    in_split = [folders for folders in distinct if role_of[folders]]
    split_comes_first = bool(in_split) and all(folders[0] in roles for folders in in_split)
    classes_in_split = names_at((levels[folders] for folders in in_split), 0)
    for folders, kept in levels.items():
        is_stray = split_comes_first and kept and plain(kept[0]) not in classes_in_split
        if is_stray or any(NO_CLASS_FOLDER.fullmatch(word(name)) for name in folders):
            levels[folders] = ()
    for depth in (0, 1):
        # A folder that wraps all the others tells no files apart.
        while len(names_at(levels.values(), depth)) == 1 and depth + 1 not in map(len, levels.values()):
            levels = {folders: kept[:depth] + kept[depth + 1 :] for folders, kept in levels.items()}
    return Tree([levels[folders] for folders in inner], [role_of[folders] for folders in inner])


def names_at(levels: Iterable[Levels], depth: int) -> set[str]:
    return {plain(folders[depth]) for folders in set(levels) if len(folders) > depth}


def folders_at(levels: Iterable[Levels], depth: int) -> list[str]:
    """A file that lies beside those folders gets no name."""
    return [folders[depth] if len(folders) > depth else "" for folders in levels]


def _name_start(ending: re.Pattern[str]) -> Callable[[Sequence[Path]], list[str]]:
    return lambda files: [ending.split(stem := file.stem, maxsplit=1)[0] or stem for file in files]


_before_number = _name_start(_SEPARATE_NUMBER)


def _with_number(files: Sequence[Path]) -> list[str]:
    return [match[1] if (match := _NUMBERED_CLASS.match(file.stem)) else _before_number([file])[0] for file in files]


def _words(files: Sequence[Path]) -> list[str]:
    def words(name: str) -> Iterable[str]:
        return (part for part in re.split(r"[._\- ()]+", name) if part.isalpha() and not CAMERA.fullmatch(part.lower()))

    return ["_".join(words(file.stem)) for file in files]


RULES = {
    "top-folder": Rule("Class folders", "the folders", lambda files: folders_at(read_tree(files).levels, 0)),
    "second-folder": Rule(
        "The folders inside those", "the inner folders", lambda files: folders_at(read_tree(files).levels, 1)
    ),
    "folder": Rule("The folder that holds the file", "the folders", lambda files: [file.parent.name for file in files]),
    "before-number": Rule("Name up to a separate number (brown_bread_01)", "the file names", _before_number),
    "with-number": Rule("Name with its first number (grade_2_001)", "the file names", _with_number),
    "first-word": Rule("First word of the name (sand1-a-p001)", "the file names", _name_start(re.compile(r"[._\- ]"))),
    "before-digit": Rule(
        "Name up to its first digit (bark01)", "the file names", _name_start(re.compile(r"[._\- (]*\d"))
    ),
    "words": Rule("Name without its numbers (2024-05-01_oak_3)", "the file names", _words),
    NONE: Rule("No classes", "", lambda files: [""] * len(files)),
}


def classes_in_names(files: Sequence[Path], folder: str) -> list[str] | None:
    """By the first reading that forms classes of several files. None if the names only number the files."""

    def distinct(labels: list[str]) -> set[str]:
        return set(map(plain, set(labels)))

    starts = _before_number(files)
    names, counts = distinct(starts), []
    numbered = is_ordinal = len(names) < len(files) and any(ORDINAL.fullmatch(word(name)) for name in names)
    if len(names) == 1 and (name := word(starts[0])).isalpha() and name != word(folder):
        numbered = numbered or not (CAMERA.fullmatch(name) or SUBJECT.fullmatch(f"{name}1"))
    if numbered and len(names) < len(distinct(labels := _with_number(files))) < len(files) + is_ordinal:
        return labels
    for rule in ("before-number", "first-word", "before-digit"):
        labels = starts if rule == "before-number" else RULES[rule].read(files)
        counts.append(len(distinct(labels)))
        if 1 < counts[-1] < len(files):
            break
    else:
        labels = [] if len(files) > 1 and min(counts) == 1 else starts
    if not labels or not 1 < len(distinct(labels)) < len(files):
        begin_with_numbers = all(name[:1].isdecimal() or CAMERA.fullmatch(word(name)) for name in names)
        if begin_with_numbers and all(words := _words(files)) and 1 < len(distinct(words)) <= len(files) / 2:
            return words
    return _without_serials(labels, files) if labels else None


def _without_serials(labels: list[str], files: Sequence[Path]) -> list[str] | None:
    """What a camera or a counter called a file is no class."""
    numbers = {label for label, file in zip(labels, files, strict=True) if label.isdecimal() and label == file.stem}
    serials = {name for name in set(labels) - numbers if CAMERA.fullmatch(word(name))}
    if len(numbers) > _MOST_NUMBERED_CLASSES or len(numbers) < len(files) or any(n.startswith("00") for n in numbers):
        serials |= numbers
    kept = ["" if label in serials else label for label in labels]
    return kept if any(kept) else None
