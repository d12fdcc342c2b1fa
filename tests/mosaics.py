"""Seeded five-texture mosaics with straight and curved borders, and references from other files."""

import numpy as np

from lbpstudio import read_image
from tests import data_sets


def layout(rng, curved, side=512):
    """Five Voronoi cells; a curved layout is warped by waves."""
    angles = rng.uniform(0, 2 * np.pi) + np.arange(4) * np.pi / 2 + rng.uniform(-0.3, 0.3, 4)
    seeds = side / 2 + np.vstack([[0, 0], side * 0.42 * np.c_[np.sin(angles), np.cos(angles)]])
    y, x = np.mgrid[:side, :side].astype(float)
    if curved:
        phases = rng.uniform(0, 2 * np.pi, 2)
        y, x = y + 18 * np.sin(x / 40 + phases[0]), x + 18 * np.sin(y / 40 + phases[1])
    return np.argmin([np.hypot(y - row, x - column) for row, column in seeds], axis=0)


def files_by_class(name):
    """Each class's reference file first."""
    folder = data_sets.find(f"data/{name}")
    if name == "sipi-rotated":
        return [sorted(folder.glob(file.name.replace("000", "*"))) for file in sorted(folder.glob("*.000.tiff"))]
    return [sorted(own.glob("*.png")) for own in sorted(folder.iterdir()) if own.is_dir()]


def mosaics(name, seeds=range(8)):
    """Each mosaic, its true labels, and one reference for each of its five classes."""
    classes = files_by_class(name)
    for seed in seeds:
        rng = np.random.default_rng(seed)
        truth, chosen = layout(rng, curved=seed % 2), [classes[n] for n in rng.choice(len(classes), 5, replace=False)]
        textures = [read_image(files[rng.integers(1, len(files))])[:512, :512] for files in chosen]
        yield np.choose(truth, textures), truth, [files[0] for files in chosen]
