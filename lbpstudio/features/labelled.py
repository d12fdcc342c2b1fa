"""Measuring one sample: as a whole, or object by object in the label image that is its mask."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lbpstudio.features.extractor import Extractor
from lbpstudio.features.objects import Objects, Rows
from lbpstudio.images.masks import read_labels
from lbpstudio.images.narrowing import check_mask_shape
from lbpstudio.images.regions import Region
from lbpstudio.images.sample import Sample, slide_image
from lbpstudio.images.volume import Volume, resized_labels
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.runtime.tasks import parallel_map

_GONE = "Nothing is left to count: the object is cropped away, transparent, or lost in resampling."


class Measured(NamedTuple):
    """Areas and centroids are in the file's own pixels."""

    labels: Sequence[float | None]
    areas: Array
    y: Array
    x: Array
    rows: Rows
    z: Array | None = None  # only in a volume, whose areas count voxels
    voxel_size: float | None = None  # in µm³


def has_label_image(sample: Sample) -> bool:
    return not isinstance(sample.mask, Region | None)


def measure_whole(extractor: Extractor, sample: Sample) -> Measured:
    """A whole image that cannot be measured is an error, while a mask or region gets a reason."""
    if isinstance(sample, Volume):
        values, labels = sample.read()
        inside = np.ones(values.shape, bool) if labels is None else labels != 0
        return _measure_volume(extractor, sample, values, _drawn(inside))._replace(labels=[None])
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
    return _as_objects(labels, connected)


def _as_objects(labels: Array, connected: bool) -> Array:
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

        return np.asarray(label(labels, connectivity=labels.ndim))
    return labels.astype(np.uint8) if labels.dtype.kind == "b" else labels


def measure_objects(
    extractor: Extractor, sample: Sample, connected: bool, check_size: Callable[[int], None]
) -> Measured:
    """`check_size` is told the number of objects before any is measured."""
    if sample.perturbation:
        raise ValueError("The objects of a label image cannot be measured under a perturbation.")
    if isinstance(sample, Volume):
        values, painted = sample.read()
        assert painted is not None
        check_size(len(drawn := _drawn(_as_objects(painted, connected))))
        return _measure_volume(extractor, sample, values, drawn)
    labels, bare = label_image(sample, connected), replace(sample, mask=None)
    pixels = bare.load()
    stored = replace(bare, resample_to=None).load() if sample.resample_to else pixels
    top, bottom, left, right = sample.crop or (0, 0, 0, 0)
    if image := slide_image(bare):
        check_mask_shape(labels, image.level.slide.shape)
        labels = image.level.sampled(labels, image.level.whole)
        top, left = image.box.top, image.box.left
        bottom, right = labels.shape[0] - image.box.bottom, labels.shape[1] - image.box.right
    shape = top + stored.grey.shape[0] + bottom, left + stored.grey.shape[1] + right
    if labels.shape != shape:
        raise ValueError(f"The mask's shape is {labels.shape}, but the image's is {shape}.")
    check_size(len(drawn := _drawn(labels)))
    if pixels.mask is None and pixels.grey.shape == shape:
        rows = extractor.describe_objects(pixels, drawn)
    else:
        seen = resized_labels(labels[Box.of(stored.grey.shape).moved(top, left).slices], pixels.grey.shape)
        remaining = Objects.of(seen if pixels.mask is None else seen * pixels.mask)
        rows = _among(drawn, remaining, extractor.describe_objects(pixels, remaining))
    y, x = drawn.centroids
    return Measured(drawn.labels.tolist(), drawn.areas, y, x, rows)


def _measure_volume(extractor: Extractor, volume: Volume, values: Array, objects: Objects) -> Measured:
    """Each object is described within its own block."""
    features = np.full((len(objects), len(extractor.feature_names(volume.planes))), np.nan)
    reasons = {}

    def describe(position: int) -> None:
        block, inside = objects.block(position)
        try:
            pixels = volume.piece(values, inside, block, extractor.margin)
            features[position] = extractor.describe(volume.units.convert(pixels) if volume.units else pixels)
        except ValueError as error:
            if volume.mask is None:
                raise
            reasons[position] = str(error)

    parallel_map(describe, range(len(objects)))
    (z, y, x), steps = objects.centroids, [step for step in volume.geometry.spacing if step]
    size = math.prod(steps) if len(steps) == 3 else None
    return Measured(objects.labels.tolist(), objects.areas, y, x, Rows(features, reasons), z, size)


def _drawn(labels: Array) -> Objects:
    if not len(objects := Objects.of(labels)):
        raise ValueError("The mask is empty: it must be nonzero on the pixels to count.")
    return objects


def _among(drawn: Objects, remaining: Objects, rows: Rows) -> Rows:
    """The rows of the remaining objects, with empty ones for the others."""
    positions = np.searchsorted(drawn.labels, remaining.labels)
    values = np.empty((len(drawn), rows.values.shape[1]))
    values[positions] = rows.values
    values, reasons = Rows.of(values, ~np.isin(drawn.labels, remaining.labels), _GONE)
    return Rows(values, reasons | {int(positions[n]): reason for n, reason in rows.reasons.items()})
