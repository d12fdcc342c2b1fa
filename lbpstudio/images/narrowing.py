"""Narrowing an image down to the pixels that count: by a mask, a crop or its background."""

import os
from pathlib import Path

import numpy as np

from lbpstudio.images.annotations.reading import as_mask, is_annotation_file
from lbpstudio.images.masks import read_labels
from lbpstudio.images.reading import Pixels
from lbpstudio.images.regions import Region
from lbpstudio.runtime.arrays import Array, Box


def restrict(pixels: Pixels, mask: "str | os.PathLike[str] | Array | Region | None") -> Pixels:
    if mask is None:
        return pixels
    if isinstance(mask, str | os.PathLike) and is_annotation_file(mask):
        mask = as_mask(Path(mask), None, None)
    if isinstance(mask, Region):
        inside = mask.paint(Box.of(pixels.grey.shape).moved(*pixels.origin))
        if not inside.any():
            raise ValueError("The region is empty or lies outside the image.")
    else:
        values = read_labels(Path(mask)).values if isinstance(mask, str | os.PathLike) else np.asarray(mask)
        inside = values.astype(bool, copy=False)
        check_mask_shape(inside, pixels.grey.shape)
    if pixels.mask is not None:
        inside = inside & pixels.mask
    if not inside.any():
        raise ValueError("The mask is empty: it must be nonzero on the pixels to count.")
    return pixels._replace(mask=inside)


def check_mask_shape(mask: Array, shape: tuple[int, ...]) -> None:
    if mask.shape != shape:
        raise ValueError(f"The mask's shape is {mask.shape}, but the image's is {shape}.")


def without_background(pixels: Pixels, foreground: Array) -> Pixels:
    mask = foreground if pixels.mask is None else pixels.mask & foreground
    if pixels.mask is not None and 10 * np.count_nonzero(mask) < np.count_nonzero(pixels.mask):
        return pixels  # a mask that lies on the background asks for just that
    return pixels._replace(mask=mask, foreground=foreground if pixels.foreground is None else mask)


def cropped(shape: tuple[int, ...], crop: tuple[int, int, int, int] | None) -> Box:
    (top, bottom, left, right), (rows, columns) = crop or (0, 0, 0, 0), shape
    if top + bottom >= rows or left + right >= columns:
        raise ValueError(f"The crop leaves nothing of this {columns}×{rows} image.")
    return Box(top, rows - bottom, left, columns - right)
