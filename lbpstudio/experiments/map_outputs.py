"""What is measured and written of one texture map, for a folder and for the window alike."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lbpstudio.experiments.result import Result, check_output
from lbpstudio.images.annotations import write_map_geojson
from lbpstudio.images.regions import Region
from lbpstudio.images.sample import slide_image
from lbpstudio.images.slide_levels import shrunk
from lbpstudio.models.agreement import Agreement, agreement
from lbpstudio.models.areas import Within, is_ignored, labels_within, measure_areas, on_map, origin_of
from lbpstudio.models.objects import find_objects
from lbpstudio.models.settings import Settings
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.project.label_regions import label_image_of
from lbpstudio.project.words import counted, some
from lbpstudio.reports import map_tables
from lbpstudio.reports.colors import color_each
from lbpstudio.reports.exports import Metadata, Table, make_metadata, write_csv, write_labels
from lbpstudio.reports.map_tables import Rows
from lbpstudio.reports.overlay import write_overlay
from lbpstudio.runtime.arrays import Box

if TYPE_CHECKING:
    from lbpstudio.models.maps.likeness import Likeness
    from lbpstudio.models.maps.texture_map import TextureMap

__all__ = ["Maps", "save_map"]

LABELS, OVERLAY, GEOJSON = ".labels.tif", ".overlay.png", ".map.geojson"
TABLES = ("areas", "objects", "agreement")
Colors = Mapping[str, str] | Sequence[str] | None

IGNORED_COLOR = "#555555"


@dataclass(frozen=True, eq=False)
class Maps(Result):
    """A `Result` whose table has the areas, with a row for each image and class.

    Parameters
    ----------
    dataset, settings, table, summary, details : object
        As in `Result`.
    objects : Table
        A row for each connected object.
    scores : Table
        The agreement with the label images. It has no rows if there are none.
    agreement : Agreement or None
        Pooled over the images that were not trained on or, if all were, over those.

    Examples
    --------
    >>> from lbpstudio.experiments.segment import segment
    >>> maps = segment(read_dataset("mosaic.png", references="photographs"), TextureClassifier.preset().settings)
    >>> maps.objects.header[3:6], maps.agreement
    (('class', 'object', 'pixels'), None)
    """

    objects: Table
    scores: Table
    agreement: Agreement | None

    def _write_tables(self, path_of: Callable[[str], Path]) -> None:
        for name, table in zip(TABLES, (self.table, self.objects, self.scores), strict=True):
            if table.rows or table is not self.scores:
                write_csv(path_of(name), table, self.metadata)


class Measured(NamedTuple):
    entry: Entry
    areas: Rows
    objects: Rows
    agreement: Agreement | None
    unscored: str  # why there is no agreement, although there is a label image


def measuring_region(entry: Entry, region: Region | None = None) -> Within:
    """The part of the image that is in both the region and the image's own mask."""
    if entry.sample.mask is None:
        return region
    if image := slide_image(entry.sample):
        if region is None and isinstance(mask := image.unscaled_mask, Region):
            return mask
        inside = image.inside(image.box)
        return inside if region is None else inside & shrunk(region, image.level.downsample).paint(image.box)
    pixels = replace(entry.sample, skip_background=False).load()
    if region is None or pixels.mask is None:
        return region or pixels.mask
    return pixels.mask & region.paint(Box.of(pixels.grey.shape).moved(*pixels.origin))


def score_map(entry: Entry, texture_map: "TextureMap", region: Within, dataset: Dataset) -> Agreement | None:
    """Against the label image that lies beside the image, if there is one."""
    if (truth := label_image_of(entry)) is None:
        return None
    names, foreground = dict(dataset.label_names), entry.origin.label
    return agreement(texture_map, truth, region, names=names, foreground=foreground, crop=entry.sample.crop)


def measure(entry: Entry, texture_map: "TextureMap", region: Within, dataset: Dataset) -> Measured:
    crop, scores, unscored = entry.sample.crop, None, ""
    areas = measure_areas(texture_map, region, crop=crop)
    if not areas.total:
        raise ValueError(f"{entry.where}: The measuring region is empty or lies outside the image.")
    objects = find_objects(texture_map, region, crop=crop)
    try:
        scores = score_map(entry, texture_map, region, dataset)
    except (ValueError, OSError) as error:
        unscored = str(error)
    return Measured(
        entry, map_tables.area_rows(entry, areas, objects), map_tables.object_rows(entry, objects), scores, unscored
    )


def colors_of(classes: Sequence[str], colors: Colors) -> list[str]:
    from PIL import ImageColor

    given = colors if isinstance(colors, Mapping) else dict(zip(classes, colors or (), strict=False))
    chosen = color_each(classes) | dict.fromkeys(filter(is_ignored, classes), IGNORED_COLOR) | dict(given)
    return ["#" + bytes(ImageColor.getrgb(chosen[name])[:3]).hex() for name in classes]


def write_pictures(
    paths: Sequence[Path],
    entry: Entry,
    texture_map: "TextureMap",
    colors: Sequence[str],
    region: Within,
    metadata: Metadata,
) -> None:
    """The label image, the overlay and, with a third path, annotations. All are blank outside the measuring region."""
    region, crop = on_map(texture_map, region, entry.sample.crop)
    labels = labels_within(texture_map.labels, region, crop)
    shown = replace(texture_map, labels=labels)
    write_overlay(paths[1], entry.sample, shown, colors)
    for path in paths[2:]:
        (top, left), named = origin_of(crop), dict(zip(shown.classes, colors, strict=True))
        scale, page = shown.downsample, entry.sample.page
        write_map_geojson(
            path, shown.labels, shown.classes, named, scale=scale, offset=(left * scale, top * scale), page=page
        )
    # A slide's labels are large, so a copy that was made for the region is counted from 1 in place.
    numbered = np.add(labels, 1, out=None if region is None else labels).view(f"u{labels.itemsize}")
    write_labels(paths[0], numbered, {**metadata, **map_details(shown.classes)}, shown.pixel_size)


def map_details(classes: Sequence[str]) -> dict[str, object]:
    return {"classes": ["(left out)", *classes]}


def gather(measured: Sequence[Measured], dataset: Dataset, settings: Settings | None, details: Metadata) -> Maps:
    """Images that were trained on are pooled apart from the others, as their scores flatter."""
    trained = {entry.sample.origin for entry, _ in dataset.references}
    scored = [
        (one.entry, one.entry.sample.origin in trained if trained else None, one.agreement)
        for one in measured
        if one.agreement
    ]
    rows, sentences, pooled = Rows(), [], []
    for entry, trained_on, scores in scored:
        rows += map_tables.agreement_rows(entry.where, entry.sample.page, trained_on, scores)
    for kind, remark in (
        (False, ""),
        (None, " If the model learned from them, new images will score lower."),
        (True, " These were also trained on, so new images will score lower."),
    ):
        if group := [scores for _, trained_on, scores in scored if trained_on is kind]:
            pooled.append(total := reduce(add, group))
            rows += map_tables.agreement_rows("(all images)", None, kind, total)
            sentences.append(
                f"Against {counted(len(group), 'label image')}: mean IoU {total.mean_iou:.1%}, mean Dice "
                f"{total.mean_dice:.1%}, {total.accuracy:.1%} of pixels right.{remark}"
            )
    unscored: dict[str, list[str]] = {}
    for one in measured:
        if one.unscored:
            unscored.setdefault(one.unscored, []).append(one.entry.name)
    return Maps(
        dataset.adding(f"Not scored: {some(names)}. {cause}" for cause, names in unscored.items()),
        settings,
        Table("Areas", map_tables.AREAS, [row for one in measured for row in one.areas]),
        " ".join([f"Mapped {counted(len(measured), 'image')}.", *sentences]),
        dict(details),
        Table("Objects", map_tables.OBJECTS, [row for one in measured for row in one.objects]),
        Table("Agreement", map_tables.AGREEMENT, rows),
        pooled[0] if pooled else None,
    )


def save_map(
    path: str | os.PathLike[str],
    entry: Entry,
    texture_map: "TextureMap",
    colors: Colors = None,
    region: Region | None = None,
    *,
    geojson: bool = False,
    dataset: Dataset | None = None,
    settings: Settings | None = None,
    **details: object,
) -> Maps:
    """Write the files that `segment` writes, for one map that is already made.

    Parameters
    ----------
    path : path
        The label image, such as map.tif. Beside it go map.tif.overlay.png, map.tif.areas.csv, map.tif.objects.csv and,
        if the image has a label image, map.tif.agreement.csv.
    entry : Entry
        The image that was mapped.
    texture_map : TextureMap
        Its map.
    colors : dict or sequence of str, optional
        The classes' colors, by name or in order.
    region : Region, optional
        Where to measure.
    geojson : bool, default False
        Write map.tif.map.geojson for QuPath too.
    dataset : Dataset, optional
        The references and the other inputs, none of which is ever replaced.
    settings : Settings, optional
        For the record.
    **details
        Further facts for the record, such as `window`.

    Returns
    -------
    Maps
        The tables that were written.

    Examples
    --------
    >>> from lbpstudio.experiments.map_outputs import save_map
    >>> names = ["brick", "grass", "gravel"]
    >>> model = TextureClassifier.preset("fast").fit([f"photographs/{name}.png" for name in names], names)
    >>> save_map("map.tif", read_dataset("mosaic.png").images[0].entry, model.texture_map("mosaic.png")).summary
    'Mapped 1 image.'
    """
    path, dataset, classes = Path(path), dataset or Dataset(()), texture_map.classes
    dataset = replace(dataset, images=(LabelledImage(entry, ""),), sources=tuple(dataset.files))
    pictures = [path.with_name(path.name + ending) for ending in ((OVERLAY, GEOJSON) if geojson else (OVERLAY,))]
    tables = {name: path.with_name(f"{path.name}.{name}.csv") for name in TABLES}
    check_output(path, (".tif", ".tiff", ".npy"), dataset)
    for file in (*pictures, *tables.values()):
        check_output(file, (), dataset)
    within, details = measuring_region(entry, region), details | map_details(classes)
    maps = gather([measure(entry, texture_map, within, dataset)], dataset, settings, details)
    metadata = make_metadata(settings, dataset, **details)
    write_pictures((path, *pictures), entry, texture_map, colors_of(classes, colors), within, metadata)
    maps._write_tables(tables.__getitem__)
    return maps


def save_likeness(path: Path, entry: Entry, likeness: "Likeness", dataset: Dataset) -> None:
    """As a float image of the image's own size, from 0 to 1."""
    check_output(path, (".tif", ".tiff", ".npy"), dataset)
    rows, columns = (
        np.minimum(np.arange(length) / likeness.step + 0.5, count - 1).astype(np.intp)
        for length, count in zip(entry.sample.load().grey.shape, likeness.values.shape, strict=True)
    )
    metadata = make_metadata(None, Dataset((LabelledImage(entry, ""),)), values="likeness to a region, from 0 to 1")
    write_labels(
        path, likeness.values.take(rows, axis=0).take(columns, axis=1), metadata, entry.sample.known_pixel_size
    )
