"""Turning the label images that lie beside images into regions of classes, for a map to learn from."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lbpstudio.images.attempts import attempt_each, problems_in
from lbpstudio.images.label_images import BACKGROUND, Legend, Names, read_label_image, usual_name
from lbpstudio.images.regions import Labelled
from lbpstudio.images.sample import Sample
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import Entry, LabelledImage, spelled_alike
from lbpstudio.project.notes import LABEL_IMAGES, describe
from lbpstudio.project.words import counted, some

_STROKES_COVER = 0.5  # of the pixels, at most
_STROKES_TOUCH = 0.05  # of their outlines, at most, lie against another label


class _Survey(NamedTuple):
    legend: Legend
    zero_share: float
    outlines: int  # pairs of neighboring pixels with different values
    contacts: int  # those in which neither is 0


def label_image_of(entry: Entry) -> Path | None:
    """The file beside an image, unless it is applied as a mask."""
    is_applied = isinstance(entry.sample.mask, str | Path) and Path(entry.sample.mask) == entry.paired_mask
    return None if entry.region or is_applied else entry.paired_mask


def _teachers(dataset: Dataset) -> Sequence[LabelledImage]:
    return dataset.references or [image for image in dataset.images if image.entry.origin.split] or dataset.images


def for_maps(dataset: Dataset) -> Dataset:
    """Whole references teach a map through their label images, unless regions were marked by hand."""
    entries = [entry for entry, _ in dataset.references]
    by_labels = any(map(label_image_of, entries)) and not any(entry.region for entry in entries)
    return with_label_regions(dataset) if by_labels else dataset


def is_labelled_by_pixel(dataset: Dataset) -> bool:
    """Whether the label images say more than the images' classes do. Binary masks in class folders only outline."""
    teachers = _teachers(dataset)
    samples = [Sample(path) for entry, _ in teachers if (path := label_image_of(entry))]
    if not samples or any(entry.region for entry, _ in teachers):
        return False
    if len({label for _, label in teachers} - {""}) < 2:
        return True
    surveys = [survey for survey in attempt_each(_survey, samples) if isinstance(survey, _Survey)]
    return any(sum(value > 0 for value in survey.legend.values) > 1 for survey in surveys)


def with_label_regions(dataset: Dataset) -> Dataset:
    """With a reference for each value of the label images: those of the references, or if there are none, of all."""
    teachers, names = _teachers(dataset), dict(dataset.label_names)
    paired = [(image, path) for image in teachers if (path := label_image_of(image.entry))]
    if not paired:
        raise ValueError(
            "There are no label images beside the images. Name them like x_label.png, or put them into a folder "
            "named labels or masks, each with the name of its image."
        )
    results = attempt_each(_survey, [Sample(path) for _, path in paired])
    read = [(*pair, survey) for pair, survey in zip(paired, results, strict=True) if isinstance(survey, _Survey)]
    if not read:
        raise ValueError("\n".join(["No label image could be read.", *problems_in(results)[:5]]))
    surveys = [survey for *_, survey in read]
    _check_names(surveys, names)
    is_binary = len({value for survey in surveys for value in survey.legend.values if value > 0}) == 1
    by_class = is_binary and len({image.label for image, *_ in read} - {""}) > 1
    zero = BACKGROUND if is_binary else "" if names or _are_strokes(surveys) else usual_name(0)
    regions, meanings = list[LabelledImage](), dict[float, dict[str, None]]()
    for (entry, label), path, survey in read:
        for value in survey.legend.values:
            name = survey.legend.given_name(value, names)
            if name is None:
                name = zero if value == 0 else label if by_class and label else usual_name(value)
            meanings.setdefault(value, {})[name or "unlabelled"] = None
            if name:
                origin = entry.origin._replace(label=name, classes=LABEL_IMAGES)
                region = replace(entry.amended(mask=Labelled(path, value)), region=len(regions) + 1)
                regions.append(LabelledImage(replace(region, title=usual_name(value), origin=origin), name))
    listing = some(
        [f"{value:.10g} is {some(list(meanings[value])).replace(', ', ' or ')}" for value in sorted(meanings)], 12
    )
    notes = [f"In {counted(len(read), 'label image')}, {listing}. --classes names them, and 0= makes 0 unlabelled."]
    if alone := [entry.name for entry, _ in teachers if not label_image_of(entry)]:
        notes.append(f"Not learned from, as they have no label image: {some(alone)}.")
    # A whole image has no one class once its pixels have theirs.
    images = tuple(LabelledImage(entry, "") for entry, _ in dataset.images)
    [references], described = spelled_alike(regions), describe(dataset.images, dataset.references)
    notes = [*describe(images, references), *notes, *(note for note in dataset.notes if note not in described)]
    changed = replace(dataset, images=images, references=references, notes=(), split=False)
    return changed.adding(notes, problems_in(results))


def _survey(sample: Sample) -> _Survey:
    assert sample.path is not None
    labels, legend = read_label_image(sample.path)
    differ, is_zero = labels[:, 1:] != labels[:, :-1], labels == 0
    contacts = differ & ~is_zero[:, 1:] & ~is_zero[:, :-1]
    return _Survey(legend, float(is_zero.mean()), int(np.count_nonzero(differ)), int(np.count_nonzero(contacts)))


def _are_strokes(surveys: Sequence[_Survey]) -> bool:
    """Strokes lie apart on an unlabelled ground, whereas the classes of a full labelling meet each other."""
    _, zero_shares, outlines, contacts = zip(*surveys, strict=True)
    return bool(1 - np.mean(zero_shares) < _STROKES_COVER and sum(contacts) <= _STROKES_TOUCH * sum(outlines))


def _check_names(surveys: Sequence[_Survey], names: Names) -> None:
    """Each name must be of a label that is there, and each value must mean the same in all files."""
    legends = [survey.legend for survey in surveys]
    present = {key for legend in legends for key in (*legend.values, *legend.colors.values())}
    if absent := [key if isinstance(key, str) else f"{key:.10g}" for key in names if names[key] and key not in present]:
        values = sorted({value for legend in legends for value in legend.values})
        listing = some([f"{value:.10g}" for value in values], 12)
        raise ValueError(f"No label image has the label {some(absent)}. Their values are {listing}.")
    values_by_color: dict[str, float] = {}
    for legend in legends:
        for value, color in legend.colors.items():
            if value and color not in names and values_by_color.setdefault(color, value) != value:
                raise ValueError(
                    f"The label images number their colors differently: {color} is {values_by_color[color]:.10g} in "
                    f"one and {value:.10g} in another. Name each color, as in --classes '{color}=pore'."
                )
