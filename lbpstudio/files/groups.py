"""Reading a specimen's or patient's name from where an image lies or what it is called."""

import re
from pathlib import Path


def group_by_folder(file: Path, level: int) -> str:
    """Level 1 is the folder that holds the file, 2 the one above."""
    if not 1 <= level < len(file.parts) - 1:
        raise ValueError(f"{file} has no folder at level {level}. Level 1 is the folder that holds the file.")
    return file.parts[-1 - level]


def group_by_pattern(file: Path, pattern: str) -> str:
    """The part of the name that a regular expression, or its first parentheses, matches."""
    try:
        found = re.search(pattern, file.name)
    except re.error as error:
        raise ValueError(f"The group pattern {pattern!r} is not a regular expression: {error}.") from None
    if found is None or not found[min(found.re.groups, 1)]:
        raise ValueError(f"The group pattern {pattern!r} finds nothing in {file.name}.")
    return found[min(found.re.groups, 1)]
