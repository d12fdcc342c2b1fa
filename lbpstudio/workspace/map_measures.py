"""The measurements of one texture map, worded for a small table."""

from typing import NamedTuple

import numpy as np

from lbpstudio.experiments.map_outputs import measuring_region, score_map
from lbpstudio.images.regions import Region
from lbpstudio.models.areas import Within, counted_classes, measure_areas
from lbpstudio.models.objects import find_objects
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.project import Project
from lbpstudio.workspace.maps import TextureView
from lbpstudio.workspace.views import area_text

AREAS, OBJECTS, SCORE = "areas", "objects", "score"


class Line(NamedTuple):
    cells: tuple[str, ...]
    label: str = ""  # the class whose color it has


class Measures(NamedTuple):
    header: tuple[str, ...]
    lines: list[Line]
    summary: str


def measure(kind: str, view: TextureView, region: Region | None, project: Project) -> Measures:
    within = measuring_region(view.entry, region)
    if kind == SCORE:
        return _score(view, within, project)
    measures = _areas(view, within) if kind == AREAS else _objects(view, within)
    if view.whole is None:
        return measures
    return measures._replace(summary=f"Of the mapped part only. {measures.summary}")


def _counted(view: TextureView) -> list[tuple[int, str]]:
    return [(number, view.classes[number]) for number in np.flatnonzero(counted_classes(view.classes)).tolist()]


def _areas(view: TextureView, within: Within) -> Measures:
    assert view.texture_map is not None
    areas = measure_areas(view.texture_map, within, crop=view.entry.sample.crop)
    shares, pixels, size = areas.recognized_shares, areas.recognized, areas.pixel_size
    lines = [Line((name, f"{shares[n]:.1%}", area_text(int(pixels[n]), size)), name) for n, name in _counted(view)]
    apart = {"Unlike all": int(areas.unlike.sum()), "Ignored": areas.ignored, "Left out": areas.left_out}
    lines += [Line((title, "", area_text(count, size))) for title, count in apart.items() if count]
    lines.append(Line(("In all", "", area_text(areas.total, size))))
    summary = "The shares are of the classes' areas alone." if any(apart.values()) else ""
    return Measures(("Class", "Share", "Area"), lines, summary)


def _objects(view: TextureView, within: Within) -> Measures:
    assert view.texture_map is not None
    objects, lines = find_objects(view.texture_map, within, crop=view.entry.sample.crop), []
    for number, name in _counted(view):
        diameters = objects.diameter[objects.labels == number] * (objects.pixel_size or 1)
        median = f"{np.median(diameters):.3g} {'µm' if objects.pixel_size else 'px'}" if len(diameters) else "–"
        lines.append(Line((name, f"{len(diameters):,}", median), name))
    summary = "The size is the median diameter of a circle of the same area. An export lists every object."
    return Measures(("Class", "Count", "Size"), lines, summary)


def _score(view: TextureView, within: Within, project: Project) -> Measures:
    assert view.texture_map is not None
    entry, dataset = view.entry, Dataset((), project.references, label_names=project.label_names)
    scores = score_map(entry, view.texture_map, within, dataset)
    assert scores is not None

    def percent(value: float) -> str:
        return "–" if np.isnan(value) else f"{value:.1%}"

    lines = [Line((name, percent(scores.iou[n]), percent(scores.dice[n])), name) for n, name in _counted(view)]
    lines.append(Line(("Mean", percent(scores.mean_iou), percent(scores.mean_dice))))
    summary = f"{scores.accuracy:.1%} of the labelled pixels are right."
    if any(reference.image == entry.image for reference, _ in project.references):
        summary += " The map learned from this image, so others will score lower."
    return Measures(("Class", "IoU", "Dice"), lines, summary)
