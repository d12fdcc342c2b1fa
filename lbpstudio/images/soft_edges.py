"""Undoing what anti-aliasing and JPEG compression do to a mask, whose edges then hold values that nobody painted."""

from itertools import combinations_with_replacement

import numpy as np

from lbpstudio.runtime.arrays import Array

_MAX_LEVELS = 32
_MIN_STRAYS = 3  # values without an even area
_NOISE = 1 / 8  # of the range: how far compression moves a value
_UNEXPLAINED = 0.4  # of the range: a color this far from every mixture of the others was painted
_MIN_STROKE = 20  # pixels of such a color; fewer may be ringing, unless they are twice as far
_WIDEST_EDGE = 17  # pixels
_MIN_OBJECTS, _MIN_AREA = 8, 4


def distinct(values: Array) -> Array:
    """As `np.unique`, but quick on even areas, since it sorts only the first pixel of each run."""
    flat = values.ravel()
    return np.unique(np.append(flat[1:][flat[1:] != flat[:-1]], flat[:1]))


def flat_pixels(values: Array) -> Array:
    """True where a pixel equals its eight neighbors."""
    padded = np.pad(values, 1, "edge")
    across = (padded[:, :-2] == padded[:, 1:-1]) & (padded[:, 2:] == padded[:, 1:-1])
    return np.asarray(
        across[:-2] & across[1:-1] & across[2:] & (padded[:-2, 1:-1] == values) & (padded[2:, 1:-1] == values)
    )


def are_objects(values: Array) -> bool:
    """Whether these are many objects, each with a value of its own. In a photograph or a soft edge, values recur."""
    from skimage.measure import label

    if (count := np.count_nonzero(distinct(values))) < _MIN_OBJECTS or (
        values.dtype.kind == "f" and (values % 1).any()
    ):
        return False
    areas = np.bincount(label(values.astype(np.int64), connectivity=2).ravel())[1:]
    return bool(len(areas) <= 2 * count and np.mean(areas >= _MIN_AREA) > 0.5)


def hardened(values: Array, is_lossy: bool = False) -> Array:
    """Give each pixel of rows × columns × channels the nearest painted color. Exact labels and photographs stay."""
    if values.shape[2] == 1:
        codes = values[..., 0]
    elif values.dtype.kind == "u" and values.itemsize <= 2:
        codes = values @ np.array([1 << 32, 1 << 16, 1])
    else:
        return values
    used = distinct(codes)
    if len(used) == 1 or _are_numbered(used) or (len(used) < 2 + _MIN_STRAYS and not is_lossy):
        return values
    if not is_lossy and are_objects(codes):
        return values
    flat = flat_pixels(codes)
    solid, areas = np.unique(codes[flat], return_counts=True)
    has_strays = len(used) - len(solid) >= max(_MIN_STRAYS, len(solid) / 2)
    if flat.mean() < 0.1 or not (is_lossy or (has_strays and not _are_isolated(codes, solid))):
        return values
    colors = used[:, None] if values.shape[2] == 1 else np.stack(np.unravel_index(used, (1 << 16,) * 3), axis=1)
    colors = colors.astype(np.float64)
    span = float(np.ptp(colors, axis=0).max())
    order = np.argsort(-areas)
    pixels = np.searchsorted(used, codes)
    even = _even_colors(colors[np.searchsorted(used, solid[order])], areas[order] / codes.size, span)
    levels = _with_thin_strokes(even, colors, np.bincount(pixels.ravel()), span)
    nearest = _nearest(colors, pixels, levels, span) if len(levels) <= _MAX_LEVELS else None
    if nearest is None:
        return values
    darkest = np.abs(levels).max(axis=1).argmin()
    if np.abs(levels[darkest]).max() <= span / 32:  # compression can lift black a little
        levels[darkest] = 0
    return np.asarray(levels.astype(values.dtype)[nearest])


def without_fringe(values: Array, alpha: Array, opaque: Array) -> Array:
    """A transparent pixel's color is arbitrary and a translucent one's is rounded, so both take a neighbor's."""
    from scipy import ndimage

    painted = values[opaque]
    if not painted.size or (painted == painted[0]).all():
        return np.broadcast_to(painted[0], values.shape) if painted.size else values
    is_soft = len(distinct(alpha)) >= 2 + _MIN_STRAYS
    exact = opaque & flat_pixels(alpha) & flat_pixels(values.sum(axis=2)) if is_soft else opaque
    if not exact.any():
        return values
    nearby = values[tuple(ndimage.distance_transform_edt(~exact, return_distances=False, return_indices=True))]
    is_close = np.abs(nearby.astype(np.float32) - values).max(axis=2) <= _NOISE * float(painted.max())
    return np.where((is_close | ~opaque)[..., None], nearby, values)


def _are_numbered(used: Array) -> bool:
    """Labels that count up from 0 or 1 are exact, however small their objects. A last 255 may mean "ignore"."""
    counted = used[:-1] if used[-1] == 255 and used[-2] < 128 else used
    is_consecutive = used.dtype.kind in "iu" and int(counted[-1]) - int(counted[0]) == len(counted) - 1
    return bool(is_consecutive and counted[-1] != 255) or bool(used.dtype.kind in "iu" and used[-1] < 32)


def _are_isolated(codes: Array, solid: Array) -> bool:
    """A small object has one value around it, while a pixel of a soft edge lies between different ones."""
    padded, (rows, columns) = np.pad(codes, 1, "edge"), np.nonzero(~np.isin(codes, solid))
    around = np.sort([padded[rows + down, columns + right] for down in range(3) for right in range(3)], axis=0)
    return bool(np.mean(np.count_nonzero(around[1:] != around[:-1], axis=0) < 2) > 0.5)


def _even_colors(colors: Array, shares: Array, span: float) -> list[Array]:
    """Of the colors that have even areas, largest first, those that are more than noise on an earlier one."""
    levels = [colors[0]]
    for color, share in zip(colors[1:], shares[1:], strict=True):
        gap = np.abs(np.array(levels) - color).max(axis=1).min()
        if gap > _NOISE * span or (gap > span / 50 and share > 0.02):
            levels.append(color)
    return levels


def _with_thin_strokes(levels: list[Array], colors: Array, counts: Array, span: float) -> Array:
    """Add the colors that have no even area but are no mixture of the others."""
    while len(levels) <= _MAX_LEVELS:
        gaps = _distance_to_mixtures(colors, levels) / (_UNEXPLAINED * span)
        if gaps.max() < 2 and counts[gaps > 1].sum() < _MIN_STROKE:
            break
        levels = [*levels, colors[gaps.argmax()]]
    return np.array(levels)


def _distance_to_mixtures(colors: Array, levels: list[Array]) -> Array:
    distance = np.full(len(colors), np.inf)
    for first, second in combinations_with_replacement(levels, 2):
        step = second - first
        along = ((colors - first) @ step / (step @ step or 1)).clip(0, 1)
        distance = np.minimum(distance, np.abs(colors - first - along[:, None] * step).max(axis=1))
    return distance


def _nearest(colors: Array, pixels: Array, levels: Array, span: float) -> Array | None:
    """The level of each pixel, given its position in `colors`. None if a whole area fits no level: that is texture."""
    from scipy import ndimage

    # Brightness weighs most, since JPEG keeps it at full resolution and blurs color.
    weights = np.array([0.299, 0.587, 0.114]) if colors.shape[1] == 3 else np.ones(1)
    differences = colors[:, None] - levels
    distances = (np.abs(differences @ weights) + np.abs(differences).mean(axis=2)).astype(np.float32) / 2
    strays = (distances.min(axis=1) > span / 32)[pixels]
    crowded = ndimage.uniform_filter(strays.astype(np.float32), _WIDEST_EDGE) > 0.75
    if np.count_nonzero(crowded) > 0.25 * np.count_nonzero(strays):
        return None
    first_guess = distances.argmin(axis=1).astype(np.uint8)[pixels]
    cores = flat_pixels(first_guess)
    nearest, least = first_guess.copy(), np.full(pixels.shape, np.inf, np.float32)
    for number, level in enumerate(levels):
        distance, core = distances[:, number][pixels], cores & (first_guess == number)
        # The edge between two labels can pass through a third's color, which then counts only near its own areas.
        others = list(np.delete(levels, number, axis=0))
        if core.any() and _distance_to_mixtures(level[None], others)[0] <= _UNEXPLAINED * span:
            distance[~ndimage.maximum_filter(core, 7)] += span
        nearest[distance < least] = number
        np.minimum(least, distance, out=least)
    return np.asarray(nearest)
