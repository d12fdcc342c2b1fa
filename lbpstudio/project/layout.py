"""Reading classes, groups and a split from how files are named and arranged in folders."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lbpstudio.models.labels import class_order, one_spelling, plain
from lbpstudio.project.choices import Ambiguous, Choices
from lbpstudio.project.classes import RULES, Levels, classes_in_names, folders_at, names_at, read_tree
from lbpstudio.project.entries import LabelledImage
from lbpstudio.project.folders import common_start
from lbpstudio.project.words import BATCH, SUBJECT, SUBJECT_IN_NAME, WRAPPER, some, split_classes, split_role, word

_ONE_FOLDER = "the folder's name"
_STRAY_SHARE = 0.1  # of the files, which may lie outside a set without being a class of it


class Reading(NamedTuple):
    """A name for each file, empty where it has none, and where the names were read."""

    names: list[str]
    source: str = ""


class Layout(NamedTuple):
    classes: Reading
    groups: Reading
    roles: list[str]  # each file's part of a split
    folder_rule: str  # the rule by which folders give several classes, or ""
    remarks: list[str]
    doubt: Ambiguous | None  # why there are no classes


def read_layout(
    files: Sequence[Path], choices: Choices, known: Sequence[LabelledImage] = (), as_references: bool = False
) -> Layout:
    """`known` are the images that these are added to, or are classified against."""
    levels, roles = read_tree(files)
    nothing, doubt = Reading([""] * len(files)), None
    rule, groups = choices.classes_from if choices.classes_from in RULES else None, _subjects_in_names(files)
    if rule is None and len(names_at(levels, 0)) > 1:
        try:
            rule = _choose_level(levels)
        except Ambiguous as error:
            doubt = error
    if rule in ("top-folder", "second-folder"):
        classes = Reading(folders_at(levels, 0 if rule == "top-folder" else 1), RULES[rule].source)
    elif rule is not None:
        classes = Reading(RULES[rule].read(files), RULES[rule].source)
    elif doubt is None and files:
        classes = _without_class_folders(files, levels, groups is not None, known, as_references)
    else:
        classes = nothing
    if choices.classes_from is None and (divided := split_classes(set(classes.names))):
        roles = [divided[name][0] for name in classes.names]
        classes = classes._replace(names=[divided[name][1] for name in classes.names])
    classes, remarks = classes._replace(names=one_spelling(classes.names)), []
    if choices.classes_from is None and not as_references and _are_strangers(classes, files, known):
        remarks.append(f"Not taken as classes: {_listing(classes.names)} (--classes-from takes them).")
        classes = nothing
    if rule is not None and any(classes.names):
        in_folders, offers = _groups_in_folders(levels, classes.names)
        groups, remarks = in_folders or groups, remarks + offers
    folder_rule = rule if rule is not None and len(set(classes.names) - {""}) > 1 else ""
    return Layout(classes, groups or nothing, roles, folder_rule, remarks, doubt)


def _listing(names: Sequence[str]) -> str:
    return some(sorted(set(names) - {""}, key=class_order))


def _all_match(names: set[str], *patterns: re.Pattern[str]) -> bool:
    return all(any(pattern.fullmatch(word(name)) for pattern in patterns) for name in names)


def _have_digits(names: set[str]) -> bool:
    return all(re.search(r"\d", name) for name in names)


def _recur(levels: Sequence[Levels]) -> bool:
    """Whether most inner folders have a namesake in another outer folder."""
    pairs = {(plain(folders[0]), plain(folders[1])) for folders in set(levels) if len(folders) > 1}
    uses = Counter(inner for _, inner in pairs)
    return 2 * sum(uses[inner] > 1 for _, inner in pairs) >= len(pairs)


def _choose_level(levels: list[Levels]) -> str:
    """Of folders within folders, the outer are the classes unless they are named like patients or batches."""
    outer, inner = names_at(levels, 0), names_at(levels, 1)
    if len(inner) < 2 or _all_match(inner, SUBJECT, BATCH):
        return "top-folder"
    if _all_match(outer, SUBJECT, BATCH) and not _have_digits(inner):
        return "second-folder"
    nested = [folders for folders in levels if len(folders) > 1]
    is_wrapped = len(names_at(nested, 0)) == 1 and len(nested) > (1 - _STRAY_SHARE) * len(levels)
    if (_have_digits(inner) and not _have_digits(outer)) or not (is_wrapped or _recur(levels)):
        return "top-folder"
    answers = {"top-folder": _listing(folders_at(levels, 0)), "second-folder": _listing(folders_at(levels, 1))}
    raise Ambiguous("Either the outer or the inner folders could be the classes.", "classes_from", answers)


def _groups_in_folders(levels: list[Levels], classes: list[str]) -> tuple[Reading | None, list[str]]:
    """The level of folders that is named like specimens; or else a remark on the folders that were not used."""
    unused = []
    for depth in range(max(map(len, levels))):
        names, folders = names_at(levels, depth), folders_at(levels, depth)
        pairs = {
            (label, plain(folder)) for label, folder in set(zip(classes, folders, strict=True)) if label and folder
        }
        if len(names) < 2 or all(plain(label) == folder for label, folder in pairs):
            continue
        per_class = Counter(label for label, _ in pairs)
        each_in_one_class = len(pairs) == len(names) and per_class.keys() == set(classes) - {""}
        are_codes = _have_digits(names) and each_in_one_class and min(per_class.values()) > 1
        if are_codes or (_all_match(names, SUBJECT) and max(per_class.values()) > 1):
            return Reading(folders, "the folders inside the classes" if depth else "the outer folders"), []
        unused += folders
    offer = f"The folders {_listing(unused)} were not taken as groups (--group-folder takes them)."
    return None, [offer] if unused else []


def _subjects_in_names(files: Sequence[Path]) -> Reading | None:
    """Such as patient3_tile1.png, if every name has one and some share it."""
    subjects = []
    for file in files:
        if (match := SUBJECT_IN_NAME.search(file.stem)) is None:
            return None
        subjects.append(f"{match[1].lower()}{int(match[2])}")
    return Reading(subjects, "the file names") if 1 < len(set(subjects)) < len(files) else None


def _without_class_folders(
    files: Sequence[Path], levels: list[Levels], has_subjects: bool, known: Sequence[LabelledImage], as_references: bool
) -> Reading:
    """From the names, or else from the one folder that the files are in."""
    in_folder = folders_at(levels, 0)
    root = Path(*common_start(file.parts[:-1] for file in files))
    named = next((n for n in reversed(root.parts[1:]) if not (split_role(n) or WRAPPER.fullmatch(word(n)))), root.name)
    if has_subjects:
        files = [file.with_name(SUBJECT_IN_NAME.sub("", file.name)) for file in files]
    in_names = classes_in_names(files, named)
    if any(in_folder):
        mostly_loose = 2 * in_folder.count("") > len(files)
        if in_names is None or not mostly_loose or len(set(in_names)) == len(files):
            return Reading(in_folder, "the folders")
        loose = {label for label, folder in zip(in_names, in_folder, strict=True) if not folder}
        return Reading([label if label in loose else "" for label in in_names], "the file names")
    known_classes = set(map(plain, {label for _, label in known}))
    is_class = (named == root.name and split_role(root.parent.name)) or plain(named) in known_classes
    if in_names is not None and (not is_class or known_classes & set(map(plain, set(in_names) - {""}))):
        return Reading(in_names, "the file names")
    return Reading([named if is_class or as_references or named == root.name else ""] * len(files), _ONE_FOLDER)


def _are_strangers(classes: Reading, files: Sequence[Path], known: Sequence[LabelledImage]) -> bool:
    """Whether files that join a labelled set are only named after a batch, or after nothing that the set has."""
    names, known_names = (set(map(plain, set(labels) - {""})) for labels in (classes.names, [k.label for k in known]))
    if not names or not known_names or names & known_names:
        return False
    if _all_match(names, BATCH, SUBJECT):
        return not _all_match(known_names, BATCH, SUBJECT)
    in_class_folders = classes.source == RULES["top-folder"].source or split_role(files[0].parent.parent.name)
    if 1 < len(names) < len(files) or in_class_folders:
        return False
    # A new class lies where the others do: its folder beside their folders, or its files among their files.
    up = 2 if classes.source == _ONE_FOLDER else 1
    places = {path.parts[:-up] for entry, label in known if label and (path := entry.sample.path)}
    return files[0].parts[:-up] not in places
