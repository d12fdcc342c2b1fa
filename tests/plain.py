"""The definitions, stated as plainly as NumPy and SciPy allow. The kernels are checked against these.

They assume ordinary grey values, for which a fixed allowance tells a tie from a difference.
"""

import functools
import math

import numpy as np
from scipy import fft, ndimage, special

TIE = 1e-10


def offsets(points, radius, shape="circle", cross=None, degrees=0):
    angles = 2 * np.pi * np.arange(points) / points
    if shape in ("square", "blocks"):
        return [(radius * round(-np.sin(angle)), radius * round(np.cos(angle))) for angle in angles]
    spots = (radius * np.cos(angles) + 1j * (cross or radius) * np.sin(angles)) * np.exp(1j * np.radians(degrees))
    return [(-spot.imag, spot.real) for spot in spots]


def sample(image, where):
    """neighbors × rows × columns, bilinear, over the mirrored image."""
    pad = math.ceil(np.abs(where).max()) + 1
    padded, (rows, columns) = np.pad(image, pad, "symmetric"), image.shape

    def shifted(down, right):
        return padded[pad + down : pad + down + rows, pad + right : pad + right + columns]

    samples = []
    for y, x in where:
        top, left = math.floor(y), math.floor(x)
        upper, lower = (
            shifted(r, left) + (x - left) * (shifted(r, left + 1) - shifted(r, left)) for r in (top, top + 1)
        )
        samples.append(upper + (y - top) * (lower - upper))
    return np.array(samples)


def support(image, radius, points):
    half_arc = radius * np.pi / points
    sigma = half_arc / (np.sqrt(2) * special.erfinv(0.99))
    x = np.arange(-math.ceil(half_arc), math.ceil(half_arc) + 1)
    taps = special.erf((x + 0.5) / (sigma * np.sqrt(2))) - special.erf((x - 0.5) / (sigma * np.sqrt(2)))
    return ndimage.correlate1d(ndimage.correlate1d(image, taps / taps.sum(), 0), taps / taps.sum(), 1)


def pack(bits):
    return sum(bit.astype(np.int64) << p for p, bit in enumerate(bits))


def at_least(a, b):
    return a >= b - TIE


def codes(variant, center, ring, t=0, counted=...):
    """Each part's code, from the centers and their samples."""
    d, half = ring - center, len(ring) // 2
    match variant:
        case "lbp":
            return {"pattern": pack(at_least(d, t))}
        case "fuzzy":
            return {"pattern": pack(at_least(d, 0))}
        case "ltp":
            return {"upper": pack(~at_least(t, d)), "lower": pack(~at_least(d, -t))}
        case "ni":
            return {"pattern": pack(at_least(ring, ring.mean(axis=0)))}
        case "median":
            return {"pattern": pack(at_least(ring, np.median([*ring, center], axis=0)))}
        case "centralized":
            top = at_least(abs(center - np.mean([*ring, center], axis=0)), t)
            return {"pattern": pack([*at_least(abs(ring[:half] - ring[half:]), t), top])}
        case "clbp":
            return {
                "sign": pack(at_least(d, 0)),
                "magnitude": pack(at_least(abs(d), abs(d).mean(axis=0)[counted].mean())),
                "center": pack([at_least(center, center[counted].mean())]),
            }
        case "census":
            return {"pattern": pack(d < 0)}
        case "rank":
            return {"rank": (d < 0).sum(axis=0)}


def contrast(measure, center, ring):
    if measure == "var":
        return ring.var(axis=0)
    bright = at_least(ring, center)
    above, below, count = (ring * bright).sum(axis=0), (ring * ~bright).sum(axis=0), bright.sum(axis=0)
    if measure == "ci":
        return above - below
    means = above / np.maximum(count, 1) - below / np.maximum(len(ring) - count, 1)
    return np.where((count == 0) | (count == len(ring)), 0, means)


def fuzzy_counts(center, ring, t):
    membership = np.clip(0.5 + (ring - center) / (2 * t), 0, 1)
    return np.array(
        [
            np.prod([m if code >> p & 1 else 1 - m for p, m in enumerate(membership)], axis=0)
            for code in range(2 ** len(ring))
        ]
    )


def mrelbp(image, radii=(2, 4, 6, 8), windows=(3, 5, 7, 9)):
    """The center, neighbor and radial codes of each radius."""
    image, margin = image.astype(float), radii[-1] + windows[-1] // 2
    center = ndimage.median_filter(image, 3)
    inner, by_radius = center, []
    for radius, window in zip(radii, windows, strict=True):
        ring = sample(ndimage.median_filter(image, window), offsets(8, radius))
        bright = at_least(center, center[margin:-margin, margin:-margin].mean())
        by_radius.append((pack([bright]), pack(at_least(ring, ring.mean(axis=0))), pack(at_least(ring, inner))))
        inner = ring
    return by_radius


def mrelbp_histogram(image):
    riu2 = table("riu2", 8)
    keys = [
        (100 * center + 10 * riu2[neighbor] + riu2[radial])[12:-12, 12:-12]
        for center, neighbor, radial in mrelbp(image)
    ]
    return np.concatenate([shares(key, 200) for key in keys]) / 4


def rotations(code, bits):
    return [(code >> turn | code << (bits - turn)) & (2**bits - 1) for turn in range(bits)]


@functools.cache
def smallest_rotations(bits):
    return {code: rank for rank, code in enumerate(sorted({min(rotations(code, bits)) for code in range(2**bits)}))}


def label(mapping, code, bits):
    ones, uniform = code.bit_count(), (code ^ rotations(code, bits)[1 % bits]).bit_count() <= 2
    match mapping:
        case "none":
            return code
        case "min":
            return smallest_rotations(bits)[min(rotations(code, bits))]
        case "riu2":
            return ones if uniform else bits + 1
        case "number":
            return ones if uniform else max(ones, bits - ones)
        case "u2":
            order = [0, *(turned for n in range(1, bits) for turned in rotations(2**n - 1, bits)), 2**bits - 1]
            return order.index(code) if uniform else len(order)
        case "nearest":

            def badness(n):
                return min((code ^ turned).bit_count() for turned in rotations(2**n - 1, bits)), abs(n - ones), n

            return min(range(bits + 1), key=badness)


@functools.cache
def table(mapping, bits):
    return np.array([label(mapping, code, bits) for code in range(2**bits)])


def shares(labels, bins):
    return np.bincount(labels.ravel(), minlength=bins) / labels.size


def distance(name, query, reference):
    both = query + reference
    return {
        "intersection": lambda: 1 - np.minimum(query, reference).sum(),
        "chi2": lambda: ((query - reference)[both > 0] ** 2 / both[both > 0]).sum(),
        "hellinger": lambda: np.sqrt(max(0, 1 - np.sqrt(query * reference).sum())),
        "cityblock": lambda: abs(query - reference).sum(),
        "euclidean": lambda: np.sqrt(((query - reference) ** 2).sum()),
        "log-likelihood": lambda: -(query * np.log(reference + 1e-9)).sum(),
        "kl": lambda: (reference * np.log((reference + 1e-9) / (query + 1e-9))).sum(),
        "ordinal": lambda: abs(np.cumsum(query - reference)).sum(),
    }[name]()


SIGMAS = 2.1214 * np.sqrt(2) ** np.arange(-4, 8.1, 0.25)


def scale_space(image):
    """σ²·|∇²L| at every level, exact for the mirrored, band-limited image."""
    spectrum = fft.dctn(image.astype(float))
    squared = np.add.outer(*[(np.pi * np.arange(n) / n) ** 2 for n in image.shape])
    return np.abs([fft.idctn(spectrum * s**2 * squared * np.exp(-(s**2) * squared / 2)) for s in SIGMAS])


def scale_response(image, mask=...):
    space = scale_space(image)
    return np.bincount(space.argmax(axis=0)[mask].ravel(), space.max(axis=0)[mask].ravel(), len(SIGMAS))
