"""Each pixel's strongest scale: the level at which σ²·|∇²L| is largest.

L is the Gaussian scale space of the band-limited, mirrored image. Short filters fitted to that spectrum stand in for
it, since a sampled Laplacian of Gaussian below σ = 0.8 responds to mere brightness. From σ = 4 up, a level is computed
on a grid of a half, a quarter or an eighth and interpolated, so the cost a pixel does not depend on σ or on the
image's size. Only the running maximum and its level are kept.
"""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from typing import TypeVar

import numpy as np

from lbpstudio.images.reading import Pixels
from lbpstudio.patterns.engine.tiles import cut
from lbpstudio.runtime.arrays import Array, Box, Scratch
from lbpstudio.runtime.jit import kernel
from lbpstudio.runtime.tasks import check_cancelled, parallel_map
from lbpstudio.scale.levels import REACH, SIGMAS

Result = TypeVar("Result")

_STEPS = np.clip(2 ** np.floor(np.log2(SIGMAS / 2)), 1, 8).astype(int)  # each level's grid; σ spans 2 steps or more
_PAD = 16  # the longest filter's reach, in steps of its grid
_NODES = np.arange(-2, 4)  # the coarse samples around an interpolated one
_COARSE_PAD = _PAD + 3
_BLUR_REACH = 4  # in steps; the blur before decimation has σ = 1 step
_CHUNK = 256
_at = np.uint64
_scratch = Scratch()


def response(pixels: Pixels) -> Array:
    """ξ: the sum, at each level, of the responses of the counted pixels that are strongest there."""

    def total(box: Box, strength: Array, level: Array) -> Array:
        return np.bincount(level.ravel(), strength.ravel(), len(SIGMAS))

    return np.asarray(np.sum(_visit(pixels, total), axis=0))


def strongest_levels(pixels: Pixels) -> Array:
    """The index into SIGMAS of each pixel's strongest scale; 0 in a tile that the mask leaves out."""
    levels = np.zeros(pixels.grey.shape, np.uint8)

    def keep(box: Box, strength: Array, level: Array) -> None:
        levels[box.slices] = level

    _visit(pixels, keep)
    return levels


def _visit(pixels: Pixels, use: Callable[[Box, Array, Array], Result]) -> list[Result]:
    grey, whole = pixels.grey, Box.of(pixels.grey.shape)
    boxes = [box for box in cut(whole, 0) if pixels.mask is None or pixels.mask[box.slices].any()]

    def counted_in(box: Box) -> Array | None:
        counted = None if pixels.mask is None else pixels.mask[box.slices]
        finite = np.isfinite(grey[box.slices]) if grey.dtype.kind == "f" else None
        return counted if finite is None or finite.all() else finite if counted is None else counted & finite

    def survey(box: Box) -> tuple[float, float, float, int, bool]:
        counted = counted_in(box)
        inside = grey[box.slices] if counted is None else grey[box.slices][counted]
        if not inside.size:
            return math.inf, -math.inf, 0.0, 0, True
        return inside.min(), inside.max(), inside.sum(dtype=np.float64), inside.size, counted is not None

    lows, highs, sums, sizes, partial = np.array(parallel_map(survey, boxes), np.float64).T
    if not sizes.any():
        raise ValueError("Nothing is left to count: every pixel in the mask is NaN or infinite.")
    span = float(highs.max() - lows.min())
    mean = float(sums.sum() / sizes.sum() if span else lows.min())

    def tile(box: Box) -> Result:
        around, counted = box.grown(REACH).within(whole), counted_in(box)
        # Centered and scaled in float64, so that float32 is enough for the rest whatever the grey units.
        patch = np.subtract(grey[around.slices], mean, dtype=np.float64)
        patch /= span or 1
        if (
            pixels.mask is not None or partial.any()
        ):  # a no-data value outside the mask must not leak into it through the filters
            np.clip(np.nan_to_num(patch, copy=False, posinf=0, neginf=0), -1, 1, out=patch)
        if pixels.foreground is not None:  # nor must the step to a blank area or a bar
            patch *= pixels.foreground[around.slices]
        strength, level = _strongest(patch.astype(np.float32), box.seen_from(around))
        return use(box, strength * (np.float64(span) if counted is None else span * counted), level)

    return parallel_map(tile, boxes)


def _strongest(patch: Array, box: Box) -> tuple[Array, Array]:
    """The largest response in the box and its level. The patch is cut off only at the image's edge or past the halo."""
    rows, columns = box.shape
    strength, levels = np.zeros((rows, columns), np.float32), np.zeros((rows, columns), np.uint8)
    for step in np.unique(_STEPS).tolist():
        _scratch.taken = 0
        if step == 1:
            base = patch.take(_mirror(np.arange(box.top - _PAD, box.bottom + _PAD), len(patch)), axis=0)
            base = base.take(_mirror(np.arange(box.left - _PAD, box.right + _PAD), patch.shape[1]), axis=1)
        else:
            # Only rows are ever mixed, as that vectorizes. The coarse grid is therefore held transposed.
            base = _mixed(patch, _decimation(box.top, rows, len(patch), step))
            base = _mixed(_transposed(base), _decimation(box.left, columns, patch.shape[1], step))
        plane, smooth, curved, out = (_scratch.take(base.size + 2 * _CHUNK, np.float32) for _ in range(4))
        plane[: base.size] = base.ravel()
        shape, taken = (len(base) - 2 * _PAD, base.shape[1]), _scratch.taken
        for level in np.flatnonzero(step == _STEPS).tolist():
            check_cancelled()
            _scratch.taken = taken
            _laplacian(plane, *shape, _filter_taps(level), smooth, curved, out)
            laplacian = out[: shape[0] * shape[1]].reshape(shape)
            if step > 1:
                laplacian = _mixed(laplacian, _interpolation(columns, step))
                laplacian = _mixed(_transposed(laplacian[:, : shape[1] - 2 * _PAD]), _interpolation(rows, step))
            _keep_strongest(laplacian, level, strength, levels)
    return strength, levels


def _mirror(positions: Array, length: int) -> Array:
    folded = positions % (2 * length)
    return np.asarray(np.minimum(folded, 2 * length - 1 - folded))


@cache
def _filter_taps(level: int) -> Array:
    """One side of the Gaussian and of σ² times its second derivative, as least-squares fits to their spectra."""
    total = SIGMAS[level] / _STEPS[level]
    sigma = total if _STEPS[level] == 1 else math.sqrt(total**2 - 1)
    frequency = np.linspace(0, np.pi, 257)[1:, None]
    gaussian = np.exp(-0.5 * (sigma * frequency) ** 2)
    # Each basis function is 0 at frequency 0, so brightness gives no response. Low frequencies weigh most, as they
    # hold most of an image's energy.
    basis = 2 * (np.cos(frequency * np.arange(1, min(max(6, math.ceil(4 * sigma)), _PAD) + 1)) - 1)
    wanted = np.hstack([gaussian - 1, -((total * frequency) ** 2) * gaussian])
    sides = np.linalg.lstsq(basis / frequency, wanted / frequency)[0]
    return np.vstack([[1, 0] - 2 * sides.sum(axis=0), sides]).astype(np.float32, order="C")


@lru_cache(maxsize=64)
def _decimation(start: int, count: int, length: int, step: int) -> tuple[Array, Array]:
    centers = start + step * np.arange(-_COARSE_PAD, math.ceil(count / step) + _COARSE_PAD)
    taps = np.arange(-_BLUR_REACH * step, _BLUR_REACH * step + 1)
    weights = np.exp(-0.5 * (taps / step) ** 2)
    return _mirror(centers[:, None] + taps, length), np.tile(weights / weights.sum(), (len(centers), 1)).astype("f4")


@lru_cache(maxsize=64)
def _interpolation(count: int, step: int) -> tuple[Array, Array]:
    """Lagrange weights over six coarse samples."""
    whole, part = np.divmod(np.arange(count), step)
    weights = [
        math.prod((part / step - other) / (node - other) for other in _NODES if other != node) for node in _NODES
    ]
    return (whole + _COARSE_PAD - _PAD)[:, None] + _NODES, np.stack(weights, axis=1).astype(np.float32)


def _mixed(source: Array, recipe: tuple[Array, Array]) -> Array:
    out = _scratch.take(len(recipe[0]) * source.shape[1], np.float32).reshape(len(recipe[0]), -1)
    _mix_rows(source, *recipe, out)
    return out


def _transposed(source: Array) -> Array:
    out = _scratch.take(source.size, np.float32).reshape(source.shape[::-1])
    out[...] = source.T
    return out


@kernel
def _mix_rows(source: Array, rows: Array, weights: Array, out: Array) -> None:
    for target in range(len(out)):
        line = out[target]
        line[:] = 0
        for tap in range(0, rows.shape[1], 3):  # three at a time, to store less often; the last ones may be padding
            second, third = min(tap + 1, rows.shape[1] - 1), min(tap + 2, rows.shape[1] - 1)
            a, b, c = source[rows[target, tap]], source[rows[target, second]], source[rows[target, third]]
            weight_a = weights[target, tap]
            weight_b = weights[target, second] * np.float32(second > tap)
            weight_c = weights[target, third] * np.float32(third > second)
            for i in range(len(line)):
                line[i] += weight_a * a[i] + weight_b * b[i] + weight_c * c[i]


@kernel
def _laplacian(plane: Array, rows: int, stride: int, taps: Array, smooth: Array, curved: Array, out: Array) -> None:
    """Gₓₓ·G_y + Gₓ·G_yy of a flat plane with a border of _PAD. `out` starts at the first pixel inside the border."""
    # The max() calls change no value. Without them LLVM sees offsets that fall with `tap`, and does not vectorize.
    reach, origin, length = len(taps) - 1, _PAD * (stride + 1), rows * stride - 2 * _PAD
    for start in range(origin - reach * stride, origin + length + reach * stride, _CHUNK):
        for i in range(_CHUNK):
            smooth[_at(start + i)] = taps[0, 0] * plane[_at(start + i)]
            curved[_at(start + i)] = taps[0, 1] * plane[_at(start + i)]
        for tap in range(1, reach + 1):
            gaussian, second, left, right = taps[tap, 0], taps[tap, 1], max(start - tap, 0), start + tap
            for i in range(_CHUNK):
                pair = plane[_at(left + i)] + plane[_at(right + i)]
                smooth[_at(start + i)] += gaussian * pair
                curved[_at(start + i)] += second * pair
    for start in range(0, length, _CHUNK):
        at = origin + start
        for i in range(_CHUNK):
            out[_at(start + i)] = taps[0, 0] * curved[_at(at + i)] + taps[0, 1] * smooth[_at(at + i)]
        for tap in range(1, reach + 1):
            gaussian, second, up, down = taps[tap, 0], taps[tap, 1], max(at - tap * stride, 0), at + tap * stride
            for i in range(_CHUNK):
                across = gaussian * (curved[_at(up + i)] + curved[_at(down + i)])
                out[_at(start + i)] += across + second * (smooth[_at(up + i)] + smooth[_at(down + i)])


@kernel
def _keep_strongest(laplacian: Array, level: int, strength: Array, levels: Array) -> None:
    for row in range(len(strength)):
        for column in range(strength.shape[1]):
            value, best = abs(laplacian[row, column]), strength[row, column]
            # Levels come in ascending order. Written so, neither store is conditional, and the loop vectorizes.
            levels[row, column] = max(levels[row, column], np.uint8(level if value > best else 0))
            strength[row, column] = max(value, best) + np.float32(0)
