"""The IBSI's co-occurrence features, stated as its manual states them: on whole matrices, and slowly."""

import numpy as np

DIRECTIONS = ((0, 1), (-1, 1), (-1, 0), (-1, -1))


def fixed_number(image, mask, count):
    low, high = image[mask].min(), image[mask].max()
    if low == high:
        return np.ones(image.shape, int)
    with np.errstate(invalid="ignore"):
        return np.minimum(np.floor(count * (image.astype(float) - low) / (float(high) - low)).astype(int) + 1, count)


def matrix(levels, mask, offset, count):
    counts = np.zeros((count, count))
    for here in np.argwhere(mask):
        there = here + offset
        if (there >= 0).all() and (there < mask.shape).all() and mask[tuple(there)]:
            counts[levels[tuple(here)] - 1, levels[tuple(there)] - 1] += 1
    return counts + counts.T


def entropy(p):
    return -(p[p > 0] * np.log2(p[p > 0])).sum()


def features(counts):
    p, n = counts / counts.sum(), len(counts)
    i, j = np.indices(p.shape) + 1
    mean, k, marginal = (i * p).sum(), abs(i - j), p.sum(axis=1)
    variance, product = ((i - mean) ** 2 * p).sum(), np.outer(marginal, marginal)
    hx, hxy, hxy1 = entropy(marginal), entropy(p), -(p[p > 0] * np.log2(product[p > 0])).sum()
    return [
        p.max(),
        mean,
        variance,
        hxy,
        (k * p).sum(),
        ((k - (k * p).sum()) ** 2 * p).sum(),
        entropy(np.bincount(k.ravel(), p.ravel())),
        ((i + j) * p).sum(),
        ((i + j - ((i + j) * p).sum()) ** 2 * p).sum(),
        entropy(np.bincount((i + j).ravel(), p.ravel())),
        (p**2).sum(),
        (k**2 * p).sum(),
        (k * p).sum(),
        (p / (1 + k)).sum(),
        (p / (1 + k / n)).sum(),
        (p / (1 + k**2)).sum(),
        (p / (1 + k**2 / n**2)).sum(),
        (p[k > 0] / k[k > 0] ** 2).sum(),
        ((i - mean) * (j - mean) * p).sum() / variance if variance else 1,
        (i * j * p).sum(),
        *(((i + j - 2 * mean) ** power * p).sum() for power in (2, 3, 4)),
        (hxy - hxy1) / hx if hx else 0,
        np.sqrt(max(1 - np.exp(-2 * (entropy(product) - hxy)), 0)),
    ]


def averaged(matrices):
    rows = [features(counts) for counts in matrices if counts.any()]
    return np.mean(rows, axis=0) if rows else np.full(25, np.nan)


def glcm(levels, mask, count, distance=1, merged=False):
    matrices = [matrix(levels, mask, distance * np.array(direction), count) for direction in DIRECTIONS]
    return averaged([sum(matrices)] if merged else matrices)
