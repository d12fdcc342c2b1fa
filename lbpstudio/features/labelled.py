"""Measuring one sample: as a whole, or object by object in the label image that is its mask."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lbpstudio.features.extractor import Extractor
from lbpstudio.features.objects import Objects, Rows
from lbpstudio.images.masks import read_labels
from lbpstudio.images.regions import Region
from lbpstudio.images.sample import Sample
from lbpstudio.runtime.arrays import Array, Box

_GONE = "Nothing is left to count: the object is cropped away, transparent, or lost in resampling."


class Measured(NamedTuple):
    """Areas and centroids are in the file's own pixels."""

    labels: Sequence[float | None]
    areas: Array
    y: Array
    x: Array
    rows: Rows


def has_label_image(sample: Sample) -> bool:
    return not isinstance(sample.mask, Region | None)


def measure_whole(extractor: Extractor, sample: Sample) -> Measured:
    """A whole image that cannot be measured is an error, while a mask or region gets a reason."""
    pixels = stored = sample.load(extractor.margin)
    if sample.resample_to or sample.perturbation:
        stored = replace(sample, resample_to=None, perturbation=None).load(0)
    try:
        rows = Rows(extractor.describe(pixels)[None], {})
    except ValueError as error:
        if sample.mask is None:
            raise
        rows = Rows(np.full((1, len(extractor.feature_names(sample.channels))), np.nan), {0: str(error)})
    whole = Objects.whole(stored.grey.shape, stored.mask)
    y, x = whole.centroids
    return Measured([None], whole.areas, y + stored.origin[0], x + stored.origin[1], rows)


def label_image(sample: Sample, connected: bool = False) -> Array:
    """The sample's mask, with one value for each object. Connected pieces count from 1, row by row."""
    mask = sample.mask
    labels = read_labels(Path(mask)).values if isinstance(mask, str | os.PathLike) else np.asarray(mask)
    if labels.ndim != 2 or not labels.size or labels.dtype.kind not in "buif":
        raise ValueError(f"A mask must be a 2-D array of numbers, but this one is {labels.shape} of {labels.dtype}.")
    if labels.dtype.kind == "f":
        labels = np.nan_to_num(labels, posinf=0, neginf=0)
        if (np.floor(labels) == labels).all() and np.abs(labels).max() < 2**53:
            labels = labels.astype(np.int64)
        elif len(values := np.unique(labels[labels != 0])) > 1:
            raise ValueError(f"The mask has {len(values):,} values with fractions, so they are no labels of objects.")
        else:
            labels = labels != 0
    if connected:
        from skimage.measure import label

        return np.asarray(label(labels, connectivity=2))
    return labels.astype(np.uint8) if labels.dtype.kind == "b" else labels


def measure_objects(
    extractor: Extractor, sample: Sample, connected: bool, check_size: Callable[[int], None]
) -> Measured:
    """`check_size` is told the number of objects before any is measured."""
    if sample.perturbation:
        raise ValueError("The objects of a label image cannot be measured under a perturbation.")
    labels, bare = label_image(sample, connected), replace(sample, mask=None)
    pixels = bare.load()
    stored = replace(bare, resample_to=None).load() if sample.resample_to else pixels
    top, bottom, left, right = sample.crop or (0, 0, 0, 0)
    shape = top + stored.grey.shape[0] + bottom, left + stored.grey.shape[1] + right
    if labels.shape != shape:
        raise ValueError(f"The mask's shape is {labels.shape}, but the image's is {shape}.")
    if not len(drawn := Objects.of(labels)):
        raise ValueError("The mask is empty: it must be nonzero on the pixels to count.")
    check_size(len(drawn))
    if pixels.mask is None and pixels.grey.shape == shape:
        rows = extractor.describe_objects(pixels, drawn)
    else:
        seen = _resized(labels[Box.of(stored.grey.shape).moved(top, left).slices], pixels.grey.shape)
        remaining = Objects.of(seen if pixels.mask is None else seen * pixels.mask)
        rows = _among(drawn, remaining, extractor.describe_objects(pixels, remaining))
    return Measured(drawn.labels.tolist(), drawn.areas, *drawn.centroids, rows)


def _resized(labels: Array, shape: tuple[int, ...]) -> Array:
    """Each pixel takes the label under its center."""
    rows, columns = ((2 * np.arange(new) + 1) * old // (2 * new) for old, new in zip(labels.shape, shape, strict=True))
    return np.asarray(labels[rows][:, columns])


def _among(drawn: Objects, remaining: Objects, rows: Rows) -> Rows:
    """The rows of the remaining objects, with empty ones for the others."""
    positions = np.searchsorted(drawn.labels, remaining.labels)
    values = np.empty((len(drawn), rows.values.shape[1]))
    values[positions] = rows.values
    values, reasons = Rows.of(values, ~np.isin(drawn.labels, remaining.labels), _GONE)
    return Rows(values, reasons | {int(positions[n]): reason for n, reason in rows.reasons.items()})
