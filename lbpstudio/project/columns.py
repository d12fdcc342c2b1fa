"""Which column of a class list holds what."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from lbpstudio.images.annotations.reading import is_annotation_file
from lbpstudio.images.readers.formats import IMAGE_SUFFIXES
from lbpstudio.models.labels import plain
from lbpstudio.project.choices import NONE, Ambiguous, Choices
from lbpstudio.project.words import MASK_WORDS, SUBJECT_WORDS, TRAINING, is_missing, some, split_role, word

Columns = Mapping[str, Sequence[str]]

# Headings are matched as whole `word`s. A repeated one ends in its column's number.
PATH = re.compile(r"(image|img|file|picture|photo|tile)?(path|file|filename|filepath|name|id)|image|img|picture|photo")
MASK = re.compile(rf"\w*mask\w*|(roi|{MASK_WORDS})(image|path|file|filename|name)?")
_NUMBER = r"(id|no|nr|num|number|name|code|index|idx)?\d*"
_CLASS = re.compile(rf"(true|actual)?(class|label|diagnosis|dx|groundtruth|truth|target|classlabel){_NUMBER}")
_MAYBE_CLASS = re.compile(
    rf"(true)?(category|texture|material|tissue|species|grade|stage|defect|condition|treatment|genotype)(type|class)?{_NUMBER}"
    r"|(true)?type(name)?"
)
_GROUP = re.compile(rf"(group|{SUBJECT_WORDS}){_NUMBER}|id(of)?({SUBJECT_WORDS})|pid|pat(id|no)")
_MAYBE_GROUP = re.compile(rf"sample{_NUMBER}")
_UNIT = r"(?P<unit>[uμnm]m|micron|(micro|nano|milli)met(er|re))s?"
_PIXEL = r"(pixels?|px|pix)"
_SIZES = [
    re.compile(rf"{_PIXEL}(size|spacing|width|pitch)x?((in)?{_UNIT}((per)?{_PIXEL})?)?x?"),
    re.compile(rf"(scale|resolution|spacing|calibration|mpp)(in)?{_UNIT}((per)?{_PIXEL})?"),
    re.compile(rf"{_UNIT}(per)?{_PIXEL}x?"),
    re.compile(r"mppx?(?P<unit>)"),
]
_NO_CLASS = re.compile(
    r"(notes?|comments?|remarks?|description|date|time|operator|author|width|height|folder|dir|directory|scale|fold"
    r"|magnification|unnamed\d*|id|index|no|age|sex|gender)"
)


class Roles(NamedTuple):
    """The heading of the column that has each role, or ""."""

    label: str
    group: str
    mask: str
    size: str
    page: str
    split: str


def is_image(cell: str) -> bool:
    return cell.lower().endswith(IMAGE_SUFFIXES)


def heads_classes(cell: str) -> bool:
    return any(pattern.fullmatch(word(cell)) for pattern in (_CLASS, _MAYBE_CLASS))


def is_heading(cell: str) -> bool:
    return heads_classes(cell) or any(pattern.fullmatch(word(cell)) for pattern in (PATH, _GROUP, *_SIZES))


def size_unit(heading: str) -> str:
    """The unit that a heading such as "nm/px" gives to bare numbers."""
    unit = next((match["unit"] for pattern in _SIZES if (match := pattern.fullmatch(word(heading)))), None)
    unit = unit or next(iter(re.findall(r"(?<![a-z])[nm]m(?![a-z])", plain(heading))), "")
    return "nm" if unit.startswith("n") else "mm" if unit.startswith(("mm", "milli")) else "um"


def find_column(name: str, headings: Iterable[str]) -> str:
    """The heading that a user means, or "" for none."""
    headings = list(headings)
    for heading in sorted(headings, key=lambda heading: heading != name):
        if word(heading) == word(name):
            return heading
    if name == NONE:
        return ""
    raise ValueError(f"There is no column {name!r}. The columns are: {', '.join(headings) or 'none'}.")


def assign_roles(
    columns: Columns, choices: Choices, list_name: str, guess_class: bool
) -> tuple[Roles, list[Ambiguous]]:
    """The roles, and those that are unclear. Without `guess_class`, only a plain heading names the class."""
    asked = choices.class_column, choices.group_column, choices.mask_column, choices.pixel_size_column
    label, group, mask, size = (None if name is None else find_column(name, columns) for name in asked)
    values = {heading: [plain(cell) for cell in cells] for heading, cells in columns.items()}
    present = {heading: {cell for cell in set(cells) if not is_missing(cell)} for heading, cells in values.items()}
    free = [heading for heading in columns if heading not in (label, group, mask, size)]
    doubts: list[Ambiguous] = []

    def headed(*patterns: re.Pattern[str]) -> list[str]:
        return [heading for heading in free if any(pattern.fullmatch(word(heading)) for pattern in patterns)]

    def take(candidates: Iterable[str]) -> str:
        if heading := next(iter(candidates), ""):
            free.remove(heading)
        return heading

    def decide(candidates: list[str], role: str) -> str:
        if len(candidates) < 2:
            return take(candidates)
        answers = {heading: some(list(dict.fromkeys(filter(None, columns[heading])))) for heading in candidates}
        question = f"More than one column of {list_name} could be the {role}."
        doubts.append(Ambiguous(question, f"{role}_column", answers))
        return ""

    if mask is None:
        mask = take(heading for heading in headed(MASK) if any(map(is_image, present[heading])))
        drawn = [heading for heading in free if any(map(is_annotation_file, present[heading]))]
        mask = mask or take(name for name in drawn if name in headed(MASK, re.compile(r"rois|roiset|regions?|geojson")))
    free = [name for name in free if not any(is_image(cell) or is_annotation_file(cell) for cell in present[name])]
    if size is None:
        scales = [name for name in headed(re.compile("scale|resolution")) if any(v[-1] == "m" for v in present[name])]
        size = take([*headed(*_SIZES), *scales])
    page = take(headed(re.compile("page")))
    split = take(heading for heading in free if word(heading) not in ("class", "label") and _is_split(present[heading]))
    groups = headed(_GROUP) or [name for name in headed(_MAYBE_GROUP) if _repeats(values[name])]
    if label is None:
        others = [name for name in free if name not in groups and name not in headed(_NO_CLASS, PATH) and present[name]]
        forming = [name for name in others if _repeats(values[name])]
        likely = [name for name in headed(_MAYBE_CLASS) if present[name]]
        candidates = headed(re.compile(r"class\d*")) or headed(_CLASS)
        if not candidates and guess_class:
            # "type" says so little that any other column of classes rivals it.
            rivals = forming if likely == headed(re.compile("type")) else []
            candidates = list(dict.fromkeys([*likely, *rivals])) or others
            # Beside a column of animals or patients, a "group" is an arm of the study.
            candidates = candidates or (headed(re.compile("group")) if len(groups) > 1 else [])
        label = decide(_distinct_readings(candidates, values), "class")
    if group is None:
        groups = [heading for heading in groups if heading != label and present[heading]]
        groups = [name for name in groups if not (label and _same_division(values[name], values[label]))] or groups
        widest = [name for name in groups if all(_lies_within(values[other], values[name]) for other in groups)]
        group = decide(widest[:1] or [name for name in groups if word(name) == "group"] or groups, "group")
    return Roles(label, group, mask, size, page, split), doubts


def _is_split(values: set[str]) -> bool:
    roles = set(map(split_role, values)) if len(values) < 8 else set()
    return TRAINING in roles and len(roles) > 1 and "" not in roles


def _repeats(values: Sequence[str]) -> bool:
    return 1 < len(set(values)) < len(values)


def _lies_within(inner: Sequence[str], outer: Sequence[str]) -> bool:
    """Whether rows with one `inner` value always have one `outer` value."""
    pairs = {pair for pair in set(zip(inner, outer, strict=True)) if not is_missing(pair[0])}
    return len(pairs) == len({name for name, _ in pairs}) and not any(is_missing(name) for _, name in pairs)


def _same_division(first: Sequence[str], second: Sequence[str]) -> bool:
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


def _distinct_readings(candidates: list[str], values: Columns) -> list[str]:
    """Of columns that only name the same classes differently, the one that uses words."""
    kept: list[str] = []
    for heading in sorted(candidates, key=lambda heading: all(map(str.isdecimal, values[heading]))):
        if not any(_same_division(values[heading], values[other]) for other in kept):
            kept.append(heading)
    return kept
