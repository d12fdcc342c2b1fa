"""A table with a row for each image, region or labelled object."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lbpstudio.experiments.features import fit_for_table
from lbpstudio.experiments.result import IMAGE_COLUMNS, Result, image_cells, require_any
from lbpstudio.features.extractor import Extractor, check_table_size, told_apart
from lbpstudio.features.glcm import GLCM
from lbpstudio.features.labelled import Measured, has_label_image, measure_objects, measure_whole
from lbpstudio.images.attempts import attempt_each, problems_in
from lbpstudio.images.sample import Sample
from lbpstudio.models.screening import preparation_notes
from lbpstudio.models.settings import Settings
from lbpstudio.patterns.descriptor import Descriptor
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import LabelledImage
from lbpstudio.project.notes import describe
from lbpstudio.reports.exports import Table, write_csv, write_features
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.checks import one_of

__all__ = ["measure"]

OBJECTS = {
    "labels": "Each value of a mask is an object, so a mask with one value is one object",
    "connected": "Each connected piece of a mask is an object",
    "mask": "All that is painted in a mask is one object",
    "image": "Each image is measured whole, without its mask",
}
USUAL = Descriptor() + GLCM()

_HEADER = ("file", *IMAGE_COLUMNS, "object", "area_px", "area_um2", "x", "y", "reason")
_VOLUME_HEADER = ("file", *IMAGE_COLUMNS, "object", "voxels", "volume_um3", "x", "y", "reason", "z")
_NPZ_NAMES = ("files", "classes", "features", "columns", "about", "allow_pickle")  # which a list's column must avoid


class Row(NamedTuple):
    """What one row of features describes."""

    image: LabelledImage  # with its class, and in its entry the file, the group and the list's columns
    object: float | None  # its label; None for a whole image, mask or region
    area_px: int
    area_um2: float | None
    x: float  # the centroid's column and row in the file
    y: float
    reason: str  # why it has no features, or nothing


@dataclass(frozen=True, eq=False)
class Measurements(Result):
    """`table` and `rows` say what each row of `features` is. A row that could not be measured is NaN."""

    features: Array
    feature_names: list[str]
    images: list[LabelledImage]  # those that have rows
    image_numbers: Array  # each row's position in `images`

    suffixes = (".csv", ".npz")

    @cached_property
    def rows(self) -> list[Row]:
        facts = slice(_HEADER.index("object"), len(_HEADER))
        numbers = self.image_numbers.tolist()
        return [Row(self.images[n], *cells[facts]) for n, cells in zip(numbers, self.table.rows, strict=True)]

    @property
    def measured(self) -> Array:
        """True for the rows that have features."""
        return np.asarray(~np.isnan(self.features[:, 0]))

    def _write(self, path: Path) -> None:
        if path.suffix.lower() == ".npz":
            write_features(path, self.table, self.feature_names, self.features, self.metadata)
            return
        empty = [""] * len(self.feature_names)
        rows = (
            [*cells, values] if is_measured else [*cells, *empty]
            for cells, values, is_measured in zip(self.table.rows, self.features, self.measured, strict=True)
        )
        write_csv(path, Table("", [*self.table.header, *self.feature_names], rows), self.metadata)


def measure(dataset: Dataset, extractor: Extractor = USUAL, objects: str = "labels") -> Measurements:
    """Measure every image, region or labelled object. All the objects of an image cost about one pass over it.

    A mask comes from the `Sample`, from a list's mask column, or from a file beside the image. An object's row equals
    the features of its image with that object alone as the mask. One that is too small, or too near the edge, gets a
    row without features and a reason. An image that cannot be used is named, and the rest go on.

    Parameters
    ----------
    dataset : Dataset
        The images. An extractor that learns does so from the references or, if there are none, from all the images.
    extractor : Extractor, optional
        What to measure. The default is `Descriptor() + GLCM()`.
    objects : {"labels", "connected", "mask", "image"}, default "labels"
        What gets a row: each value of a mask, each connected piece of one value (diagonal neighbors touch), all that
        is painted, or the image without its mask. A region, or an image in a set without masks, is always one row.

    Returns
    -------
    Result
        `features` has a row for each of `rows` and a column for each of `feature_names`. `measured` is False where
        a row is NaN. Each of `rows` has `image`, `object`, `area_px`, `area_um2`, `x`, `y` and `reason`, and `table`
        has the same with the class, the group and the list's other columns. It saves as CSV or NPZ.

    Examples
    --------
    >>> from lbpstudio.experiments.measure import measure
    >>> labels = np.arange(1, 10).reshape(3, 3).repeat(50, axis=0).repeat(50, axis=1)
    >>> result = measure(Dataset.of([Sample("tissue/tumor/tumor-1.png", mask=labels)]), GLCM())
    >>> result.features.shape, result.rows[1][1:]
    ((9, 25), (2, 2500, None, 74.5, 24.5, ''))
    """
    dataset = with_masks(dataset, objects)
    require_any(dataset.images, dataset)
    teaching = replace(dataset, references=dataset.references or _all_as_references(dataset.images))
    extractor, spec, teaching = fit_for_table(teaching, Settings(extractor).descriptor)
    sizes: list[int] = []

    def check_size(rows: int) -> None:
        sizes.append(rows * len(spec.channels))
        check_table_size(extractor, sum(sizes))

    def measure_one(sample: Sample) -> tuple[Sample, Measured]:
        sample = spec.convert(sample)
        if objects != "mask" and has_label_image(sample):
            return sample, measure_objects(extractor, sample, objects == "connected", check_size)
        return sample, measure_whole(extractor, sample)

    results = attempt_each(measure_one, [entry.sample for entry, _ in dataset.images])
    check_size(0)  # a table that is too large is no fault of the images that came last
    done = [(image, *one) for image, one in zip(dataset.images, results, strict=True) if isinstance(one, tuple)]
    notes = preparation_notes([(sample, sample.left_out) for _, sample, _ in done])
    dataset = dataset.adding(notes, [*teaching.problems, *problems_in(results)])
    require_any(done, dataset)
    images, parts, names = [one[0] for one in done], [one[2] for one in done], extractor.feature_names(spec.channels)
    table = _table(images, parts, names)
    lengths = [len(part.areas) for part in parts]
    summary = f"Rows: {sum(lengths):,}. Features: {len(names):,}."
    for reason, count in Counter(reason for part in parts for reason in part.rows.reasons.values()).most_common(3):
        summary += f"\nWithout features: {count:,}. {reason}"
    return Measurements(
        dataset,
        Settings(extractor),
        table,
        summary,
        {"objects": objects, "pixel_size": spec.pixel_size},
        np.concatenate([part.rows.values for part in parts]),
        names,
        images,
        np.repeat(np.arange(len(images)), lengths),
    )


def with_masks(dataset: Dataset, objects: str) -> Dataset:
    """A mask says where the specimen is, so no background is sought under it.

    Among images with masks, one without is set aside: its row would pass for an object's.
    """
    one_of("kind of objects", objects, OBJECTS)

    def prepared(image: LabelledImage) -> LabelledImage:
        entry = image.entry.with_paired_mask()
        if objects == "image":
            entry = image.entry.amended(mask=None) if has_label_image(image.entry.sample) else image.entry
        elif has_label_image(entry.sample) and entry.sample.skip_background is not False:
            entry = entry.amended(skip_background=False)
        return image._replace(entry=entry)

    images, references = (tuple(map(prepared, listed)) for listed in (dataset.images, dataset.references))
    if dataset.notes:  # they say which masks apply
        before, after = describe(dataset.images, dataset.references), describe(images, references)
        dataset = replace(dataset, notes=(*after, *(note for note in dataset.notes if note not in before)))
    if not any(has_label_image(entry.sample) for entry, _ in images):
        if images and objects in ("connected", "mask"):
            raise ValueError("There are no masks. Put them beside the images, or name them in a list's mask column.")
        return replace(dataset, images=images, references=references)
    bare = [f"{entry.where} has no mask, although others have." for entry, _ in images if entry.sample.mask is None]
    images = tuple(image for image in images if image.entry.sample.mask is not None)
    sources = (*dataset.sources, *(dataset.files if bare else ()))  # so that no output replaces what was set aside
    return replace(dataset, images=images, references=references, sources=sources).adding(problems=bare)


def _all_as_references(images: Sequence[LabelledImage]) -> tuple[LabelledImage, ...]:
    """With one class, so that what is learned does not depend on the conditions that will be compared."""
    return tuple(image._replace(label="all") for image in images)


def _table(images: list[LabelledImage], parts: list[Measured], feature_names: list[str]) -> Table:
    headings = dict.fromkeys(heading for entry, _ in images for heading in entry.columns)
    others = [heading for heading in headings if not all(_repeats(image, heading) for image in images)]
    header = _HEADER if parts[0].z is None else _VOLUME_HEADER
    taken = told_apart([*header, *_NPZ_NAMES, *feature_names])
    rows: list[Sequence[object]] = []
    for image, part in zip(images, parts, strict=True):
        size, reasons = image.entry.sample.known_pixel_size, [""] * len(part.areas)
        for position, reason in part.rows.reasons.items():
            reasons[position] = reason
        areas = part.areas.tolist(), (part.areas * size**2).tolist() if size else repeat(None)
        places = [] if part.z is None else [part.z.tolist()]
        if places:
            areas = areas[0], (part.areas * part.voxel_size).tolist() if part.voxel_size else repeat(None)
        first = map(repeat, (image.entry.where, *image_cells(image)))
        last = (repeat(image.entry.columns.get(heading, "")) for heading in others)
        rows += zip(
            *first, part.labels, *areas, part.x.tolist(), part.y.tolist(), reasons, *places, *last, strict=False
        )
    return Table("Measurements", (*header, *told_apart([*taken, *others])[len(taken) :]), rows)


def _repeats(image: LabelledImage, heading: str) -> bool:
    """Whether a list's cell only says what the table's column of that name does."""
    (entry, label), cell, name = image, image.entry.columns.get(heading, "").casefold(), heading.casefold()
    if name == "file":
        return Path(cell.replace("\\", "/")).stem == Path(entry.where.casefold()).stem or not cell
    shown = {"class": label, "group": entry.sample.group, "page": entry.sample.page}
    return name in shown and cell in ("", str(shown[name]).casefold())
