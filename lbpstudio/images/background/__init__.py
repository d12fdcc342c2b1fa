"""Finding what is not specimen: what an instrument or a program added, and the glass or stage around it."""

import math
from typing import NamedTuple

import numpy as np

from lbpstudio.images.background.bars import bar_depth
from lbpstudio.images.background.blank import find_blank, is_blank
from lbpstudio.images.background.levels import Levels, as_numbers, has_even_edge, measure_levels
from lbpstudio.images.background.overlays import find_overlays
from lbpstudio.images.background.surround import find_surround
from lbpstudio.runtime.arrays import Array, Box

__all__ = ["Background", "find_background", "is_blank"]

_MIN_SIDE = 32
_MAX_PIXELS = 2048**2  # a larger image is judged on every n-th row and column


class Background(NamedTuple):
    foreground: Array | None  # None when nothing is left out
    notes: tuple[str, ...]

    @property
    def nbytes(self) -> int:
        return 0 if self.foreground is None else self.foreground.nbytes


def find_background(grey: Array, *, bar_rows: int | None = None, keep_blank: bool = False) -> Background:
    """Leave out bars, padding, overlays and the fill around the picture, and glass or an empty stage at its edge.

    `bar_rows` is the height of the bottom bar where the file states it. One that leaves no picture is ignored.
    `keep_blank` keeps glass and the stage. What the specimen encloses is always kept, and so is a blank image.
    """
    whole = Box.of(grey.shape)
    stated = bar_rows if bar_rows and 0 < bar_rows < whole.bottom else 0
    picture = Box(0, whole.bottom - stated, 0, whole.right)
    if min(picture.shape) < _MIN_SIDE:
        return _assembled(whole, picture, None, 1, [])
    values, step = _sampled(grey[picture.slices])
    levels = measure_levels(values)
    even_edge = has_even_edge(values, levels)
    if even_edge and (inner := _inside_bars(grey, picture, levels, keep_blank)) != picture:
        picture = inner
        values, step = _sampled(grey[picture.slices])
        levels = measure_levels(values)
        even_edge = has_even_edge(values, levels)

    areas: list[tuple[str, Array]] = []
    surround = find_surround(values, levels, keep_blank) if even_edge else None
    if surround is not None:
        areas.append(("fill around the picture", surround))
    overlays = find_overlays(values, levels, surround)
    if overlays is not None:
        areas.append(("text or scale bar", overlays))
    if even_edge and not keep_blank and (blank := find_blank(values, levels, surround, overlays)) is not None:
        areas.append(("blank area", blank))

    left_out, notes = None, []
    for name, area in areas:
        added = np.count_nonzero(area if left_out is None else area & ~left_out)
        if added > np.count_nonzero(area) / 5:  # white fill is found again as glass
            left_out = area if left_out is None else area | left_out
            share = added * step**2 / grey.size
            notes.append(f"{name} left out ({share:.0%})" if share >= 0.01 else f"{name} left out (under 1%)")
    return _assembled(whole, picture, left_out, step, notes)


def _sampled(grey: Array) -> tuple[Array, int]:
    step = max(1, min(math.ceil(math.sqrt(grey.size / _MAX_PIXELS)), min(grey.shape) // _MIN_SIDE))
    sampled = grey[::step, ::step]
    is_narrow = grey.dtype.kind in "ui" and grey.itemsize <= 2  # these compare faster than floats
    return (np.ascontiguousarray(sampled) if is_narrow else as_numbers(sampled)), step


def _inside_bars(grey: Array, box: Box, levels: Levels, keep_blank: bool) -> Box:
    """Bands are peeled until none is left, since a bar may lie inside padding."""
    while True:
        part = grey[box.slices]
        top, bottom, left, right = (
            bar_depth(side, levels, keep_blank) for side in (part, part[::-1], part.T, part.T[::-1])
        )
        inner = Box(box.top + top, box.bottom - bottom, box.left + left, box.right - right)
        if inner == box or min(inner.bottom - inner.top, inner.right - inner.left) < _MIN_SIDE:
            return box
        box = inner


def _assembled(whole: Box, picture: Box, left_out: Array | None, step: int, notes: list[str]) -> Background:
    if picture == whole and left_out is None:
        return Background(None, ())
    foreground = np.zeros(whole.shape, bool)
    inside = foreground[picture.slices]
    if left_out is None:
        inside[:] = True
    else:
        for row, line in enumerate(left_out):  # row by row, so that no second mask of full size is made
            inside[row * step : (row + 1) * step] = (~line).repeat(step)[: inside.shape[1]]
    rows, columns = np.subtract(whole.shape, picture.shape)
    bands = [f"information bar left out ({rows} rows)"] if rows else []
    if columns:
        bands.append(f"side bar left out ({columns} columns)")
    return Background(foreground, (*bands, *notes))
