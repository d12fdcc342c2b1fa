"""How well a map does on images that it did not learn from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lbpstudio.experiments.fitting import fit_map
from lbpstudio.images.regions import Brush, Labelled
from lbpstudio.images.sample import slide_image
from lbpstudio.models.agreement import Agreement
from lbpstudio.models.settings import Settings
from lbpstudio.models.splits import related_sets
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import LabelledImage, unzip
from lbpstudio.project.words import counted
from lbpstudio.runtime.tasks import in_steps

_FOLDS = 3
_MOST_TESTED = 12  # images in a fold


def teaches_a_map(references: Sequence[LabelledImage]) -> bool:
    """Whether they are painted or labelled areas, with several classes in one image."""
    classes: dict[object, set[str]] = {}
    for entry, label in references:
        if isinstance(entry.sample.mask, Brush | Labelled):
            classes.setdefault(entry.image, set()).add(label)
    return all(entry.region for entry, _ in references) and any(len(names) > 1 for names in classes.values())


def map_score(dataset: Dataset, settings: Settings, window: int | None) -> str:
    """In a sentence. The images of one file or specimen stay in one fold, and only their marked pixels count."""
    from lbpstudio.models.maps.examples import marks_of

    references = dataset.references
    samples, labels = unzip(references)
    sets = np.unique(related_sets(samples, []), return_inverse=True)[1]
    if not sets.any():
        return "To test the map, mark a second image too."
    classes, tested = tuple(dict.fromkeys(labels)), 0
    counts = np.zeros((len(classes),) * 2, np.int64)
    for fold in in_steps(range(min(_FOLDS, sets.max() + 1))):
        images: dict[object, list[LabelledImage]] = {}
        for position in np.flatnonzero(sets % _FOLDS == fold):
            images.setdefault(references[position].entry.image, []).append(references[position])
        others = tuple(references[position] for position in np.flatnonzero(sets % _FOLDS != fold))
        model, _ = fit_map(replace(dataset, references=others), window, settings)
        numbers = np.array([*map(classes.index, model.classes), -1])
        for regions in list(images.values())[:_MOST_TESTED]:
            whole = replace(regions[0].entry.sample, mask=None)
            image = slide_image(whole)
            top, left = (image.box.top, image.box.left) if image else whole.load().origin
            mapped, tested = model.texture_map(whole).labels, tested + 1
            for entry, label in regions:
                for mark in marks_of(entry.sample, 0):
                    given = numbers[mapped[mark.box.moved(-top, -left).slices][mark.inside]]
                    counts[classes.index(label)] += np.bincount(given[given >= 0], minlength=len(classes))
    scores = Agreement(classes, counts)
    return (
        f"On {counted(tested, 'image')} that it had not learned from, in folds, the map has a mean IoU of "
        f"{scores.mean_iou:.1%} and {scores.accuracy:.1%} of the marked pixels right."
    )
