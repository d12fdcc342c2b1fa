"""How well a texture map agrees with a label image."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from lbpstudio.images.label_images import BACKGROUND, Legend, Names, parse_names, read_label_image, usual_name
from lbpstudio.models.areas import Crop, Within, bands, counted_classes, is_ignored
from lbpstudio.models.labels import plain
from lbpstudio.runtime.arrays import Array

if TYPE_CHECKING:
    from lbpstudio.models.maps.texture_map import TextureMap

__all__ = ["Agreement", "agreement"]


class UnnamedLabel(ValueError):
    """A value of a label image stands for none of the map's classes."""


@dataclass(frozen=True, eq=False)
class Agreement:
    """Scores from one confusion matrix. Adding two pools their pixels.

    A class that is neither labelled nor mapped has the score NaN and no part in the means. So has "ignore".

    Parameters
    ----------
    classes : tuple of str
        The order of every array here.
    counts : ndarray
        Pixels, by labelled class × mapped class.

    Examples
    --------
    >>> from lbpstudio.models.agreement import Agreement
    >>> scores = Agreement(("matrix", "pore"), np.array([[6, 2], [0, 2]]))
    >>> scores.iou.tolist(), scores.accuracy
    ([0.75, 0.5], 0.8)
    """

    classes: tuple[str, ...]
    counts: Array

    def __add__(self, other: "Agreement") -> "Agreement":
        if self.classes != other.classes:
            raise ValueError("Only maps with the same classes can be pooled.")
        return replace(self, counts=self.counts + other.counts)

    @property
    def iou(self) -> Array:
        """Each class's intersection over union, or Jaccard index."""
        both = self.counts.diagonal()
        either = self.counts.sum(axis=0) + self.counts.sum(axis=1) - both
        return np.where((either > 0) & counted_classes(self.classes), both / np.maximum(either, 1), np.nan)

    @property
    def dice(self) -> Array:
        """Each class's Dice coefficient."""
        return np.asarray(2 * self.iou / (1 + self.iou))

    @property
    def mean_iou(self) -> float:
        """Over the classes."""
        return float(np.nanmean(self.iou))

    @property
    def mean_dice(self) -> float:
        """Over the classes."""
        return float(np.nanmean(self.dice))

    @property
    def accuracy(self) -> float:
        """The share of the labelled pixels that were mapped as labelled."""
        return float(self.counts.trace() / self.counts.sum())


def agreement(
    texture_map: "TextureMap",
    label_image: "str | os.PathLike[str] | Array",
    region: Within = None,
    *,
    names: str | Names | None = None,
    foreground: str = "",
    crop: Crop = None,
) -> Agreement:
    """Score a map against a label image. What is unlabelled, labelled "ignore" or left out of the map does not count.

    A value stands for the class that `names` gives it, or that the file gives it if it is an exported map, or else for
    the class called "Label 2" or "2". The value 0 also stands for "background", and is otherwise unlabelled, as
    negative values are. Classes are never matched by their order.

    Parameters
    ----------
    texture_map : TextureMap
        The map.
    label_image : path or ndarray
        The true labels.
    region : Region or ndarray, optional
        Where to compare: a region, or a mask of the map's shape.
    names : dict or str, optional
        The class of each value or color, as in "1=matrix,#ff0000=pore". An empty name means unlabelled.
    foreground : str, optional
        The class of a binary mask's painted part, if nothing else names it.
    crop : tuple of int, optional
        The `crop` of the sample that was mapped.

    Returns
    -------
    Agreement
        IoU, Dice and accuracy.

    Raises
    ------
    ValueError
        If a value stands for no class of the map, the shapes differ, or no pixel is labelled.

    Examples
    --------
    >>> from lbpstudio.models.agreement import agreement
    >>> names = ["brick", "grass", "gravel"]
    >>> model = TextureClassifier.preset("fast").fit([f"photographs/{name}.png" for name in names], names)
    >>> mapped = model.texture_map("mosaic.png")
    >>> agreement(mapped, mapped.labels + 1, names="1=brick,2=grass,3=gravel").mean_iou
    1.0
    """
    classes = texture_map.classes
    (truth, legend), shape, count = read_label_image(label_image), texture_map.labels.shape, len(classes)
    if crop and truth.shape != shape:
        truth = truth[crop[0] : len(truth) - crop[1], crop[2] : truth.shape[1] - crop[3]]
    if truth.shape != shape:
        raise ValueError(f"The label image's shape is {truth.shape}, but the map's is {shape}.")
    numbers, counts = _class_numbers(legend, classes, parse_names(names), foreground), np.zeros(count**2, np.int64)
    for box, inside in bands(shape, region, crop):
        labelled, mapped = numbers[np.searchsorted(legend.values, truth[box.slices])], texture_map.labels[box.slices]
        is_compared = (labelled >= 0) & (mapped >= 0) & (True if inside is None else inside)
        counts += np.bincount((labelled * count + mapped)[is_compared], minlength=count**2)
    if not counts.any():
        raise ValueError("No pixel of the map is labelled in the label image.")
    return Agreement(classes, counts.reshape(count, count))


def _class_numbers(legend: Legend, classes: Sequence[str], names: Names, foreground: str) -> Array:
    """For each of the legend's values; −1 where it does not count."""
    positions = {plain(name): number for number, name in enumerate(classes)}
    taken, is_binary = set(map(plain, names.values())), sum(value > 0 for value in legend.values) == 1

    def number_of(value: float) -> int:
        name = legend.given_name(value, names)
        if name is None:
            by_role = BACKGROUND if value == 0 else foreground if is_binary else ""
            guesses = map(plain, (usual_name(value), f"{value:.10g}", by_role))
            name = next((guess for guess in guesses if guess in positions and guess not in taken), None)
        if name == "" or is_ignored(name) or (name is None and value == 0):
            return -1
        if name is None or plain(name) not in positions:
            raise UnnamedLabel(
                f"The label {value:.10g}{f' ({name})' if name else ''} is none of the classes {', '.join(classes)}. "
                f"Name the labels, as in --classes {value:.10g}={classes[0]}."
            )
        return positions[plain(name)]

    return np.array(list(map(number_of, legend.values)), np.intp)
