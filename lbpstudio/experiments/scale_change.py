"""Hegenbart and Uhl's experiment (§3): train at one magnification and test at eight others."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from lbpstudio.classify.classifier import TextureClassifier, decide
from lbpstudio.files.folders import find_images
from lbpstudio.images.reading import read_image
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.tasks import spread

CROP = 128
_STEPS = range(-4, 5)  # quarter octaves from the training scale


class ScaledSet(NamedTuple):
    images: list[Array]
    classes: Array
    octaves: Array  # the magnification, relative to the training scale
    is_reference: Array

    def chosen(self, which: Array) -> tuple[list[Array], Array]:
        return [self.images[n] for n in np.flatnonzero(which)], self.classes[which]


def central_crop(image: Array) -> Array:
    top, left = (max(0, (length - CROP) // 2) for length in image.shape)
    return image[top : top + CROP, left : left + CROP].copy()


def kth_tips(folder: Path) -> ScaledSet:
    """Scale 1 is the nearest and 5 trains."""
    numbered = [(file, re.search(r"scale_([1-9])_", file.name)) for file in find_images([folder]).files]
    scales = {file: int(found[1]) for file, found in numbered if found}
    if 5 not in scales.values():
        raise ValueError(f"{folder} is not KTH-TIPS: it needs class folders of files named like 15-scale_5_im_1.png.")
    octaves = (5 - np.array(list(scales.values()))) / 4
    images = spread(lambda file: central_crop(read_image(file)), list(scales))
    return ScaledSet(images, np.array([file.parent.name for file in scales]), octaves, octaves == 0)


def simulated(images: Sequence[Array], classes: Sequence[str], separate: bool = False) -> ScaledSet:
    """Shrink each image (bicubic) by 2^0 to 2^-2 in quarter octaves; 2^-1 trains.

    With `separate`, the first half of each class's images trains and only the second half is tested. Augmented
    references need that, as their zoomed copies would otherwise recreate the queries.
    """
    labels = np.asarray(classes)
    trains = [2 * np.sum(labels[:n] == label) < np.sum(labels == label) for n, label in enumerate(labels)]
    wanted = [(n, step) for n in range(len(images)) for step in _STEPS if not separate or trains[n] == (step == 0)]

    def shrunk(choice: tuple[int, int]) -> Array:
        image, factor = images[choice[0]], 2 ** (choice[1] / 4 - 1)
        picture = Image.fromarray(image if image.dtype == np.uint8 else image.astype(np.float32))
        size = max(1, round(picture.width * factor)), max(1, round(picture.height * factor))
        return central_crop(np.asarray(picture.resize(size, Image.Resampling.BICUBIC)))

    sources, steps = np.transpose(wanted)
    return ScaledSet(spread(shrunk, wanted), labels[sources], steps / 4, steps == 0)


def right_by_k(model: TextureClassifier, data: ScaledSet, largest_k: int) -> Array:
    """Whether each query is classified rightly: queries × k, from 1 up."""
    model.fit(*data.chosen(data.is_reference))
    queries, classes = data.chosen(~data.is_reference)
    numbers, count = model.matcher_.class_numbers, len(model.classes_)
    winners = [
        [decide(verdict.comparison, numbers, count, k).winner for k in range(1, largest_k + 1)]
        for verdict in model.explain(queries)
    ]
    return np.asarray(model.classes_[np.array(winners)] == classes[:, None])
