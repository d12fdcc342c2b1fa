from functools import partial

import numpy as np
from scipy import ndimage
from skimage import feature

from lbpstudio import GLCM, Dataset, Descriptor, Sample
from lbpstudio.experiments.feature_maps import feature_map
from lbpstudio.experiments.measure import measure
from tests.benchmarks.measuring import peer_labels, photograph, row, seconds, threads

ANGLES = np.arange(4) * np.pi / 4
PROPERTIES = ("contrast", "dissimilarity", "homogeneity", "ASM", "correlation", "mean", "variance", "entropy")


def discs(count, diameter):
    """A photograph with round objects on a grid, which cover about half of it."""
    across, pitch = int(np.ceil(np.sqrt(count))), diameter * 5 // 4
    disc = np.hypot(*(np.indices((pitch, pitch)) - (pitch - 1) / 2)) <= diameter / 2
    numbers = np.arange(1, across**2 + 1).reshape(across, across)
    return photograph(across * pitch), np.kron(numbers * (numbers <= count), disc).astype(np.uint16)


def peer_patterns(image, labels):
    for number, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
        box = slice(rows.start - 1, rows.stop + 1), slice(columns.start - 1, columns.stop + 1)
        counts = np.bincount(peer_labels(image[box], 8, 1)[labels[box] == number].astype(int), minlength=10)
        yield counts / counts.sum()


def peer_co_occurrences(image, labels):
    """Only the eight of the 25 features that scikit-image has. Level 0 stands for the pixels outside the object."""
    for number, box in enumerate(ndimage.find_objects(labels), 1):
        crop, mask = image[box].astype(float), labels[box] == number
        low, high = crop[mask].min(), crop[mask].max()
        levels = (np.clip(32 * (crop - low) // (high - low), 0, 31) + 1).astype(np.uint8) * mask
        matrices = feature.graycomatrix(levels, [1], ANGLES, 33, symmetric=True)[1:, 1:]
        yield [feature.graycoprops(matrices, name).mean() for name in PROPERTIES]


def time_objects():
    """`measure` with its table, times as fast as a scikit-image loop over the objects' crops"""
    row("objects", "diameter", "features", "1 thread", "2 threads", "time / that of the image as one mask")
    for count, diameter in ((1000, 24), (1000, 48), (10_000, 24)):
        image, labels = discs(count, diameter)
        dataset = Dataset.of([Sample(image, labels)])
        for extractor, peer in ((Descriptor(), peer_patterns), (GLCM(), peer_co_occurrences)):
            theirs = seconds(lambda: list(peer(image, labels)))  # noqa: B023
            with threads(1):
                one = seconds(partial(measure, dataset, extractor))
                whole = seconds(partial(extractor.transform, [Sample(image, labels > 0)]))
            with threads(2):
                two = seconds(partial(measure, dataset, extractor))
            row(count, diameter, type(extractor).__name__, theirs / one, theirs / two, one / whole)


def peer_row(levels, window, name):
    """The whole windows along one row of a map."""
    for left in range(levels.shape[1] - window + 1):
        matrices = feature.graycomatrix(levels[:window, left : left + window], [1], ANGLES, 32, symmetric=True)
        yield feature.graycoprops(matrices, name).mean()


def time_feature_maps():
    """a co-occurrence map of 512², times as fast for each pixel as a sliding scikit-image loop"""
    row("window", "feature", "1 thread", "2 threads")
    image = photograph(512)
    for window in (7, 15, 31):
        for ours, name in (("contrast", "contrast"), ("correlation", "correlation"), ("joint_entropy", "entropy")):
            theirs = seconds(lambda: list(peer_row(image >> 3, window, name))) / (513 - window)  # noqa: B023
            ratios = []
            for count in (1, 2):
                with threads(count):
                    ratios.append(theirs * image.size / seconds(partial(feature_map, image, GLCM(), ours, window)))
            row(window, ours, *ratios)
