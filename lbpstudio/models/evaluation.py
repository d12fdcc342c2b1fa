"""How well a classifier does on images that it has learned nothing from."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lbpstudio.images.attempts import attempt_each, problems_in
from lbpstudio.images.sample import ImageLike, Sample, as_samples, at_common_size
from lbpstudio.models.classifier import TextureClassifier
from lbpstudio.models.neighbors.voting import nearest
from lbpstudio.models.scores import Evaluation
from lbpstudio.models.settings import Settings
from lbpstudio.models.splits import related_sets, stratified_folds
from lbpstudio.patterns.descriptor import PatternExtractor
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.cache import cached, caching
from lbpstudio.runtime.tasks import check_cancelled, in_steps

MAX_REFITS = 300
TRAINS = -1  # the fold of an image that is never tested

_LARGEST_K = 15


class Neighbors(NamedTuple):
    """The nearest references of each image, as positions among all images; −1 where there are no more."""

    positions: Array  # ... × images × depth
    distances: Array


def evaluate(
    model: TextureClassifier,
    images: Iterable[ImageLike],
    classes: ArrayLike,
    folds: int | Literal["leave-one-out"] = 5,
    seed: int = 0,
    test: tuple[Iterable[ImageLike], ArrayLike] | None = None,
) -> Evaluation:
    """Cross-validate over the images or, given `test` (images and classes), use them all as references.

    Images that share a `Sample.group` or a file stay on one side of every split. An image that cannot be used is
    reported in the result's `problems`, and the rest go on.
    """
    settings, samples, labels = model.checked_settings(), as_samples(images), np.asarray(classes)
    given = len(samples)
    if test is not None:
        samples, labels = samples + as_samples(test[0]), np.concatenate([labels, np.asarray(test[1])])
    if labels.shape != (len(samples),):
        raise ValueError(f"Give one class for each of the {len(samples)} images, not {labels.shape} classes.")
    with caching():
        kept, problems = screen(samples, settings.descriptor)
        samples, (names, numbers) = [samples[n] for n in kept], np.unique(labels[kept], return_inverse=True)
        if len(names) < 2:
            raise ValueError(" ".join(["An evaluation needs usable images of at least two classes.", *problems[:3]]))
        related = related_sets(samples)
        if test is not None:
            fold_of, splitter = np.where(kept < given, TRAINS, 0), "test set"
            if len(set(fold_of.tolist())) < 2:
                raise ValueError(" ".join(["An evaluation needs both references and test images.", *problems[:3]]))
        elif folds == "leave-one-out":
            fold_of, splitter = related, "leave-one-out"
        else:
            fold_of = stratified_folds(numbers, related, folds, seed)
            splitter = f"{fold_of.max() + 1} folds, seed {seed}"
        found = held_out_neighbors(settings, samples, labels[kept], fold_of, max(settings.k, _LARGEST_K))
        positions, distances = found.positions[0], found.distances[0]
        flags = _flags(samples, related, fold_of, positions[:, 0], distances[:, 0], settings)
    return Evaluation(
        settings, splitter, samples, kept, names, numbers, related, fold_of, positions, distances, flags, problems
    )


def screen(samples: Sequence[Sample], descriptor: PatternExtractor) -> tuple[Array, list[str]]:
    """The positions of the samples that this descriptor can use, and what is wrong with the others."""

    def check(sample: Sample) -> bool:
        descriptor.run(sample.load(descriptor.margin), (1, 0)).check_countable()
        return True

    def check_once(sample: Sample) -> bool:
        return cached(lambda: ("usable", descriptor.margin, sample.key), lambda: check(sample))

    found = attempt_each(check_once, at_common_size(list(samples)))
    return np.flatnonzero([not isinstance(own, Exception) for own in found]), problems_in(found)


def held_out_neighbors(
    settings: Settings,
    samples: list[Sample],
    labels: Array,
    folds: Array,
    depth: int,
    queries: list[Sample] | None = None,
    also_without: Sequence[int] = (),
) -> Neighbors:
    """Each image's neighbors outside its own fold, and then again without each fold in `also_without`.

    `queries` stand in for the samples when these are tested. Only a block of the distance matrix exists at a time.
    """
    queries, withheld = queries or samples, [None, *also_without]
    found = Neighbors(*(np.full((len(withheld), len(samples), depth), fill) for fill in (-1, np.inf)))
    tested = [fold for fold in np.unique(folds).tolist() if fold != TRAINS]
    if len(np.unique(folds)) < 2:
        raise ValueError("All images are in one group, so none can be tested against the others.")

    def run(references: Array, asked: list[tuple[int, list[int]]]) -> None:
        """`asked` pairs a query with its layers of the result."""
        model = TextureClassifier.from_settings(replace(settings, k=1)).fit(
            [samples[n] for n in references], labels[references]
        )
        own_folds = folds[references]
        for (query, layers), verdict in zip(asked, model.explain([queries[n] for n, _ in asked]), strict=True):
            check_cancelled()
            allowed = np.where(own_folds == folds[query], np.inf, verdict.comparison.distances)
            for layer in layers:
                distances = np.where(own_folds == withheld[layer], np.inf, allowed) if layer else allowed
                near = nearest(distances, depth)
                near = near[np.isfinite(distances[near])]
                found.positions[layer, query, : len(near)] = references[near]
                found.distances[layer, query, : len(near)] = distances[near]

    if not settings.learns and len(tested) > 1:
        run(np.arange(len(samples)), [(n, list(range(len(withheld)))) for n in range(len(samples))])
        return found
    if len(tested) > MAX_REFITS:
        raise ValueError(
            f"These settings learn from the references, so leave-one-out would fit them {len(tested):,} times, and the "
            f"limit is {MAX_REFITS}. Use folds."
        )
    fits: dict[frozenset[int], list[tuple[int, list[int]]]] = {}
    for query in np.flatnonzero(folds != TRAINS).tolist():
        for layer, other in enumerate(withheld):
            if other != folds[query]:
                fits.setdefault(frozenset(int(f) for f in (folds[query], other) if f is not None), []).append(
                    (query, [layer])
                )
    for without, asked in in_steps(list(fits.items())) if len(fits) > 1 else fits.items():
        if len(references := np.flatnonzero(~np.isin(folds, list(without)))):
            run(references, asked)
    return found


def is_copy(query: Sample, reference: Sample, distance: float, settings: Settings) -> bool:
    """Whether two samples have the same pixels. They are read only if their distance allows it."""
    if distance > 1e-6 and settings.distance != "log-likelihood":
        return False
    one, other = query.load(0), reference.load(0)
    return np.array_equal(one.grey, other.grey, equal_nan=True) and np.array_equal(one.mask, other.mask)  # type: ignore[arg-type]


def _flags(
    samples: list[Sample], related: Array, folds: Array, nearest_of: Array, distances: Array, settings: Settings
) -> list[str]:
    """Why a test image's result would flatter the score, if it would."""
    flags, training = [""] * len(samples), set(related[folds == TRAINS].tolist())
    for n in np.flatnonzero(folds != TRAINS).tolist():
        if is_copy(samples[n], samples[nearest_of[n]], distances[n], settings):
            flags[n] = "is also a reference"
        elif related[n] in training:
            flags[n] = "shares a group or file with a reference"
    return flags
