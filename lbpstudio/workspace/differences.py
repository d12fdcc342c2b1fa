"""A comparison or a regression of the open images, and the images that show it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from lbpstudio.experiments.compare import Comparison, analyze, middle_of
from lbpstudio.experiments.regress import Regression
from lbpstudio.experiments.specimens import Described
from lbpstudio.models.statistics.patterns import Pattern
from lbpstudio.project.notes import describe
from lbpstudio.project.project import Project
from lbpstudio.runtime.arrays import Array
from lbpstudio.workspace.conditions import Design, with_specimens
from lbpstudio.workspace.measurements import bin_title, feature_titles, objects_of
from lbpstudio.workspace.views import image_view

MAX_PICTURES = 12
_LIT_SIDE = 128  # in a larger view, single pixels could not be seen

Outcome = Comparison | Regression


class Specimen(NamedTuple):
    """One dot of the plot."""

    name: str
    level: str
    images: list[int]  # positions among the described ones


class Picture(NamedTuple):
    caption: str
    name: str
    shades: Array
    lit: Array | None


def is_regression(project: Project, design: Design) -> bool:
    variable, kind = design.variable, project.measuring.kind
    if variable is None or kind == "auto":
        return variable is not None and variable.is_measurement
    return kind == "numbers" and bool(variable.numbers)


def outcome_of(project: Project, design: Design, path: Path | None) -> Outcome:
    chosen, regresses = project.measuring, is_regression(project, design)
    only = [name for name in design.conditions if name not in chosen.left_out]
    return analyze(
        with_specimens(project, design, path),
        design.by or None,
        chosen.compared,
        kind="numbers" if regresses else "categories",
        only=() if regresses or only == design.conditions else only,
        paired=chosen.paired,
        imaged_alike=chosen.imaged_alike,
        objects=objects_of(project),
    )


def title_of(pattern: Pattern, titles: dict[str, str]) -> str:
    return titles.get(pattern.name) or bin_title(pattern.bin, pattern.name)


def findings_of(outcome: Outcome) -> str:
    """What follows the answer, with the clearest feature named as in the list."""
    text = " ".join(outcome.sentences[1:])
    if isinstance(outcome, Comparison) and outcome.patterns:
        clearest, titles = outcome.patterns[0], feature_titles(outcome.described.extractor)
        return text.replace(f"is {clearest.title}:", f"is “{title_of(clearest, titles)}”:")
    return text


def remarks_of(outcome: Outcome) -> list[str]:
    """The notes of the work itself, without those on how the images were read."""
    dataset = outcome.dataset
    usual = describe(dataset.images, dataset.references)
    return [note for note in dataset.notes if note not in usual]


def specimens_in(outcome: Outcome) -> list[Specimen]:
    if isinstance(outcome, Comparison):
        return [Specimen(dot.specimen, dot.condition, sorted(dot.rows)) for dot in outcome.test.dots]
    points, levels = outcome.prediction, outcome.described.levels
    return [
        Specimen(name, levels[rows[0]], sorted(rows)) for name, rows in zip(points.specimens, points.rows, strict=True)
    ]


def specimen_pictures(described: Described, specimen: Specimen) -> list[Picture]:
    entries = [described.images[position].entry for position in specimen.images[:MAX_PICTURES]]
    return [Picture(Path(e.caption).name, e.caption, image_view(e, stretch=False).shades, None) for e in entries]


def typical_pictures(outcome: Outcome, pattern: Pattern | None) -> list[Picture]:
    """Of each condition, or of the lowest and the highest number. With a pattern, their middle with it lit."""
    if isinstance(outcome, Comparison):
        examples = outcome.examples
    else:
        ends = np.argsort(outcome.prediction.observed)[[0, -1]]
        specimens = specimens_in(outcome)
        examples = {f"{outcome.name} {specimens[end].level}": specimens[end].images[0] for end in ends}
    captions = {name: name for name in examples}
    if pattern is not None:
        style = ".2%" if pattern.bin else ".4g"
        captions = {name: f"{name}: {mean:{style}}" for name, mean in zip(examples, pattern.means, strict=True)}
    first = (pattern.first, pattern.second) if pattern and len(examples) > MAX_PICTURES else ()
    pictures = []
    for name in sorted(examples, key=lambda name: name not in first)[:MAX_PICTURES]:
        entry = outcome.described.images[examples[name]].entry
        image, lit = image_view(entry, stretch=False), None
        shades = image.shades
        if pattern is not None and pattern.bin and isinstance(outcome, Comparison) and entry.sample.dimensions == 2:
            view = middle_of(image.pixels, _LIT_SIDE).slices
            shades, lit = shades[view], outcome.locate(pattern, entry.sample)[view]
        pictures.append(Picture(captions[name], entry.caption, shades, lit))
    return pictures
