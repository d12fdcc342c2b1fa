"""The table of measurements and the objects of one image, ready to paint."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lbpstudio.experiments.measure import USUAL, Measurements, measure
from lbpstudio.experiments.result import Result
from lbpstudio.experiments.scale import scale
from lbpstudio.features.extractor import Extractor, terms_of
from lbpstudio.features.glcm import GLCM
from lbpstudio.features.labelled import has_label_image, label_image
from lbpstudio.features.measures import Measures
from lbpstudio.images.volume import Volume
from lbpstudio.models.labels import class_order
from lbpstudio.models.statistics.patterns import Bin, bin_of
from lbpstudio.project.columns import is_image
from lbpstudio.project.project import Project
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.workspace.views import ImageView, image_view

MAX_FEATURES = 1000  # that are shown

_FACTS = {
    "region": "Region",
    "object": "Object",
    "class": "Class",
    "group": "Group",
    "reason": "Why it has no features",
    "area_px": "Area (px)",
    "area_um2": "Area (µm²)",
    "voxels": "Size (voxels)",
    "volume_um3": "Size (µm³)",
    "x": "x (px)",
    "y": "y (px)",
    "z": "z (slices)",
}
_GRAIN = {
    "scale": "Grain size σ (px)",
    "scale_um": "Grain size σ (µm)",
    "uncertainty": "± octaves",
    "reason": "Why σ is unreliable",
}


class Field(NamedTuple):
    """A column. Text is held as each row's position among the `words`, so that all columns sort alike."""

    title: str
    name: str  # in an export
    values: Array  # NaN where a row has none
    words: Sequence[str] = ()
    source: Bin | None = None


class TableView(NamedTuple):
    measurements: Measurements
    grain: Result | None
    fields: list[Field]


class ObjectsView(NamedTuple):
    table: TableView
    number: int  # of the image
    image: ImageView
    rows: Array  # those of the table that belong to the image
    places: Array | None  # each pixel's position among `rows`, from 1; 0 outside the objects
    borders: Array | None


def measured_by(project: Project) -> Extractor:
    return project.measuring.measured or USUAL


def has_masks(project: Project) -> bool:
    return any(entry.paired_mask or has_label_image(entry.sample) for entry in project.images)


def objects_of(project: Project) -> str:
    return project.measuring.objects if has_masks(project) else "labels"


def feature_titles(extractor: Extractor) -> dict[str, str]:
    """Of the features that are no bins."""
    return {
        name: f"{title} (GLCM)" if isinstance(term, GLCM) else f"Intensity: {title.lower()}"
        for term in terms_of(extractor)
        if isinstance(term, Measures)
        for name, title in term.titles.items()
    }


def bin_title(source: Bin | None, name: str) -> str:
    """A bin of a joint histogram, a grid or a second channel keeps its name, which says all of that."""
    if source is None or not source.kind or source.plane or len(source.labels) > 1 or source.section.shape[0] > 1:
        return name
    return f"Pattern {source.labels[0]}, {source.kind}, radius\N{NO-BREAK SPACE}{source.section.stage.radius:g}"


def table_view(project: Project, path: Path | None) -> TableView:
    dataset, extractor = project.dataset(path), measured_by(project)
    result = measure(dataset, extractor, objects_of(project))
    numbers, cells = (
        result.image_numbers,
        dict(zip(result.table.header, zip(*result.table.rows, strict=True), strict=True)),
    )
    names = _field("Image", "file", [entry.name for entry, _ in result.images])
    fields = [names._replace(values=names.values[numbers])]
    fields += [_field(title, name, cells[name]) for name, title in _FACTS.items() if name in cells]
    if not has_label_image(result.images[0].entry.sample) and not any(cells["region"]):
        fields = [field for field in fields if field.name not in ("x", "y", "z")]
    listed = [name for name in result.table.header[result.table.header.index("reason") + 1 :] if name not in _FACTS]
    # The classes and the groups go by the headings that the user gave them.
    renamed = {fact: name for name in listed for fact in ("class", "group") if cells[name] == cells[fact]}
    fields = [field._replace(title=renamed.get(field.name, field.title)) for field in fields]
    others = [name for name in listed if name not in renamed.values() and not any(map(is_image, set(cells[name])))]
    fields += [_field(name, name, _as_numbers(cells[name])) for name in others]
    grain = scale(dataset, project.settings.scale_method) if project.measuring.grain_size else None
    fields += [field._replace(values=field.values[numbers]) for field in _grain_fields(grain, result)]
    fields = [field for field in fields if not np.isnan(field.values).all()]
    assert result.settings is not None
    titles, first = feature_titles(extractor), result.images[0].entry.sample
    channels = first.planes if isinstance(first, Volume) else first.channels
    for position, name in enumerate(result.feature_names[:MAX_FEATURES]):
        source = bin_of(result.settings.descriptor, position, channels)
        fields.append(
            Field(titles.get(name) or bin_title(source, name), name, result.features[:, position], (), source)
        )
    return TableView(result, grain, fields)


def _grain_fields(grain: Result | None, result: Measurements) -> list[Field]:
    """With a value for each image."""
    if grain is None:
        return []
    rows = (dict(zip(grain.table.header, row, strict=True)) for row in grain.table.rows)
    by_image = {(row["file"], row["page"], row["region"]): row for row in rows}
    ordered = [by_image.get((entry.where, entry.sample.page, entry.title), {}) for entry, _ in result.images]
    return [_field(title, name, [row.get(name) for row in ordered]) for name, title in _GRAIN.items()]


def _as_numbers(cells: Sequence[str]) -> Sequence[object]:
    try:
        return [float(cell) if cell else None for cell in cells]
    except ValueError:
        return cells


def _field(title: str, name: str, cells: Sequence[object]) -> Field:
    distinct = set(cells) - {None, ""}
    if not any(isinstance(cell, str) for cell in distinct):
        return Field(title, name, np.array([None if cell == "" else cell for cell in cells], float))
    words = sorted(map(str, distinct), key=class_order)
    positions = {cell: position for position, cell in enumerate(words)}
    return Field(title, name, np.array([positions.get(str(cell), np.nan) for cell in cells], float), words)


def objects_view(table: TableView, number: int) -> ObjectsView:
    from skimage.segmentation import find_boundaries

    result = table.measurements
    entry, rows = result.images[number].entry, np.flatnonzero(result.image_numbers == number)
    sample, objects = entry.sample, result.details["objects"]
    if sample.dimensions == 3:
        return ObjectsView(table, number, image_view(entry, stretch=False), rows, None, None)
    image = image_view(entry if sample.mask is None else entry.amended(mask=None), stretch=False)
    if sample.mask is None:
        return ObjectsView(table, number, image, rows, None, None)
    if objects != "mask" and has_label_image(sample):
        top, _, left, _ = sample.crop or (0, 0, 0, 0)
        labels = label_image(sample, objects == "connected")[Box.of(image.shades.shape[:2]).moved(top, left).slices]
        known = [result.rows[row].object for row in rows]
        places = np.where(labels != 0, np.searchsorted(np.array(known), labels) + 1, 0).astype(np.int32)
    else:
        places = np.asarray(replace(sample, skip_background=False).load().mask, np.int32)
    return ObjectsView(table, number, image, rows, places, find_boundaries(places, mode="inner"))
