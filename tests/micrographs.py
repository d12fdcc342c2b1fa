"""The two protocols on the steel micrographs of DeCost et al., and a user who corrects a map.

`python -m tests.micrographs` prints both, beside scikit-image's features with a forest.
"""

import numpy as np
from scipy import ndimage

from lbpstudio import Sample, TextureClassifier, read_image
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


def ours(references, classes):
    model = TextureClassifier.preset().fit(references, classes)
    return lambda image: model.classes_[model.segment(image)]


def forest(references, classes):
    """As in scikit-image's example of trainable segmentation."""
    from skimage.feature import multiscale_basic_features
    from skimage.future import predict_segmenter
    from sklearn.ensemble import RandomForestClassifier

    images = {id(sample.source): sample.source for sample in references}
    features = {key: multiscale_basic_features(image, sigma_min=1, sigma_max=16) for key, image in images.items()}
    rows = [features[id(sample.source)][sample.mask] for sample in references]
    trees = RandomForestClassifier(50, max_depth=10, max_samples=0.05, n_jobs=-1, random_state=0)
    trees.fit(np.concatenate(rows), np.repeat(classes, list(map(len, rows))))
    return lambda image: predict_segmenter(multiscale_basic_features(image, sigma_min=1, sigma_max=16), trees)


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


if __name__ == "__main__":
    protocols = {
        "labelled images": from_labelled_images,
        "the same, with the roles swapped": lambda fit, pairs: from_labelled_images(fit, pairs, first=1),
        "strokes": from_strokes,
    }
    for title, protocol in protocols.items():
        for fit in (ours, forest):
            right, overlaps = protocol(fit, steel())
            print(f"{title}, {fit.__name__}: {right:.1f}% of pixels right, mean IoU {overlaps.mean():.1f}", flush=True)
