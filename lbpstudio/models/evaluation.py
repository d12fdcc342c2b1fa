"""How well a classifier does on images that it has learned nothing from."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from lbpstudio.images.sample import ImageLike, Sample, as_samples
from lbpstudio.models.labels import as_labels, one_spelling
from lbpstudio.models.model import Model
from lbpstudio.models.neighbors.voting import nearest
from lbpstudio.models.scores import Evaluation
from lbpstudio.models.settings import Settings
from lbpstudio.models.splits import Folds, Split, make_split
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.cache import caching
from lbpstudio.runtime.tasks import check_cancelled, in_steps

if TYPE_CHECKING:
    from lbpstudio.models.classifier import TextureClassifier

MAX_REFITS = 300

_LARGEST_K = 15


class Neighbors(NamedTuple):
    """The nearest references of each image, as positions among all images; −1 where there are no more."""

    positions: Array  # layers × images × depth
    distances: Array


def evaluate(
    model: "TextureClassifier",
    images: Iterable[ImageLike],
    classes: Iterable[Any],
    folds: Folds = 5,
    seed: int = 0,
    test: tuple[Iterable[ImageLike], Iterable[Any]] | None = None,
) -> Evaluation:
    """Measure a classifier's accuracy, by cross-validation or on a test set.

    Images that share a `Sample.group` or a file, or are copies of each other, stay on one side of every split. Classes
    and groups that differ only in letter case are one. An image that cannot be used is named in the result's
    `problems`, and the rest go on.

    Parameters
    ----------
    model : TextureClassifier
        Its settings are fitted anew for each split. The object itself is not changed.
    images : iterable of array, path or Sample
        The labelled images.
    classes : iterable
        Each image's class.
    folds : int or "leave-one-out", default 5
        The number of stratified folds. There are fewer if the classes are too small.
    seed : int, default 0
        Chooses the folds.
    test : tuple of (images, classes), optional
        A test set. All of `images` are then the references.

    Returns
    -------
    Evaluation
        Its `summary`, `accuracy`, `confusion`, `precision`, `recall`, `accuracy_by_k` and `notes` give the outcome.

    Examples
    --------
    >>> from pathlib import Path
    >>> files = sorted(Path("tissue").glob("*/*.png"))
    >>> result = evaluate(TextureClassifier.preset(), files, [file.parent.name for file in files], folds=3)
    >>> result.confusion.shape
    (8, 8)
    """
    samples = as_samples(images)
    labels, references = as_labels(classes, len(samples)), 0
    if test is not None:
        if not samples:
            raise ValueError("An evaluation needs both references and test images.")
        queries, references = as_samples(test[0]), len(samples)
        samples, labels = samples + queries, np.concatenate([labels, as_labels(test[1], len(queries))])
    if labels.dtype.kind == "U":
        labels = np.array(one_spelling(labels.tolist()))
    with caching():
        return score_split(
            model.settings, make_split(samples, labels, model.settings.descriptor, folds, seed, references)
        )


def score_split(settings: Settings, split: Split) -> Evaluation:
    neighbors = held_out_neighbors(settings, split, max(settings.k, _LARGEST_K))
    return Evaluation.of(split, settings, neighbors.positions[0], neighbors.distances[0])


def held_out_neighbors(
    settings: Settings, split: Split, depth: int, queries: list[Sample] | None = None, also_without: Sequence[int] = ()
) -> Neighbors:
    """Each image's neighbors outside its own fold, and then again without each fold in `also_without`.

    `queries` stand in for the samples when these are tested. Only a block of the distance matrix exists at a time.
    """
    samples, folds = split.samples, split.folds
    queries, withheld = queries or samples, [None, *also_without]
    result = Neighbors(*(np.full((len(withheld), len(samples), depth), fill) for fill in (-1, np.inf)))
    fold_count = len(np.unique(folds[split.tested]))

    def run(references: Array, asked: list[tuple[int, list[int]]]) -> None:
        """`asked` pairs a query with its layers of the result."""
        labels, their_folds = split.classes[split.truth[references]], folds[references]
        model = Model.fit(replace(settings, k=1), [samples[n] for n in references], labels, maps=False)
        for (query, layers), verdict in zip(asked, model.explain([queries[n] for n, _ in asked]), strict=True):
            check_cancelled()
            allowed = np.where(their_folds == folds[query], np.inf, verdict.comparison.distances)
            for layer in layers:
                distances = np.where(their_folds == withheld[layer], np.inf, allowed) if layer else allowed
                near = nearest(distances, depth)
                near = near[np.isfinite(distances[near])]
                result.positions[layer, query, : len(near)] = references[near]
                result.distances[layer, query, : len(near)] = distances[near]

    if not settings.learns and fold_count > 1:
        run(np.arange(len(samples)), [(n, list(range(len(withheld)))) for n in range(len(samples))])
        return result
    if fold_count > MAX_REFITS:
        raise ValueError(
            f"These settings learn from the references, so leave-one-out would fit them {fold_count:,} times, and the "
            f"limit is {MAX_REFITS}. Use folds."
        )
    fits: dict[frozenset[int], list[tuple[int, list[int]]]] = {}
    for query in np.flatnonzero(split.tested).tolist():
        for layer, other in enumerate(withheld):
            if other != folds[query]:
                without = frozenset(int(fold) for fold in (folds[query], other) if fold is not None)
                fits.setdefault(without, []).append((query, [layer]))
    for without, asked in in_steps(list(fits.items())) if len(fits) > 1 else fits.items():
        if len(references := np.flatnonzero(~np.isin(folds, list(without)))):
            run(references, asked)
    return result
