"""The compiled loops of texture maps. A grid is rows × columns × channels of float32, and NaN is a missing pixel."""

import numpy as np

from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.jit import inline, kernel

BORDER = 2  # of missing pixels, around a plane whose patterns are counted
CODES = 10  # rotation-invariant uniform patterns of eight neighbors
RING_SUMS = 2 * CODES + 3  # each code's count, each code's contrast, and the structure tensor
_TIE = np.float32(1e-4)  # of the references' spread; a smaller difference is rounding
_INCOMPLETE = np.float32(0.01)  # the weight of a ring with missing neighbors, which counts only where no other does
_ZERO, _ONE, _QUARTER, _EIGHTH = np.float32(0), np.float32(1), np.float32(0.25), np.float32(0.125)
_UNIFORM = np.array(
    [code.bit_count() if (code ^ (code >> 1 | (code & 1) << 7)).bit_count() <= 2 else 9 for code in range(256)],
    np.uint8,
)


@inline
def _known(difference: np.float32) -> np.float32:
    return difference if difference == difference else _ZERO


@inline
def _between(rows: Array, far: int, near: int, x: int, share: np.float32, out: Array) -> None:
    """Two neighboring rows and columns, interpolated at `share` of the way to the far ones."""
    rest, step = _ONE - share, 1 if x > BORDER else -1
    a, b, c, d = rows[far, x:], rows[far, x - step :], rows[near, x:], rows[near, x - step :]
    for i in range(len(out)):
        out[i] = share * (share * a[i] + rest * b[i]) + rest * (share * c[i] + rest * d[i])


@kernel
def count_rings(plane: Array, radius: int, shift: int, work: Array, codes: Array, sums: Array) -> None:
    """Add each pixel's ring of radius 1 or 2 to its cell of 2**shift pixels. `work` is 9 rows of the plane's width."""
    width, share = plane.shape[1] - 2 * BORDER, np.float32(radius * 0.5**0.5 - (radius - 1))
    left, right = BORDER - radius, BORDER + radius
    for y in range(BORDER, len(plane) - BORDER):
        _between(plane, y - radius, y - radius + 1, right, share, work[0])
        _between(plane, y - radius, y - radius + 1, left, share, work[1])
        _between(plane, y + radius, y + radius - 1, left, share, work[2])
        _between(plane, y + radius, y + radius - 1, right, share, work[3])
        centers, east, west = plane[y, BORDER:], plane[y, right:], plane[y, left:]
        north, south = plane[y - radius, BORDER:], plane[y + radius, BORDER:]
        for x in range(width):
            c = centers[x]
            d0, d2, d4, d6 = east[x] - c, north[x] - c, west[x] - c, south[x] - c
            d1, d3, d5, d7 = work[0, x] - c, work[1, x] - c, work[2, x] - c, work[3, x] - c
            total = d0 + d1 + d2 + d3 + d4 + d5 + d6 + d7
            weight = _ONE if total == total else _INCOMPLETE if c == c else _ZERO
            d0, d1, d2, d3 = _known(d0), _known(d1), _known(d2), _known(d3)
            d4, d5, d6, d7 = _known(d4), _known(d5), _known(d6), _known(d7)
            low = (d0 > -_TIE) + 2 * (d1 > -_TIE) + 4 * (d2 > -_TIE) + 8 * (d3 > -_TIE)
            codes[x] = low + 16 * (d4 > -_TIE) + 32 * (d5 > -_TIE) + 64 * (d6 > -_TIE) + 128 * (d7 > -_TIE)
            contrast = abs(d0) + abs(d1) + abs(d2) + abs(d3) + abs(d4) + abs(d5) + abs(d6) + abs(d7)
            across, rising, down, falling = d0 * d0 + d4 * d4, d1 * d1 + d5 * d5, d2 * d2 + d6 * d6, d3 * d3 + d7 * d7
            work[4, x], weight = weight, weight * _EIGHTH
            work[5, x] = weight * contrast
            work[6, x] = weight * (across + rising + down + falling)
            work[7, x] = weight * (across - down)
            work[8, x] = weight * (rising - falling)
        cells = sums[(y - BORDER) >> shift]
        for x in range(width):
            cell, code = np.uintp(x >> shift), np.uintp(_UNIFORM[codes[x]])
            cells[cell, code] += work[4, x]
            cells[cell, code + np.uintp(CODES)] += work[5, x]
            cells[cell, 2 * CODES] += work[6, x]
            cells[cell, 2 * CODES + 1] += work[7, x]
            cells[cell, 2 * CODES + 2] += work[8, x]


@kernel
def ring_features(sums: Array, floor: np.float32, directed: bool, first: int, out: Array) -> None:
    """For rows of sums: the roots of the shares, the contrast's logarithm and evenness, and how aligned it is."""
    tiny = np.float32(1e-12)
    for n in range(len(sums)):
        cell, row, count, contrast = sums[n], out[n, first:], tiny, tiny
        for code in range(CODES):
            count += cell[code]
            contrast += cell[CODES + code]
        contrast += floor * count
        per_count, per_contrast = _ONE / count, _ONE / contrast
        for code in range(CODES):
            row[code] = np.sqrt(cell[code] * per_count)
            row[CODES + code] = np.sqrt(cell[CODES + code] * per_contrast)
        energy = cell[2 * CODES] + floor * floor * count
        row[2 * CODES] = np.log(contrast * per_count)
        row[2 * CODES + 1] = contrast * per_count / np.sqrt(energy * per_count)
        straight, slanted = cell[2 * CODES + 1] / energy, cell[2 * CODES + 2] / energy
        row[2 * CODES + 2] = straight if directed else np.sqrt(straight * straight + slanted * slanted)
        row[2 * CODES + 3] = slanted if directed else _ZERO


@kernel
def blur(rows: Array, channels: int, line: Array, out: Array) -> None:
    """1-2-1 both ways, with zeros outside. The grid's rows are flat, and `line` has a zero cell at each end."""
    length = rows.shape[1]
    middle, after = line[channels:], line[2 * channels :]
    for y in range(len(rows)):
        above, here, below, row = rows[max(y - 1, 0)], rows[y], rows[min(y + 1, len(rows) - 1)], out[y]
        up, down = _ONE if y else _ZERO, _ONE if y + 1 < len(rows) else _ZERO
        for i in range(length):
            middle[i] = up * above[i] + (here[i] + here[i]) + down * below[i]
        for i in range(length):
            row[i] = (line[i] + (middle[i] + middle[i]) + after[i]) * np.float32(1 / 16)


@kernel
def add_doubled(coarse: Array, top: int, least: np.float32, line: Array, out: Array) -> None:
    """Add the grid, interpolated to cells of half the side, to `out`, which begins at row `top` of those.

    Sums are raised to `least`, which saves the network's rectifier a pass over them.
    """
    rows, columns, channels = coarse.shape
    most = _ONE - _QUARTER
    for y in range(len(out)):
        near = (top + y) >> 1
        far = min(max(near + 2 * ((top + y) & 1) - 1, 0), rows - 1)
        for x in range(columns):
            for k in range(channels):
                line[x, k] = most * coarse[near, x, k] + _QUARTER * coarse[far, x, k]
        for x in range(2 * columns):
            here, beside = np.uintp(x >> 1), np.uintp(min(max((x >> 1) + 2 * (x & 1) - 1, 0), columns - 1))
            for k in range(channels):
                total = out[y, x, k] + most * line[here, k] + _QUARTER * line[beside, k]
                out[y, x, k] = total if total > least else least


@kernel
def gather(grid: Array, cell: int, points: Array, first: int, out: Array) -> None:
    """Interpolate the grid at pixels, into the columns of `out` from `first` on."""
    rows, columns, channels = grid.shape
    for n in range(len(points)):
        y = min(max((points[n, 0] + 0.5) / cell - 0.5, 0), rows - 1)
        x = min(max((points[n, 1] + 0.5) / cell - 0.5, 0), columns - 1)
        top, left = int(y), int(x)
        bottom, right, down, across = min(top + 1, rows - 1), min(left + 1, columns - 1), y - top, x - left
        a, b, c, d, row = grid[top, left], grid[top, right], grid[bottom, left], grid[bottom, right], out[n, first:]
        v, u = np.float32(down), np.float32(across)
        for k in range(channels):
            upper = a[k] + u * (b[k] - a[k])
            row[k] = upper + v * (c[k] + u * (d[k] - c[k]) - upper)


@kernel
def winners(votes: Array, line: Array, work: Array, out: Array) -> None:
    """Each pixel's strongest class. `votes` is classes × rows × columns in cells of two; `work` is 3 rows of pixels."""
    classes, rows, columns = votes.shape
    most, inner, after = _ONE - _QUARTER, line[1:], line[2:]
    values, best, winner = work[0], work[1], work[2]
    for y in range(len(out)):
        far = min(max((y >> 1) + 2 * (y & 1) - 1, 0), rows - 1)
        best[:] = -1
        for k in range(classes):
            here, there, number = votes[k, y >> 1], votes[k, far], np.float32(k)
            for x in range(columns):
                inner[x] = most * here[x] + _QUARTER * there[x]
            line[0], line[columns + 1] = line[1], line[columns]
            for x in range(columns):
                values[2 * x] = most * inner[x] + _QUARTER * line[x]
                values[2 * x + 1] = most * inner[x] + _QUARTER * after[x]
            for x in range(2 * columns):
                value, highest, so_far = values[x], best[x], winner[x]
                winner[x], best[x] = number if value > highest else so_far, value if value > highest else highest
        labels = out[y]
        for x in range(2 * columns):
            labels[x] = winner[x]


@kernel
def blend(rows: Array, picks: Array, shares: Array, starts: Array, strays: Array, out: Array) -> None:
    """Add to `out` one row, moved towards a second by a share for each level, and the difference of two more."""
    for n in range(len(out)):
        for level in range(len(starts) - 1):
            first, share, stray = starts[level], shares[n, level], strays[n]
            a, b = rows[picks[n, 0], first:], rows[picks[n, 1], first:]
            c, d, row = rows[picks[n, 2], first:], rows[picks[n, 3], first:], out[n, first:]
            for k in range(starts[level + 1] - first):
                row[k] += a[k] + share * (b[k] - a[k]) + stray * (c[k] - d[k])


@kernel
def adam(values: Array, slopes: Array, means: Array, squares: Array, rate: np.float32, kept: np.float32) -> None:
    """One step, in which the values also shrink to the share `kept`."""
    for i in range(len(values)):
        means[i] += np.float32(0.1) * (slopes[i] - means[i])
        squares[i] += np.float32(0.01) * (slopes[i] * slopes[i] + np.float32(1e-12) - squares[i])
        values[i] = kept * values[i] - rate * means[i] / np.sqrt(squares[i])


@kernel
def spread(looks: Array, seeds: Array, reach: int, tolerance: np.float32, out: Array) -> None:
    """Raise `out[class]` around each seed (row, column, class) to how near and how like the seed a cell is."""
    rows, columns, channels = looks.shape
    for n in range(len(seeds)):
        row, column, pull = seeds[n, 0], seeds[n, 1], out[seeds[n, 2]]
        seed = looks[row, column]
        for y in range(max(row - reach, 0), min(row + reach + 1, rows)):
            for x in range(max(column - reach, 0), min(column + reach + 1, columns)):
                near = _ONE - np.float32(((y - row) ** 2 + (x - column) ** 2) / reach**2)
                if near > _ZERO and near * near > pull[y, x]:
                    look, apart = looks[y, x], _ZERO
                    for k in range(channels):
                        apart += (look[k] - seed[k]) * (look[k] - seed[k])
                    like = max(_ONE - apart / tolerance, _ZERO)
                    pull[y, x] = max(pull[y, x], near * near * like * like)
