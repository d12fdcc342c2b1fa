"""The loops that describe an image by a few patches, and match the patches of many images.

A patch is 8 × 8 samples, scaled to a fixed length. Positions are in half pixels from the image's center, so that
flipping only changes a sign. An orientation is three bits: flip the rows, flip the columns, and then transpose.
"""

import numpy as np

from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.jit import inline, kernel

GRID = 6  # an image has one keypoint in each of GRID × GRID cells
KEYPOINTS = GRID * GRID
PATCHES = KEYPOINTS + 8  # the keypoints, and then the thumbnail in each orientation
Y, X, ORIENTATION, TOLERANCE = range(4)  # what is kept with a patch; a tolerance of 0 marks an unused one

_MARGIN = 4 + 7  # the reach of the band-pass filter and of a patch
SMALL = 4 * _MARGIN  # an image with a shorter side has too few keypoints to rely on
_LENGTH = 256
_KEYPOINT_TOLERANCE = int(2 * _LENGTH**2 * (1 - 0.85))  # squared distances, from correlations
_THUMBNAIL_TOLERANCE = int(2 * _LENGTH**2 * (1 - 0.97))
_DISTINCT = _KEYPOINT_TOLERANCE // 3
_RATIO = 0.4  # of the squared distance to the most similar patch in the same image
_MIN_OVERLAP = 0.52  # of the smaller image; tiles cut at half a tile's stride are not copies
_MAX_TRIES = 2  # of a patch, which a shared bar repeats in every image
_MIN_VOTES = 3
_MIN_VOTE_SHARE = 0.15
_MAX_IMBALANCE = 0.25


@inline
def _smooth(source: Array, step: int, target: Array) -> None:
    a, b, c, d, e = source, source[step:], source[2 * step :], source[3 * step :], source[4 * step :]
    middle = target[2 * step :]
    for i in range(len(e)):
        middle[i] = a[i] + e[i] + np.float32(4) * (b[i] + d[i]) + np.float32(6) * c[i]


@kernel
def band_pass(pixels: Array, width: int, detail: Array) -> None:
    """A Laplacian of Gaussian of flattened pixels, which it overwrites. It is wrong within 4 pixels of the edges."""
    _smooth(pixels, width, detail)
    _smooth(detail, 1, pixels)
    row = 2 * width
    up, left, center, right, down = pixels, pixels[row - 2 :], pixels[row:], pixels[row + 2 :], pixels[2 * row :]
    middle = detail[row:]
    for i in range(len(down)):
        middle[i] = np.float32(4) * center[i] - ((up[i] + down[i]) + (left[i] + right[i]))


@inline
def _turn(y: int, x: int, orientation: int) -> tuple[int, int]:
    y, x = -y if orientation & 1 else y, -x if orientation & 2 else x
    return (x, y) if orientation & 4 else (y, x)


@inline
def _turn_back(y: int, x: int, orientation: int) -> tuple[int, int]:
    return _turn(x, y, orientation & 3) if orientation & 4 else _turn(y, x, orientation)


@inline
def _store(samples: Array, orientation: int, patch: Array) -> None:
    energy = 1e-30
    for i in range(64):
        energy += samples[i] * samples[i]
    gain = _LENGTH / np.sqrt(energy)
    for i in range(64):
        y, x = _turn(2 * (i >> 3) - 7, 2 * (i & 7) - 7, orientation)
        patch[4 * (y + 7) + ((x + 7) >> 1)] = min(max(np.rint(gain * samples[i]), -127), 127)


@inline
def _distance(first: Array, second: Array) -> int:
    total = np.int32(0)
    for i in range(64):
        difference = np.int32(first[i] - second[i])
        total = np.int32(total + np.int32(difference * difference))
    return int(total)


@inline
def _limit_tolerances(patches: Array, points: Array) -> None:
    """Let a patch match only what is much nearer than its own image's other patches, as a weave's repeats are not."""
    for i in range(len(patches)):
        for j in range(i):
            limit = int(_RATIO * _distance(patches[i], patches[j]))
            points[i, TOLERANCE] = min(points[i, TOLERANCE], limit)
            points[j, TOLERANCE] = min(points[j, TOLERANCE], limit)


@inline
def _strongest_peak(detail: Array, top: int, bottom: int, left: int, right: int) -> tuple[int, int]:
    best, peak = np.float32(0), (0, 0)
    for y in range(top, bottom):
        row = detail[y, left:right]
        for column in range(len(row)):
            value, x = abs(row[column]), left + column
            if value > best and value >= max(
                abs(detail[y - 1, x]), abs(detail[y + 1, x]), abs(detail[y, x - 1]), abs(detail[y, x + 1])
            ):
                best, peak = value, (y, x)
    return peak


@kernel
def describe_keypoints(detail: Array, samples: Array, patches: Array, points: Array) -> None:
    """Take a patch at each cell's strongest peak, oriented by its own slope."""
    height, width = detail.shape
    rows, columns = height - 2 * _MARGIN, width - 2 * _MARGIN
    if rows < 1 or columns < 1:
        return
    for cell in range(KEYPOINTS):
        row, column = divmod(cell, GRID)
        top, bottom = _MARGIN + rows * row // GRID, _MARGIN + rows * (row + 1) // GRID
        left, right = _MARGIN + columns * column // GRID, _MARGIN + columns * (column + 1) // GRID
        y, x = _strongest_peak(detail, top, bottom, left, right)
        if y == 0:
            continue
        down, across = 0.0, 0.0
        for i in range(64):
            dy, dx = 2 * (i >> 3) - 7, 2 * (i & 7) - 7
            samples[i] = detail[y + dy, x + dx]
            down += samples[i] * dy
            across += samples[i] * dx
        orientation = (down < 0) + 2 * (across < 0) + 4 * (abs(down) < abs(across))
        _store(samples, orientation, patches[cell])
        points[cell, Y], points[cell, X] = 2 * y - (height - 1), 2 * x - (width - 1)
        points[cell, ORIENTATION], points[cell, TOLERANCE] = orientation, _KEYPOINT_TOLERANCE
    _limit_tolerances(patches[:KEYPOINTS], points)


@inline
def _shrink(pixels: Array, target: Array) -> None:
    """Fill each target row with a mean of the rows about its place, under a triangular weight."""
    spacing = len(pixels) / (len(target) + 1)
    for n in range(len(target)):
        mean, total = target[n], 0.0
        for y in range(int(n * spacing), min(int((n + 2) * spacing) + 1, len(pixels))):
            weight, row = np.float32(max(0.0, 1 - abs((y + 0.5) / spacing - (n + 1)))), pixels[y]
            total += float(weight)
            for x in range(len(row)):
                mean[x] += weight * row[x]
        for x in range(len(mean)):
            mean[x] /= np.float32(total)


@kernel
def describe_thumbnail(
    pixels: Array, strips: Array, small: Array, samples: Array, patches: Array, points: Array
) -> None:
    """Rank the Laplacian of a 10 × 10 thumbnail. With ranks, a bar or a vignette cannot outweigh the rest."""
    _shrink(pixels, strips)
    _shrink(strips.T, small)
    slopes, ranks = samples[:64], samples[64:]
    for i in range(64):
        y, x = 1 + (i >> 3), 1 + (i & 7)
        slopes[i] = 4 * small[x, y] - (small[x - 1, y] + small[x + 1, y] + small[x, y - 1] + small[x, y + 1])
    for i in range(64):
        rank = 0
        for j in range(64):
            rank += int(slopes[j] < slopes[i]) - int(slopes[j] > slopes[i])
        ranks[i] = rank
    for orientation in range(8):
        _store(ranks, orientation, patches[KEYPOINTS + orientation])
        points[KEYPOINTS + orientation, ORIENTATION] = orientation
        points[KEYPOINTS + orientation, TOLERANCE] = _THUMBNAIL_TOLERANCE
    _limit_tolerances(patches[KEYPOINTS:], points[KEYPOINTS:])


@kernel
def sort_keys(patches: Array, signs: Array, hashes: Array) -> None:
    """Each patch's signs as bits, and a hash of its exact values."""
    for n in range(len(patches)):
        bits, mixed = 0, 0
        for i in range(64):
            bits = 2 * bits + (patches[n, i * 27 % 64] > 0)  # samples far apart are nearly independent
            mixed = (mixed + patches[n, i]) * 6364136223846793005
        signs[n], hashes[n] = bits, mixed


@inline
def _alike(patches: Array, points: Array, a: int, b: int) -> bool:
    return bool(_distance(patches[a], patches[b]) < min(points[a, TOLERANCE], points[b, TOLERANCE]))


@inline
def _place(points: Array, n: int, orientation: int) -> tuple[int, int]:
    return _turn(int(points[n, Y]), int(points[n, X]), orientation)


@inline
def _oriented_shape(shape: Array, orientation: int) -> tuple[int, int]:
    return (shape[1], shape[0]) if orientation & 4 else (shape[0], shape[1])


@inline
def _keypoint_near(points: Array, image: int, y: int, x: int) -> int:
    """The image's keypoint within a pixel of this position, or -1."""
    for n in range(image * PATCHES, image * PATCHES + KEYPOINTS):
        if max(abs(points[n, Y] - y), abs(points[n, X] - x)) <= 2:
            return n
    return -1


@inline
def _vote(patches: Array, points: Array, shapes: Array, a: int, b: int) -> tuple[int, int, int]:
    """Lay two images over each other at patches a and b: how many keypoints agree, and the shift that they give."""
    first, second = a // PATCHES, b // PATCHES
    turn_a, turn_b = points[a, ORIENTATION], points[b, ORIENTATION]
    (ay, ax), (by, bx) = _place(points, a, turn_a), _place(points, b, turn_b)
    dy, dx = ay - by, ax - bx
    (ah, aw), (bh, bw) = _oriented_shape(shapes[first], turn_a), _oriented_shape(shapes[second], turn_b)
    top, bottom, left, right = max(-ah, dy - bh), min(ah, dy + bh), max(-aw, dx - bw), min(aw, dx + bw)
    if (bottom - top) * (right - left) < 4 * _MIN_OVERLAP * min(ah * aw, bh * bw):
        return 0, 0, 0
    count = against = all_y = all_x = votes = votes_y = votes_x = shift_y = shift_x = 0
    for i in range(first * PATCHES, first * PATCHES + KEYPOINTS):
        y, x = _place(points, i, turn_a)
        if points[i, TOLERANCE] == 0 or min(y - top, bottom - y, x - left, right - x) < 2 * _MARGIN:
            continue
        count, all_y, all_x = count + 1, all_y + y, all_x + x
        v, u = _turn_back(y - dy, x - dx, turn_b)
        j = _keypoint_near(points, second, v, u)
        if j < 0:
            continue
        distance, tolerance = _distance(patches[i], patches[j]), min(points[i, TOLERANCE], points[j, TOLERANCE])
        if a % PATCHES >= KEYPOINTS and tolerance > _DISTINCT:
            distance = 0  # the thumbnails agree, so it is enough that distinct peaks line up; noise may turn a patch
        against += distance > 2 * tolerance  # as in two tiles of a weave, whose peaks line up but differ in noise
        if distance < tolerance:
            v, u = _place(points, j, turn_b)
            votes, votes_y, votes_x = votes + 1, votes_y + y, votes_x + x
            shift_y, shift_x = shift_y + y - v, shift_x + x - u
    if votes < max(_MIN_VOTES, _MIN_VOTE_SHARE * count, against):
        return 0, 0, 0
    # Votes from one side alone come from a shared bar or label.
    lean_y, lean_x = votes_y / votes - all_y / count, votes_x / votes - all_x / count
    if max(abs(lean_y) / (bottom - top), abs(lean_x) / (right - left)) > _MAX_IMBALANCE:
        return 0, 0, 0
    return votes, round((shift_y / votes + ah - bh) / 2), round((shift_x / votes + aw - bw) / 2)


@inline
def _thumbnails_suffice(shapes: Array, a: int, b: int) -> bool:
    """Whether these are thumbnails of images whose keypoints cannot agree: resized ones, or very small ones."""
    first, second = shapes[a // PATCHES], shapes[b // PATCHES]
    resized = first[0] + first[1] != second[0] + second[1]
    return bool(a % PATCHES >= KEYPOINTS and (resized or min(first[0], first[1]) < SMALL))


@kernel
def match_neighbors(
    patches: Array, points: Array, shapes: Array, order: Array, count: int, reach: int, matches: Array
) -> int:
    """Compare the first `count` patches of `order` with the next `reach` each, and return how many found a match.

    A match is two patches, their votes (0 if only thumbnails agree), and the second image's top and left in the first.
    """
    total = 0
    for position in range(count):
        a, tries = order[position], 0
        for b in order[position + 1 : position + 1 + reach]:
            if a // PATCHES == b // PATCHES or not _alike(patches, points, a, b):
                continue
            votes, top, left = _vote(patches, points, shapes, a, b)
            if votes or _thumbnails_suffice(shapes, a, b):
                match = matches[total]
                match[0], match[1], match[2], match[3], match[4] = a, b, votes, top, left
                total += 1
                break
            tries += 1
            if tries == _MAX_TRIES:
                break
    return total
