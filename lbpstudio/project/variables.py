"""A column of a class list as the variable of a study: conditions, or numbers."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from lbpstudio.models.labels import one_spelling, plain
from lbpstudio.project.columns import find_column
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.words import is_missing, some

FEW_LEVELS = 6

_QUANTITY = re.compile(r"([-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?) ?((?:[^\W\d]|[%°])\D*)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


class Variable(NamedTuple):
    name: str
    levels: list[str]  # for each image, in one spelling; "" where it has none
    numbers: dict[str, float]  # of the levels that are numbers
    doubt: str  # why the levels are not all numbers, or ""
    notes: tuple[str, ...]

    @property
    def is_measurement(self) -> bool:
        """Whether it has too many different numbers to be a set of conditions."""
        return len(self.numbers) > FEW_LEVELS and 2 * len(self.numbers) > len(set(self.levels) - {""})


def read_variable(dataset: Dataset, by: str | None = None) -> Variable:
    """The column that is headed `by`, or else the images' classes."""
    name, cells = "class", [label for _, label in dataset.images]
    if by is not None:
        if not (headings := dict.fromkeys(heading for entry, _ in dataset.images for heading in entry.columns)):
            raise ValueError(f"No class list was read that has {by!r}. Name no column to compare the images' classes.")
        name = find_column(by, headings)
        cells = [entry.columns.get(name, "") for entry, _ in dataset.images]
    missing = _missing(cells) if by is not None else {""}
    levels = one_spelling(["" if cell in missing else cell for cell in cells])
    if not any(levels):
        raise ValueError(
            f'The column "{name}" is empty.'
            if by is not None
            else "No image has a condition. Use a folder for each condition, or a class list and one of its columns."
        )
    notes = []
    if blanks := [cell for cell in cells if cell in missing]:
        written = some([f'"{cell}"' if cell else "blank" for cell in dict.fromkeys(blanks)])
        notes.append(f'Left out for having no value of "{name}" ({written}): {len(blanks):,} of the images.')
    numbers, doubt = _numbers([level for level, _ in Counter(levels).most_common() if level])
    if not doubt:  # 0,5 and 0.50 are one level
        spellings = {number: level for level, number in reversed(numbers.items())}
        levels = [level and spellings[numbers[level]] for level in levels]
        numbers = {level: number for number, level in spellings.items()}
    return Variable(name, levels, numbers, doubt, tuple(notes))


def _missing(cells: Sequence[str]) -> set[str]:
    """A minus beside a plus is a condition, and so is "null" among genotypes."""
    written = set(cells)
    missing = set(filter(is_missing, written))
    meant = {"-"} if any(set(cell) == {"+"} for cell in written) else set()
    if not any(_QUANTITY.fullmatch(plain(cell)) for cell in written):
        meant |= {"null", "Null"}
    return missing - meant


def _numbers(levels: list[str]) -> tuple[dict[str, float], str]:
    matches = {level: match for level in levels if (match := _QUANTITY.fullmatch(plain(level).replace("−", "-")))}
    numbers = {level: float(match[1].replace(",", ".")) for level, match in matches.items()}
    numbers = {level: number for level, number in numbers.items() if math.isfinite(number)}
    if words := [f'"{level}"' for level in levels if level not in numbers]:
        return numbers, f"these are not numbers: {some(words)}"
    units = {match[2] or "" for level, match in matches.items() if numbers[level] or match[2]}
    if len(units) > 1:
        return numbers, f"its numbers have different units: {some(sorted(unit or 'none' for unit in units))}"
    commas = [match[1] for match in matches.values() if "," in match[1]]
    if commas and all(map(_THOUSANDS.fullmatch, commas)):
        return numbers, f'the comma in "{commas[0]}" may mark decimals or thousands'
    return numbers, ""
