"""Simulated studies: specimens that vary, each with many tiles."""

import numpy as np
from scipy.ndimage import gaussian_filter

FEATURES = 20
_MIXING = np.random.default_rng(0).normal(size=(4, FEATURES)) * [[1], [0.6], [0.4], [0.3]]
_SCALES = np.logspace(-4, 4, FEATURES)


def variation(random, count):
    """Features that vary together, as those of textures do."""
    return random.normal(size=(count, 4)) @ _MIXING + 0.4 * random.normal(size=(count, FEATURES))


def study(random, sizes, paired=0, tiles=None, spreads=None, shift=0.0):
    """Features, specimens and conditions. The first `paired` specimens of each condition are the same ones."""
    shared = 2 * variation(random, paired)
    features, specimens, conditions = [], [], []
    for condition, size in enumerate(sizes):
        means = variation(random, size) * (spreads[condition] if spreads else 1) + condition * shift
        if paired:
            means += np.vstack([shared, 2 * variation(random, size - paired)])
        for n, mean in enumerate(means):
            count = tiles[condition] if tiles else random.integers(5, 30)
            features.append((mean + variation(random, count)) * _SCALES)
            specimens += [f"{n}" if n < paired else f"{condition}.{n}"] * count
            conditions += ["abcdef"[condition]] * count
    return np.vstack(features), specimens, conditions


def grainy(random, grain, side=64):
    """An 8-bit image of blurred noise, with a camera's noise on top."""
    field = gaussian_filter(random.normal(size=(side, side)), grain, mode="wrap")
    return (128 + 30 * field / field.std() + random.normal(0, 2, field.shape)).clip(0, 255).round().astype(np.uint8)


def specimen_tiles(random, grain, count, side=64):
    """Specimens differ by about 8% in grain, and their tiles by 3%."""
    grain *= random.lognormal(0, 0.08)
    return [grainy(random, grain * random.lognormal(0, 0.03), side) for _ in range(count)]
