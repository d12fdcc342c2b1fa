"""Finding the images that are copies of one picture.

A fingerprint holds patches around an image's keypoints, which survive cropping, and a thumbnail, which survives
resizing. Sorting all patches brings similar ones together, so only neighbors are compared. The few pairs of images
whose patches agree are loaded, and their pixels decide.
"""

import hashlib
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.tasks import check_cancelled

_WINDOW = 1024  # keypoints and verification use at most this many rows and columns, at the center
_THUMBNAIL_SOURCE = 2048  # a longer side is subsampled for the thumbnail and the digest
_KEY_BITS = 32
_MIN_REACH, _MAX_REACH = 3, 256
_COMPARISONS = 500_000  # a sort; a small set can afford to look further than _MIN_REACH
_BATCH = 65_536
_MAX_FAILURES = 3
_MIN_SIDE = 16  # smaller images are copies only if identical
_MIN_CORRELATION = 0.98  # second photographs of a surface reach 0.97; JPEG at quality 60 usually keeps 0.99
_MIN_BLOCK_CORRELATION, _MIN_BLOCK_SHARE = 0.5, 0.8
_FLAT = 1e-7  # of the strongest block's energy
_MIN_COHERENCE = 0.6


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """What `find_duplicates` needs to know of an image."""

    shape: Array
    digest: Array
    patches: Array
    points: Array

    @property
    def nbytes(self) -> int:
        return self.shape.nbytes + self.digest.nbytes + self.patches.nbytes + self.points.nbytes


class _Candidate(NamedTuple):
    first: int
    second: int
    first_orientation: int
    second_orientation: int
    votes: int  # 0 where only the thumbnails agree, and the images are to be laid edge to edge
    top: int
    left: int


def fingerprint(grey: Array) -> Fingerprint:
    """Describe a 2-D image of any real type in under 4 KB."""
    from lbpstudio.images import duplicate_kernels as kernels

    patches, points = np.zeros((kernels.PATCHES, 64), np.int8), np.zeros((kernels.PATCHES, 4), np.int16)
    height, width = grey.shape
    sampled = np.ascontiguousarray(grey[:: 1 + height // _THUMBNAIL_SOURCE, :: 1 + width // _THUMBNAIL_SOURCE])
    digest = np.frombuffer(hashlib.sha256(sampled.data).digest(), np.uint8)
    if min(height, width) >= _MIN_SIDE:
        pixels, samples = _as_float(sampled), np.empty(128)
        strips, small = np.zeros((10, pixels.shape[1]), np.float32), np.zeros((10, 10))
        kernels.describe_thumbnail(pixels, strips, small, samples, patches, points)
        if max(height, width) > _WINDOW:
            pixels = _as_float(_center(grey))
        kernels.describe_keypoints(_band_pass(pixels), samples, patches, points)
    return Fingerprint(np.array(grey.shape), digest, patches, points)


def find_duplicates(fingerprints: Sequence[Fingerprint], load: Callable[[int], Array]) -> list[tuple[int, int]]:
    """Pairs of positions that show the same picture: just enough pairs to connect each set of copies.

    `load` gives the image at a position again. It is not called for identical images.
    """
    # The next import enters this package by a submodule, which fails if another thread is just loading the package.
    import scipy.spatial  # noqa: F401
    from scipy.cluster.hierarchy import DisjointSet

    pairs = []
    first_seen: dict[bytes, int] = {}
    for position, item in enumerate(fingerprints):
        first = first_seen.setdefault(item.shape.tobytes() + item.digest.tobytes(), position)
        if first != position:
            pairs.append((first, position))
    distinct = list(first_seen.values())
    if len(distinct) < 2:
        return pairs

    copies = DisjointSet(distinct)
    failures: Counter[int] = Counter()
    for candidate in _candidates([fingerprints[position] for position in distinct]):
        a, b = distinct[candidate.first], distinct[candidate.second]
        # The likeliest candidates come first, so giving up on an image loses little and keeps the loads linear.
        if copies.connected(a, b) or max(failures[a], failures[b]) >= _MAX_FAILURES:
            continue
        check_cancelled()
        if _same_picture(*_align(load(a), load(b), candidate)):
            copies.merge(a, b)
            pairs.append((min(a, b), max(a, b)))
        else:
            failures.update((a, b))
    return sorted(pairs)


def _center(image: Array) -> Array:
    """The middle of a large image, cut equally on opposite sides."""
    top, left = (max(0, side - _WINDOW) // 2 for side in image.shape)
    return image[top : image.shape[0] - top, left : image.shape[1] - left]


def _as_float(image: Array) -> Array:
    """A float32 copy that keeps the contrast whatever the range, with the median in place of missing values."""
    if image.dtype.kind != "f" and image.itemsize <= 2:
        return image.astype(np.float32, order="C")
    low, high = float(image.min()), float(image.max())
    if not math.isfinite(low) or not math.isfinite(high):
        finite = np.isfinite(image)
        return _as_float(np.where(finite, image, np.median(image[finite]) if finite.any() else 0))
    values = np.subtract(image, low, dtype=np.float64, order="C")
    values *= 1 / (high - low or 1)
    return values.astype(np.float32)


def _band_pass(pixels: Array) -> Array:
    """The detail at a scale of about six pixels, which JPEG keeps and shading lacks. It overwrites `pixels`."""
    from lbpstudio.images import duplicate_kernels as kernels

    detail = np.zeros_like(pixels)
    kernels.band_pass(pixels.ravel(), pixels.shape[1], detail.ravel())
    return detail


def _candidates(fingerprints: list[Fingerprint]) -> Iterator[_Candidate]:
    """The pairs whose patches agree, most votes first: each pair at most once with votes and once without."""
    from lbpstudio.images import duplicate_kernels as kernels

    patches = np.concatenate([item.patches for item in fingerprints])
    points = np.concatenate([item.points for item in fingerprints])
    shapes = np.array([item.shape for item in fingerprints])
    usable = np.flatnonzero(points[:, kernels.TOLERANCE])
    is_keypoint = usable % kernels.PATCHES < kernels.KEYPOINTS
    batches, buffer = [np.empty((0, 5), np.int64)], np.empty((_BATCH, 5), np.int64)
    for keys in _sort_keys(patches):
        for members in (usable[is_keypoint], usable[~is_keypoint]):
            # Sorting keys with their positions in the low bits is several times faster than argsort.
            order = np.sort(keys[members] << _KEY_BITS | members) & (2**_KEY_BITS - 1)
            reach = min(max(_COMPARISONS // (len(order) + 1), _MIN_REACH), _MAX_REACH)
            for start in range(0, len(order), _BATCH):
                check_cancelled()
                rest = order[start:]
                total = kernels.match_neighbors(patches, points, shapes, rest, min(_BATCH, len(rest)), reach, buffer)
                batches.append(buffer[:total].copy())

    matches = np.concatenate(batches)
    matches = matches[np.argsort(-matches[:, 2], kind="stable")]
    images = matches[:, :2] // kernels.PATCHES
    pair_ids = 2 * (images.min(axis=1) * len(fingerprints) + images.max(axis=1)) + (matches[:, 2] > 0)
    best = np.sort(np.unique(pair_ids, return_index=True)[1])
    rows = np.hstack([images[best], points[matches[best, :2], kernels.ORIENTATION], matches[best, 2:]])
    return (_Candidate(*row.tolist()) for row in rows)


def _sort_keys(patches: Array) -> Iterator[Array]:
    """Several keys for each patch: a hash for lossless copies, and runs of signs, of which one may survive noise."""
    from lbpstudio.images import duplicate_kernels as kernels

    signs, hashes = np.empty((2, len(patches)), np.int64)
    kernels.sort_keys(patches, signs, hashes)
    yield hashes >> _KEY_BITS
    yield signs >> _KEY_BITS
    yield signs >> 16
    yield signs


def _orient(image: Array, orientation: int) -> Array:
    flipped = image[:: -1 if orientation & 1 else 1, :: -1 if orientation & 2 else 1]
    return flipped.T if orientation & 4 else flipped


def _align(first: Array, second: Array, candidate: _Candidate) -> tuple[Array, Array]:
    """The part that two images share, pixel for pixel."""
    from PIL import Image

    first, second = _orient(first, candidate.first_orientation), _orient(second, candidate.second_orientation)
    top, left = candidate.top, candidate.left
    first, second = first[max(top, 0) :, max(left, 0) :], second[max(-top, 0) :, max(-left, 0) :]
    height, width = map(min, first.shape, second.shape)
    if candidate.votes:
        first, second = first[:height, :width], second[:height, :width]
    else:
        first, second = (
            np.asarray(Image.fromarray(_as_float(image)).resize((width, height), Image.Resampling.BICUBIC))
            for image in (first, second)
        )
    return _as_float(_center(first)), _as_float(_center(second))


def _same_picture(first: Array, second: Array) -> bool:
    """Whether two aligned images agree closely, in every part, and at every frequency that JPEG keeps."""
    from scipy.ndimage import gaussian_filter

    from lbpstudio.images.duplicate_kernels import SMALL

    if min(first.shape) < _MIN_SIDE:
        return False
    if min(first.shape) < SMALL and _fits_elsewhere(first[:SMALL, :SMALL], second[:SMALL, :SMALL]):
        return False
    halved = _block_sums(np.stack([first, second]), 2).astype(np.float64)
    halved -= halved.mean(axis=(1, 2), keepdims=True)
    smooth = gaussian_filter(halved, 0.9, axes=(1, 2))

    # Another light or a second scan changes even the coarse detail, which saving again hardly does.
    a, b = smooth - gaussian_filter(halved, 3, axes=(1, 2))
    if np.sum(a * b) <= _MIN_CORRELATION * np.sqrt(np.sum(a * a) * np.sum(b * b)):
        return False

    # A shared bar or black corners can outweigh a faint specimen, so each block that is not flat counts equally.
    a, b = smooth - gaussian_filter(smooth, 0.9, axes=(1, 2))
    ab, aa, bb = _block_sums(np.stack([a * b, a * a, b * b]), _MIN_SIDE // 2)
    textured = (aa > _FLAT * aa.max()) | (bb > _FLAT * bb.max())
    agreeing = ab > _MIN_BLOCK_CORRELATION * np.sqrt(aa * bb)
    if np.count_nonzero(agreeing & textured) < _MIN_BLOCK_SHARE * np.count_nonzero(textured):
        return False

    # Tiles of one weave agree only at its harmonics, so each frequency counts equally.
    height, width = halved.shape[1:]
    a, b = np.fft.rfft2(halved * np.outer(np.hanning(height), np.hanning(width)))
    band = np.hypot(np.fft.fftfreq(height)[:, None], np.fft.rfftfreq(width)) < 0.25
    return bool(np.cos(np.angle(a[band] * b[band].conj())).mean() > _MIN_COHERENCE)


def _fits_elsewhere(first: Array, second: Array) -> bool:
    """Whether one image's corner fits the other about as well after a shift. Keypoints tell this for larger images."""
    corner = first[: len(first) // 2, : first.shape[1] // 2]
    windows = np.lib.stride_tricks.sliding_window_view(second, corner.shape).astype(np.float64)
    windows -= windows.mean(axis=(2, 3), keepdims=True)
    corner = corner - corner.mean(dtype=np.float64)
    lengths = np.sqrt(np.sum(windows**2, axis=(2, 3)) * np.sum(corner**2))
    misfit = 1 - np.tensordot(windows, corner) / np.maximum(lengths, 1e-30)
    return bool(2 * misfit[0, 0] > misfit.ravel()[1:].min())


def _block_sums(images: Array, size: int) -> Array:
    rows, columns = (side // size * size for side in images.shape[1:])
    strips = np.sum([images[:, start:rows:size] for start in range(size)], axis=0)
    return np.asarray(np.sum([strips[:, :, start:columns:size] for start in range(size)], axis=0))
