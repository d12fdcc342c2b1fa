"""What is drawn over the picture near its top or bottom: text, scale bars, and the panels that hold them."""

import math
from typing import NamedTuple

import numpy as np

from lbpstudio.images.background.levels import Levels, as_numbers, quantile
from lbpstudio.runtime.arrays import Array, Box

_STRIP = 0.3  # of the height, at the top and at the bottom
_CLEAN, _BLURRED = 0.05, 0.3  # of the ink's contrast: how far its pixels stray, and those of thin or compressed strokes
_MIN_INK = 16  # pixels
_MIN_LENGTH = 16
_MIN_LETTER = 6  # rows
_FRINGE = 2  # pixels of antialiasing or outline


class _Ink(NamedTuple):
    level: float
    tolerance: float

    def pixels(self, values: Array) -> Array:
        low, high = self.level - self.tolerance, self.level + self.tolerance
        if values.dtype.kind != "f":  # a fraction would have NumPy convert the whole array
            low, high = math.ceil(low), math.floor(high)
        return np.asarray((values >= low) & (values <= high))


class _Drawing(NamedTuple):
    panels: list[Box]
    writing: list[Box]  # lines of text and scale bars
    marks: list[Box]  # ink that counts only because it is near the writing


def find_overlays(values: Array, levels: Levels, surround: Array | None) -> Array | None:
    """Ink is one grey with sharp edges, far commoner in a few rows than the specimen makes it elsewhere."""
    depth, whole = int(len(values) * _STRIP), Box.of(values.shape)
    if surround is not None:
        values = np.where(surround, values.dtype.type(levels.middle), values)
    middle = values[depth : -depth : 1 + depth // 64]
    drawings = []
    for top in (0, len(values) - depth):
        strip = values[top : top + depth]
        for ink in _inks(strip, levels):
            if _stands_out(pixels := ink.pixels(strip), elsewhere := ink.pixels(middle)):
                drawing = _drawing(pixels, np.abs(as_numbers(strip) - ink.level), float(elsewhere.mean()))
                drawings.append(_Drawing(*([box.moved(top, 0).within(whole) for box in part] for part in drawing)))
    if not any(drawing.panels or drawing.writing for drawing in drawings):
        return None
    panels = np.zeros(values.shape, bool)
    for box in (box for drawing in drawings for box in drawing.panels):
        panels[box.slices] = True
    overlays = panels.copy()
    for drawing in drawings:
        if not all(panels[box.slices].mean() > 0.5 for box in drawing.writing):
            for box in drawing.writing + drawing.marks:
                overlays[box.grown(_FRINGE).within(whole).slices] = True
    return overlays


def _inks(strip: Array, levels: Levels) -> list[_Ink]:
    """White and black if pixels pile up there, and any other grey that runs unchanged along a step."""
    inks = []
    for level in (levels.high, levels.low):
        contrast = abs(level - levels.middle)
        clean, blurred = _Ink(level, _CLEAN * contrast), _Ink(level, _BLURRED * contrast)
        if contrast > 8 * levels.quantum and np.count_nonzero(clean.pixels(strip)) >= _MIN_INK:
            inks += [clean, blurred]
    flat = strip.ravel()
    same = flat[1:] == flat[:-1]
    runs = np.flatnonzero(same[:-3] & same[1:-2] & same[2:-1] & same[3:])
    if runs.size >= _MIN_LENGTH:
        runs = runs[:: 1 + runs.size // 50_000]
        greys, above = as_numbers(flat[runs]), as_numbers(flat[runs - strip.shape[1]])
        edges = greys[np.abs(greys - above) > (levels.high - levels.low) / 10]
        if edges.size >= _MIN_LENGTH:
            greys, counts = np.unique(edges, return_counts=True)
            if counts.max() >= max(_MIN_LENGTH, edges.size / 4):
                inks.append(_Ink(float(greys[counts.argmax()]), 0))
    return inks


def _stands_out(ink: Array, elsewhere: Array) -> bool:
    """Whether some row has far more ink than rows of the specimen do."""
    if np.count_nonzero(ink) / ink.size <= 0.7 * np.count_nonzero(elsewhere) / elsewhere.size:
        return False
    return bool(ink.sum(axis=1, dtype=np.int32).max() >= _MIN_LENGTH + 1.5 * quantile(elsewhere.sum(axis=1), 0.75))


def _is_sharp(ink: Array, away: Array) -> bool:
    """Whether the picture right beside the ink is as unlike it as further off. A lens blurs all that it sees."""
    rises = []
    for drawn, distance in ((ink, away), (ink.T, away.T)):
        for order in (slice(None), slice(None, None, -1)):
            rows, columns = np.nonzero(drawn[order][:-4] & ~drawn[order][1:-3] & ~drawn[order][4:])
            rises.append(distance[order][rows + np.array([[0], [1], [2], [4]]), columns].sum(axis=1))
    at, first, second, far = np.sum(rises, axis=0).tolist()
    return bool(far > at and first - at >= 0.6 * (far - at) and second - at >= 0.85 * (far - at))


def _drawing(ink: Array, away: Array, usual: float) -> _Drawing:
    """`away` is each pixel's distance from the ink's grey, and `usual` the share of the specimen that looks like ink."""
    busiest = int(ink.sum(axis=1, dtype=np.int32).argmax())
    rows = slice(max(0, busiest - 16), busiest + 16)
    if usual > 0.001 and not _has_straight_edge(ink) and not _is_sharp(ink[rows], away[rows]):
        return _Drawing([], [], [])
    if usual <= 0.001 and not _is_sharp(ink, away):
        return _Drawing([], [], [])

    from scipy import ndimage

    labels, _ = ndimage.label(ink, np.ones((3, 3)))
    bounds = np.array([(r.start, r.stop, c.start, c.stop) for r, c in ndimage.find_objects(labels)])
    panels, writing = [], []
    for index in np.flatnonzero(bounds[:, 3] - bounds[:, 2] >= max(_MIN_LENGTH, ink.shape[1] // 50)).tolist():
        around = Box(*bounds[index].tolist())
        box = _rectangle(labels[around.slices] == index + 1, around, ink, away)
        if box is None:
            continue
        height, width = box.shape
        if height > _MIN_LETTER and width >= height and 0.4 < ink[box.slices].mean() < 0.97:
            panels.append(box)
        elif 4 * height <= width and height <= len(ink) / 6 and box.left > 0 and box.right < ink.shape[1]:
            writing.append(box)
    writing += _text_lines(bounds, ink, away)
    return _Drawing(panels, writing, _marks_beside(writing, bounds, ink, usual) if writing else [])


def _has_straight_edge(ink: Array) -> bool:
    """Whether ink begins along a row for a whole scale bar's length."""
    edge = (ink[1:] > ink[:-1]).ravel()
    for length in (1, 2, 4, 8):
        edge = edge[length:] & edge[:-length]
    return bool(edge.any())


def _rectangle(part: Array, around: Box, ink: Array, away: Array) -> Box | None:
    """The rectangle that a connected part of the ink is, if it has straight, sharp edges and no noise."""
    counts = part.sum(axis=1)
    top, bottom = np.flatnonzero(counts >= 0.8 * counts.max())[[0, -1]].tolist()
    columns = np.flatnonzero(part[top] & part[bottom])
    if len(columns) < _MIN_LENGTH or len(columns) < 0.85 * (columns[-1] + 1 - columns[0]):
        return None
    box = Box(top, bottom + 1, int(columns[0]), int(columns[-1]) + 1).moved(around.top, around.left)
    across = slice(box.left, box.right)
    beside, further = (
        [row for row in (box.top - gap, box.bottom - 1 + gap) if 0 <= row < len(ink)] for gap in (1, 3)
    )
    if not further or ink[beside, across].mean(axis=1).max() > 0.3:
        return None
    contrast = away[further, across].mean()
    is_drawn = away[beside, across].mean() >= 0.75 * contrast and quantile(away[box.slices], 0.4) <= 0.03 * contrast
    return box if is_drawn and counts[top : bottom + 1].sum() >= 0.6 * counts.sum() else None


def _text_lines(bounds: Array, ink: Array, away: Array) -> list[Box]:
    """Runs of four or more sharp letters on one baseline, with next to no ink just above or below them."""
    heights = bounds[:, 1] - bounds[:, 0]
    letters = bounds[(heights >= _MIN_LETTER) & (bounds[:, 3] - bounds[:, 2] <= 4 * heights)]
    letters = letters[np.argsort(letters[:, 2])]
    lines = []
    for baseline in np.unique(letters[:, 1]).tolist():
        row = letters[np.abs(letters[:, 1] - baseline) <= 1]
        if len(row) < 4:
            continue
        height = int(quantile(baseline - row[:, 0], 0.75))
        for run in np.split(row, 1 + np.flatnonzero(row[1:, 2] - row[:-1, 3] > 2 * height)):
            if len(run) < 4 or np.count_nonzero(np.abs(baseline - run[:, 0] - height) <= 1) < 3:
                continue
            box = Box(max(0, baseline - height), baseline, int(run[0, 2]), int(run[:, 3].max()))
            beyond = [row for row in (box.top - 3, box.bottom + 2) if 0 <= row < len(ink)]
            if not beyond or ink[beyond, box.left : box.right].mean() > ink[box.slices].mean() / 4:
                continue
            around = box.grown(4).within(Box.of(ink.shape)).slices
            if _is_sharp(ink[around], away[around]):
                lines.append(box)
    return lines


def _marks_beside(writing: list[Box], bounds: Array, ink: Array, usual: float) -> list[Box]:
    """Labels, ticks and descenders: the ink near an overlay, and along its rows if the specimen has none."""
    from scipy import ndimage

    size = max(*(box.shape[0] for box in writing), len(ink) // 10, 2 * _MIN_LETTER)
    reach = ink.shape[1] if usual < 0.001 else size
    near = np.zeros(len(bounds), bool)
    top, bottom, left, right = bounds.T
    for box in writing:
        rows_near = (bottom > box.top - size) & (top < box.bottom + size)
        near |= rows_near & (right > box.left - reach) & (left < box.right + reach)
    near &= (bottom - top <= 3 * size) & ((bottom - top) * (right - left) >= 3)
    words = np.zeros_like(ink)
    gap = size // 4
    for first, last, start, stop in bounds[near].tolist():
        words[first:last, max(0, start - gap) : stop + gap] = True
    return [Box(r.start, r.stop, c.start, c.stop) for r, c in ndimage.find_objects(ndimage.label(words)[0])]
