"""Class lists that lie inside a folder that is opened."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lbpstudio.models.labels import plain
from lbpstudio.project.choices import NONE, Ambiguous, Choices
from lbpstudio.project.class_lists import LIST_SUFFIXES, ClassList, read_class_list
from lbpstudio.project.classes import RULES
from lbpstudio.project.layout import Layout
from lbpstudio.project.sheets import NoClassList
from lbpstudio.project.words import some, split_role

_MOST_LISTS = 24  # more text files than this at one depth are something else, such as a file for each image


def read_inner_lists(
    others: Sequence[Path], files: Sequence[Path], layout: Layout, choices: Choices
) -> tuple[list[ClassList], list[str]]:
    """The lists among the other files that name some of the images, cut down to those; and remarks."""
    lists, remarks, images = [], [], set(files) if others else set()
    # A table that names none of the images must raise no question.
    lenient = replace(choices, needs_classes=False, needs_groups=False)
    if choices.classes_from in RULES:
        lenient = replace(lenient, class_column=choices.class_column or NONE)
    for path in _candidates(others, choices):
        try:
            listed = read_class_list(path, lenient, files, guess_class=not layout.folder_rule)
        except NoClassList:
            continue
        except (ValueError, OSError) as error:
            if path.suffix.lower() != ".txt" or split_role(path.stem):  # other text is mostly prose that names images
                remarks.append(str(error))
            continue
        rows = [row for row in listed.rows if row.file in images]
        if role := split_role(path.stem):
            rows = [row._replace(role=row.role or role) for row in rows]
            listed = listed._replace(origin=listed.origin._replace(split=listed.origin.split or path.name))
        if rows and (role or rows[0].columns):
            lists.append(listed._replace(rows=rows))
    for doubt in (doubt for listed in lists for doubt in listed.doubts):
        choices.pass_over(doubt)
    try:
        return _reconciled(lists, files, layout, choices), remarks
    except Ambiguous as disagreement:
        remarks.append(choices.pass_over(disagreement))
        return [_unlabelled(listed) for listed in lists], remarks


def _candidates(others: Sequence[Path], choices: Choices) -> list[Path]:
    # Our own tables have their settings beside them, in NAME.json.
    exports = {file.with_suffix("") for file in others if file.suffix == ".json"}
    lists = sorted(file for file in others if file.suffix.lower() in LIST_SUFFIXES and file not in exports)
    if choices.classes_from is not None and choices.classes_from not in RULES:
        return [file for file in lists if file.as_posix().endswith(f"/{Path(choices.classes_from).as_posix()}")]
    alike = Counter((len(file.parts), file.suffix) for file in lists)
    return [file for file in lists if alike[len(file.parts), file.suffix] <= _MOST_LISTS]


def _without_classes(listed: ClassList) -> ClassList:
    return listed._replace(origin=listed.origin._replace(classes="", listed=False))


def _unlabelled(listed: ClassList) -> ClassList:
    return listed._replace(rows=[row._replace(label="") for row in listed.rows])


def _reconciled(lists: list[ClassList], files: Sequence[Path], layout: Layout, choices: Choices) -> list[ClassList]:
    """The lists, if they agree with each other and with the class folders."""
    labelling = [listed for listed in lists if listed.origin.listed]
    if not labelling or choices.classes_from is not None or any(listed.doubts for listed in labelling):
        return lists
    names = Counter(listed.path.name for listed in labelling)
    answers = {
        "/".join(listed.path.parts[-1 if names[listed.path.name] == 1 else -2 :]): some(
            list(dict.fromkeys(row.label for row in listed.rows if row.label))
        )
        for listed in labelling
    }
    claims = {(row.file, row.page, plain(row.label)) for listed in labelling for row in listed.rows if row.label}
    if len(claims) > len({claim[:2] for claim in claims}):
        raise Ambiguous("The class lists in the folder disagree.", "classes_from", answers)
    if not layout.folder_rule or choices.class_column is not None:
        return lists
    in_folders = dict(zip(files, layout.classes.names, strict=True))
    pairs = {(in_folders[file], label) for file, _, label in claims if in_folders[file]}
    folders, labels = ({pair[n] for pair in pairs} for n in (0, 1))
    if len(pairs) == len(folders) == len(labels):  # the same classes, though perhaps under other names
        return lists if all(plain(name) == label for name, label in pairs) else list(map(_without_classes, lists))
    answers[layout.folder_rule] = some(sorted(folders))
    raise Ambiguous("The folders and the class list in them give different classes.", "classes_from", answers)
