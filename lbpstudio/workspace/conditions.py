"""Which columns of the open class lists give a comparison its conditions and its specimens."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lbpstudio.models.labels import class_order, plain
from lbpstudio.project.columns import is_image
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import Entry
from lbpstudio.project.project import Project
from lbpstudio.project.variables import Variable, read_variable
from lbpstudio.project.words import is_missing, word

_CONDITION = re.compile(r"(condition|treatment|treated|genotype|dose|drug|diet|arm|timepoint|exposure)\w*")
_CONTROL = re.compile(r"controls?|ctrl|untreated|vehicle|sham|placebo|wt|wildtype")


class Design(NamedTuple):
    """The choices of a project, as far as they fit its images. An empty heading stands for the classes or groups."""

    headings: list[str]  # of the columns that tell images apart
    by: str
    specimen: str
    class_column: str  # the one that only repeats the classes
    group_column: str
    has_classes: bool
    has_groups: bool
    variable: Variable | None

    @property
    def conditions(self) -> list[str]:
        return sorted(set(self.variable.levels) - {""}, key=class_order) if self.variable else []


def is_experiment(project: Project) -> bool:
    """Whether a column is headed as conditions are, or one of several classes is a control."""
    columns, classes = _columns(project.images), set(project.classes.values()) - {""}
    has_control = len(classes) > 1 and any(_CONTROL.fullmatch(word(name)) for name in classes)
    return has_control or any(_CONDITION.fullmatch(word(heading)) for heading in columns)


def design_of(project: Project) -> Design:
    images, chosen = project.labelled, project.measuring
    columns, classes = _columns([entry for entry, _ in images]), [plain(label) for _, label in images]
    groups = [plain(str(entry.sample.group or "")) for entry, _ in images]
    class_column, group_column = (
        next((heading for heading, cells in columns.items() if cells == values), "") for values in (classes, groups)
    )
    rule = project.splitter.groups
    group_column = group_column if rule == "listed" else ""
    likely = next((heading for heading in columns if _CONDITION.fullmatch(word(heading))), "")
    by = chosen.by if chosen.by in columns else class_column if any(classes) else likely
    try:
        variable = read_variable(Dataset(tuple(images)), by or None)
    except ValueError:  # no image has a condition
        variable = None
    specimen = chosen.specimen if chosen.specimen in columns else group_column
    has_groups = any(groups) if rule == "listed" else rule != "none"
    return Design(list(columns), by, specimen, class_column, group_column, any(classes), has_groups, variable)


def with_specimens(project: Project, design: Design, path: Path | None = None) -> Dataset:
    """The project's images, grouped by the column of specimens."""
    if design.specimen == design.group_column:
        return project.dataset(path)

    def regrouped(entry: Entry) -> Entry:
        cell, origin = entry.columns.get(design.specimen, ""), f'the column "{design.specimen}"'
        grouped = entry.amended(group=None if is_missing(cell) else cell)
        return replace(grouped, origin=entry.origin._replace(groups=origin))

    return replace(project.with_entries(regrouped), splitter=project.splitter._replace(groups="listed")).dataset(path)


def _columns(entries: Sequence[Entry]) -> dict[str, list[str]]:
    headings = dict.fromkeys(heading for entry in entries for heading in entry.columns)
    cells = {heading: [plain(entry.columns.get(heading, "")) for entry in entries] for heading in headings}
    return {
        heading: ["" if is_missing(cell) else cell for cell in column]
        for heading, column in cells.items()
        if len(values := set(column)) > 1 and not any(map(is_image, values))
    }
