"""How well a classifier does on images that it has learned nothing from."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from lbpstudio.images.sample import ImageLike, Sample, as_samples
from lbpstudio.models.input_spec import suited
from lbpstudio.models.labels import as_labels, one_spelling
from lbpstudio.models.model import Model
from lbpstudio.models.neighbors.voting import nearest, vote_scores
from lbpstudio.models.scores import Evaluation, HeldOut
from lbpstudio.models.settings import Settings
from lbpstudio.models.splits import Folds, Split, make_split
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.cache import cached, caching
from lbpstudio.runtime.tasks import check_cancelled, in_steps

if TYPE_CHECKING:
    from lbpstudio.models.classifier import TextureClassifier

MAX_REFITS = 300

_LARGEST_K = 15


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
        Its `summary`, `accuracy`, `confusion`, `precision`, `recall`, `f1`, `kappa`, `auc`, `roc_curves`,
        `by_group`, `accuracy_by_k` and `notes` give the outcome.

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
            model.settings, make_split(samples, labels, model.settings.extractor, folds, seed, references)
        )


def score_split(settings: Settings, split: Split) -> Evaluation:
    """The outcome is cached, so that saving a model does not repeat the test that is on show."""
    settings = suited(settings, split.samples)

    def key() -> Hashable:
        samples = tuple((sample.key, sample.pixel_size, sample.skip_background) for sample in split.samples)
        arrays = split.classes, split.truth, split.related, split.folds
        return "held out", settings, samples, *(tuple(array.tolist()) for array in arrays)

    return Evaluation.of(split, settings, cached(key, lambda: held_out(settings, split, max(settings.k, _LARGEST_K))))


def held_out(
    settings: Settings, split: Split, depth: int, queries: list[Sample] | None = None, nested: bool = False
) -> HeldOut:
    """Each image judged without its own fold. With `nested`, a further layer also goes without each fold in turn.

    `queries` stand in for the samples when these are tested. Only a block of the distance matrix exists at a time.
    """
    samples, folds, truth = split.samples, split.folds, split.truth
    tested_folds = np.unique(folds[split.tested]).tolist()
    queries, withheld = queries or samples, [None, *tested_folds] if nested else [None]
    shape = len(withheld), len(samples)
    positions, distances = np.full((*shape, depth), -1), np.full((*shape, depth), np.inf)
    scores, in_color = np.full((*shape, len(split.classes)), -np.inf), []

    def run(references: Array, asked: list[tuple[int, list[int]]]) -> None:
        """`asked` pairs a query with its layers of the result."""
        (classes, numbers), their_folds = np.unique(truth[references], return_inverse=True), folds[references]
        known, related = [samples[n] for n in references], split.related[references]
        # Votes are counted below, where the references of a query's own fold can be left out.
        fitted = replace(settings, k=1, rule="neighbors") if settings.votes else settings
        model = Model.fit(fitted, known, split.classes[classes], numbers, related, maps=False)
        in_color.append(model.matcher.uses_color)
        for (query, layers), verdict in zip(asked, model.explain([queries[n] for n, _ in asked]), strict=True):
            check_cancelled()
            for layer in layers:
                allowed = (their_folds != folds[query]) & (their_folds != withheld[layer])
                row = np.where(allowed, verdict.comparison.distances, np.inf)
                near = nearest(row, depth)
                near = near[np.isfinite(row[near])]
                positions[layer, query, : len(near)], distances[layer, query, : len(near)] = references[near], row[near]
                scores[layer, query, classes] = (
                    vote_scores(row, numbers, settings.k) if settings.votes else verdict.scores
                )

    if not settings.learns and len(tested_folds) > 1:
        run(np.arange(len(samples)), [(n, list(range(len(withheld)))) for n in range(len(samples))])
        return HeldOut(scores, positions, distances, all(in_color))
    if len(tested_folds) > MAX_REFITS:
        raise ValueError(
            f"These settings learn from the references, so leave-one-out would fit them {len(tested_folds):,} times, "
            f"and the limit is {MAX_REFITS}. Use folds, or the preset fast."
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
    return HeldOut(scores, positions, distances, all(in_color))
