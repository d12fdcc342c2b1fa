"""The two protocols on the steel micrographs of DeCost et al., and a user who corrects a map."""

import numpy as np
from scipy import ndimage

from lbpstudio import Sample, read_image
from lbpstudio.images.masks import read_labels
from tests import data_sets


def steel():
    """Each micrograph and its labels, from 1 to 4."""
    folder = data_sets.find("data/uhcs")
    files = sorted((folder / "images").iterdir())
    return [(read_image(file), read_labels(folder / "labels" / file.name).values) for file in files]


def marked(image, labels):
    """A reference for each label above 0, and their classes."""
    classes = np.unique(labels[labels > 0]).tolist()
    return [Sample(image, labels == number) for number in classes], classes


def from_labelled_images(fit, pairs, first=0):
    """Every second image trains. `fit` takes references and classes, and gives a function from an image to classes."""
    references, classes = zip(*(marked(*pair) for pair in pairs[first::2]), strict=True)
    segment = fit([one for some in references for one in some], [one for some in classes for one in some])
    return scores([(segment(image), truth) for image, truth in pairs[1 - first :: 2]])


def from_strokes(fit, pairs, offset=58):
    """Each image alone, from five rows in every 120."""
    results = []
    for image, truth in pairs:
        strokes = truth * ((np.arange(len(truth)) - offset) % 120 < 5)[:, None]
        if np.count_nonzero(np.bincount(strokes[20:-20, 20:-20].ravel())[1:] > 100) > 1:
            results.append((fit(*marked(image, strokes))(image), truth))
    return scores(results)


def scores(results):
    """The percentage of pixels that are right, and each class's intersection over union, over all the images."""
    labels, truth = (np.concatenate([image.ravel() for image in side]) for side in zip(*results, strict=True))
    labels, truth = labels[truth > 0], truth[truth > 0]
    overlaps = [np.sum((labels == n) & (truth == n)) / np.sum((labels == n) | (truth == n)) for n in np.unique(truth)]
    return 100 * np.mean(labels == truth), 100 * np.array(overlaps)


def correction(labels, truth):
    """A short stroke at the deepest point of the largest error, and the class that it should have."""
    parts = [ndimage.label((labels != truth) & (truth == n))[0] for n in np.unique(truth[truth > 0])]
    part = max(parts, key=lambda part: np.bincount(part.ravel())[1:].max(initial=0))
    error = part == np.bincount(part.ravel())[1:].argmax() + 1
    depth = ndimage.distance_transform_edt(np.pad(error, 1))[1:-1, 1:-1]
    row, column = np.unravel_index(depth.argmax(), depth.shape)
    stroke = np.zeros(error.shape, bool)
    stroke[max(row - 2, 0) : row + 3, max(column - 20, 0) : column + 20] = True
    return stroke & error, truth[row, column]
