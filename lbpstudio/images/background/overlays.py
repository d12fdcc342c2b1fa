"""What is drawn over the picture near its top or bottom: text, scale bars, and the panels that hold them."""

import math
from typing import NamedTuple

import numpy as np

from lbpstudio.images.background.levels import Levels, as_numbers, quantile
from lbpstudio.runtime.arrays import Array, Box

_STRIP = 0.3  # of the height, at the top and at the bottom
_CLEAN, _BLURRED = 0.05, 0.4  # of the ink's contrast: how far its pixels stray, and those of thin or compressed strokes
_MIN_INK = 16  # pixels
_MIN_LENGTH = 16
_MIN_LETTER = 6  # rows
_MIN_LETTERS = 4
_RARE = 0.002  # with less of the ink's grey than this, the specimen cannot be mistaken for ink
_FRINGE = 2  # pixels of antialiasing or outline


class _Ink(NamedTuple):
    level: float
    contrast: float
    tolerances: tuple[float, float]  # shares of the contrast

    def pixels(self, values: Array, tolerance: float) -> Array:
        low, high = self.level - tolerance * self.contrast, self.level + tolerance * self.contrast
        if values.dtype.kind != "f":  # a fraction would have NumPy convert the whole array
            limits = np.iinfo(values.dtype)
            low, high = max(math.ceil(low), limits.min), min(math.floor(high), limits.max)
        return np.asarray((values >= low) & (values <= high))

    def distance(self, values: Array) -> Array:
        """From the ink's grey, as a share of the contrast."""
        return np.asarray(np.abs(as_numbers(values) - self.level) / self.contrast)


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
            is_ruled = _has_straight_edge(strip, ink)
            for tolerance in ink.tolerances:
                pixels, elsewhere = ink.pixels(strip, tolerance), ink.pixels(middle, tolerance)
                if is_ruled or _has_strokes(pixels, elsewhere, strip, ink):
                    is_rare = bool(elsewhere.mean() < _RARE)
                    drawing = _drawing(pixels, ink.distance(strip), is_rare)
                    drawings.append(_Drawing(*([box.moved(top, 0) for box in part] for part in drawing)))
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
        ink = _Ink(level, abs(level - levels.middle), (_CLEAN, _BLURRED))
        if ink.contrast > 8 * levels.quantum and np.count_nonzero(ink.pixels(strip, _CLEAN)) >= _MIN_INK:
            inks.append(ink)
    flat = strip.ravel()
    same = flat[1:] == flat[:-1]
    runs = np.flatnonzero(same[:-3] & same[1:-2] & same[2:-1] & same[3:])
    if runs.size >= _MIN_LENGTH and levels.high - levels.low > 32 * levels.quantum:
        runs = runs[:: 1 + runs.size // 50_000]
        greys, above = as_numbers(flat[runs]), as_numbers(flat[runs - strip.shape[1]])
        edges = greys[np.abs(greys - above) > (levels.high - levels.low) / 10]
        if edges.size >= _MIN_LENGTH:
            greys, counts = np.unique(edges, return_counts=True)
            level = float(greys[counts.argmax()])
            if counts.max() >= max(_MIN_LENGTH, edges.size / 4) and all(level != ink.level for ink in inks):
                inks.append(_Ink(level, (levels.high - levels.low) / 4, (0, 3 * _CLEAN)))
    return inks


def _has_straight_edge(strip: Array, ink: _Ink) -> bool:
    """Whether the ink ends in a sharp step along a row, for a scale bar's length."""
    solid, clear = ink.pixels(strip, 0.25), ~ink.pixels(strip, 0.3)
    edges = (solid[1:] & clear[:-1]).ravel()
    for length in (1, 2, 4, 8):
        edges = edges[length:] & edges[:-length]
    starts = np.flatnonzero(edges)
    if not starts.size:
        return False
    runs = starts[:: 1 + starts.size // 2000, None] + np.arange(_MIN_LENGTH)
    above, on = (ink.distance(strip.ravel()[runs + offset]).mean(axis=1) for offset in (0, strip.shape[1]))
    return bool(np.count_nonzero((above > 0.7) & (on < 0.08 * above)) >= 4)


def _has_strokes(pixels: Array, elsewhere: Array, strip: Array, ink: _Ink) -> bool:
    """Whether some rows cross sharp ink far more often than rows of the specimen do."""

    def crossings(rows: Array) -> Array:
        return np.asarray((rows[:, 1:] > rows[:, :-1]).sum(axis=1, dtype=np.uint16))

    counts = crossings(pixels)
    most = quantile(counts, 1 - 2 / len(counts)) - 1.5 * _MIN_LETTERS
    if most < 0 or most < 2 * quantile(crossings(elsewhere), 0.75):
        return False
    rows = slice(max(0, int(counts.argmax()) - 12), int(counts.argmax()) + 12)
    return _is_sharp(pixels[rows], ink.distance(strip[rows]))


def _is_sharp(ink: Array, away: Array) -> bool:
    """Whether the picture two rows from the ink is as unlike it as further off. A lens blurs all that it sees."""
    profiles = []
    for order in (slice(None), slice(None, None, -1)):
        rows, columns = np.nonzero(ink[order][:-4] & ~ink[order][1:-3])
        profiles.append(away[order][rows + np.array([[0], [2], [4]]), columns])
    profile = np.hstack(profiles)
    if not profile.size:
        return False
    at, near, far = profile.mean(axis=1).tolist()
    return bool(far - at >= 0.5 and near - at >= 0.85 * (far - at))


def _drawing(ink: Array, away: Array, is_rare: bool) -> _Drawing:
    """`away` is each pixel's distance from the ink's grey, and `is_rare` that the specimen hardly has that grey."""
    bounds = _parts(ink)
    panels, scale_bars = [], []
    for around in bounds[bounds[:, 3] - bounds[:, 2] >= max(_MIN_LENGTH + 4, ink.shape[1] // 40)].tolist():
        box = _rectangle(Box(*around), ink, away)
        if box is None:
            continue
        height, width = box.shape
        if height > _MIN_LETTER and width >= height and 0.4 < ink[box.slices].mean() < 0.97:
            panels.append(box)
        elif 4 * height <= width and height <= len(ink) / 6 and _has_square_ends(box, away):
            scale_bars.append(box)
    lines = _text_lines(bounds, ink, away, is_rare)
    # Where the specimen has the ink's grey too, only a scale bar's label is taken on trust.
    anchors = [box._replace(left=0, right=ink.shape[1]) for box in scale_bars + lines] if is_rare else scale_bars
    return _Drawing(panels, scale_bars + lines, _marks_beside(anchors, bounds, ink.shape) if anchors else [])


def _parts(mask: Array) -> Array:
    """The top, bottom, left and right of each connected part."""
    from scipy import ndimage

    objects = ndimage.find_objects(ndimage.label(mask, np.ones((3, 3)))[0])
    return np.array([(rows.start, rows.stop, columns.start, columns.stop) for rows, columns in objects]).reshape(-1, 4)


def _rectangle(around: Box, ink: Array, away: Array) -> Box | None:
    """The rectangle that the ink within `around` forms, if it has straight, sharp edges and no noise."""
    part = ink[around.slices]
    counts = part.sum(axis=1)
    top, bottom = np.flatnonzero(counts >= 0.8 * counts.max())[[0, -1]].tolist()
    columns = np.flatnonzero(part[top] & part[bottom])
    if len(columns) < _MIN_LENGTH or len(columns) < 0.85 * (columns[-1] + 1 - columns[0]):
        return None
    box = Box(top, bottom + 1, int(columns[0]), int(columns[-1]) + 1).moved(around.top, around.left)
    across = slice(box.left, box.right)
    sides = [(edge + out, edge + 3 * out) for edge, out in ((box.top, -1), (box.bottom - 1, 1))]
    rows = np.array([side for side in sides if 0 <= side[1] < len(ink)])
    if not rows.size or ink[rows, across].mean(axis=2).max() > 0.4:
        return None
    beside, further = away[rows, across].mean(axis=2).T
    noise = quantile(away[box.slices], 0.35)
    is_drawn = (beside >= 0.65 * further).all() and noise <= (0.04 * beside.min() if bottom > top else 0)
    return box if is_drawn and counts[top : bottom + 1].sum() >= 0.6 * counts.sum() else None


def _has_square_ends(box: Box, away: Array) -> bool:
    """A scale bar stops at once, and a scratch or a streak tapers."""
    if box.left < 2 or box.right > away.shape[1] - 2 or box.top < 2:
        return False
    rows = slice(box.top, box.bottom)
    contrast = away[box.top - 2, box.left : box.right].mean()
    within, beyond = (away[rows, [box.left + by, box.right - 1 - by]].mean(axis=0) for by in (0, -2))
    return bool(within.max() <= 0.15 * contrast and beyond.min() >= 0.4 * contrast and beyond.mean() >= 0.6 * contrast)


def _text_lines(bounds: Array, ink: Array, away: Array, is_rare: bool) -> list[Box]:
    """Runs of four or more sharp letters on one baseline, with next to no ink just above or below them."""
    heights = bounds[:, 1] - bounds[:, 0]
    is_low = heights <= max(3 * _MIN_LETTER, len(ink) / 4)
    letters = bounds[(heights >= _MIN_LETTER) & is_low & (bounds[:, 3] - bounds[:, 2] <= 4 * heights)]
    letters = letters[np.argsort(letters[:, 2])]
    needed = _MIN_LETTERS if is_rare else 2 * _MIN_LETTERS
    lines = []
    for baseline in np.unique(letters[:, 1]).tolist():
        row = letters[np.abs(letters[:, 1] - baseline) <= 1]
        if len(row) < needed:
            continue
        height = int(quantile(baseline - row[:, 0], 0.75))
        for run in np.split(row, 1 + np.flatnonzero(row[1:, 2] - row[:-1, 3] > 3 * height)):
            if len(run) < needed or np.count_nonzero(np.abs(baseline - run[:, 0] - height) <= 1) < 0.6 * needed:
                continue
            box = Box(max(0, baseline - height), baseline, int(run[0, 2]), int(run[:, 3].max()))
            beyond = [row for row in (box.top - 3, box.bottom + 2) if 0 <= row < len(ink)]
            if not beyond or ink[beyond, box.left : box.right].mean() > ink[box.slices].mean() / 4:
                continue
            around = box.grown(4).within(Box.of(ink.shape)).slices
            if _is_sharp(ink[around], away[around]):
                lines.append(box._replace(bottom=baseline + height // 4))  # with the descenders
    return lines


def _marks_beside(anchors: list[Box], bounds: Array, shape: tuple[int, ...]) -> list[Box]:
    """Labels and ticks: the ink just above, below and among the anchors, joined into words."""
    size = max(*(box.shape[0] for box in anchors), shape[0] // 10, 2 * _MIN_LETTER)
    near = np.zeros(len(bounds), bool)
    top, bottom, left, right = bounds.T
    for box in (anchor.grown(size) for anchor in anchors):
        near |= (bottom > box.top) & (top < box.bottom) & (left >= box.left) & (right <= box.right)
    near &= (bottom - top <= 1.5 * size) & ((bottom - top) * (right - left) >= 6)
    words = np.zeros(shape, bool)
    gap = size // 4
    for first, last, start, stop in bounds[near].tolist():
        words[first:last, max(0, start - gap) : stop + gap] = True
    return [Box(*word) for word in _parts(words).tolist()]
