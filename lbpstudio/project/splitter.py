"""How a set is evaluated: the split, and where the groups come from."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from lbpstudio.project.entries import Entry, LabelledImage


class Ungrouped(ValueError):
    """A path lacks the part that gives the group."""

    def __init__(self, message: str, name: str = "") -> None:
        super().__init__(message)
        self.name = name


class Splitter(NamedTuple):
    kind: Literal["folds", "leave-one-out", "test"] = "folds"  # test: the images against the references
    folds: int = 5
    seed: int = 0
    groups: Literal["listed", "none", "folder", "pattern"] = "listed"
    level: int = 1  # 1 is the folder that holds the file, 2 the one above
    pattern: str = ""  # a regular expression; its first parentheses, if any, hold the group

    @property
    def fold_count(self) -> int | Literal["leave-one-out"]:
        return self.kind if self.kind == "leave-one-out" else self.folds

    def grouped(self, labelled: Iterable[LabelledImage]) -> list[LabelledImage]:
        if self.groups == "listed":
            return list(labelled)
        source = f"the folders at level {self.level}" if self.groups == "folder" else "the file names"
        images = list(labelled)
        has_classes = any(label for _, label in images)

        def regrouped(entry: Entry, label: str) -> LabelledImage:
            try:
                group = self.group_in(Path(entry.where))
            except Ungrouped:
                if label or not has_classes:
                    raise
                group = None  # a new image beside a labelled set is never scored, so it may be named otherwise
            return LabelledImage(
                replace(entry.amended(group=group), origin=entry.origin._replace(groups=source)), label
            )

        return [regrouped(*image) for image in images]

    def group_in(self, file: Path) -> str | None:
        if self.groups == "folder":
            if not 1 <= self.level < len(file.parts) - 1:
                cause = f"{file} has no folder at level {self.level}. Level 1 is the one that holds the file."
                raise Ungrouped(cause, file.name)
            return file.parts[-1 - self.level]
        if self.groups == "none" or not self.pattern:
            return None
        try:
            match = re.search(self.pattern, file.name)
        except re.error as error:
            raise ValueError(f"The group pattern {self.pattern!r} is not a regular expression: {error}.") from None
        if match is None or not match[min(match.re.groups, 1)]:
            raise Ungrouped(f"The group pattern {self.pattern!r} finds nothing in {file.name}.", file.name)
        return match[min(match.re.groups, 1)]


FIVE_FOLDS = Splitter()
