"""Learning from a data set's references. One that cannot be used is named, and the rest go on."""

from collections.abc import Hashable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from lbpstudio.features.extractor import Extractor
from lbpstudio.images.attempts import attempt_each, problems_in
from lbpstudio.images.sample import Sample
from lbpstudio.models.input_spec import InputSpec
from lbpstudio.models.labels import sort_classes
from lbpstudio.models.screening import Inspection, Screening, find_copies, screen
from lbpstudio.models.settings import Settings
from lbpstudio.models.splits import related_sets
from lbpstudio.patterns.errors import NotFitted
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import unzip
from lbpstudio.runtime.cache import cached

if TYPE_CHECKING:
    from lbpstudio.models.maps.pixel_model import PixelModel
    from lbpstudio.models.model import Model

AnyExtractor = TypeVar("AnyExtractor", bound=Extractor)


class Fitted(NamedTuple):
    model: "Model"
    screening: Screening  # of the references

    @property
    def nbytes(self) -> int:
        return self.model.nbytes


def _screen_references(dataset: Dataset, extractor: Extractor) -> Screening:
    known = np.flatnonzero([bool(label) for _, label in dataset.references])
    samples, labels = unzip([dataset.references[n] for n in known])
    kept, inspections, problems = screen(samples, extractor, labels)
    return Screening(known[kept], inspections, _problems(dataset, len(kept), problems))


def _problems(dataset: Dataset, usable: int, unreadable: list[str]) -> list[str]:
    problems = unreadable + [
        f"{entry.where} is no reference, as it has no class." for entry, label in dataset.references if not label
    ]
    if not usable:
        raise ValueError("\n".join(["There are no usable references.", *problems[:5]]))
    return problems


def fit_map(
    dataset: Dataset, window: int | None = None, settings: Settings | None = None
) -> "tuple[PixelModel, Dataset]":
    """The pixel model, and the data set with only the references that it learned from.

    Of the settings, it only matters whether the descriptor tells a texture from itself turned.
    """
    from lbpstudio.models.maps.examples import marks_of
    from lbpstudio.models.maps.pixel_model import PixelModel, as_mapped, map_spec

    references = [reference for reference in dataset.references if reference.label]
    directed = settings is not None and settings.directed
    samples, labels = unzip(references)
    spec = replace(map_spec(samples, labels), color=True)

    def check(sample: Sample) -> None:
        cached(lambda: ("marks pixels", spec, sample.key), lambda: len(marks_of(as_mapped(spec, sample), 0)))

    results = attempt_each(check, samples)
    references = [reference for reference, result in zip(references, results, strict=True) if result is None]
    problems = _problems(dataset, len(references), problems_in(results))
    dataset = replace(dataset, references=tuple(references)).adding(problems=problems)
    samples, labels = unzip(references)

    def fit() -> PixelModel:
        return PixelModel.fit(samples, *sort_classes(labels), map_spec(samples, labels), window, directed)

    return cached(lambda: ("pixel model", window, directed, _key(dataset)), fit), dataset


def _key(dataset: Dataset) -> Hashable:
    return tuple(
        (entry.sample.key, entry.sample.pixel_size, entry.sample.group, label) for entry, label in dataset.references
    )


def fit_descriptor(dataset: Dataset, extractor: AnyExtractor) -> tuple[AnyExtractor, InputSpec, Dataset]:
    if not dataset.references:
        raise NotFitted("This descriptor learns from references, and there are none yet. Add some.")
    kept, _, problems = _screen_references(dataset, extractor)
    samples, labels = unzip([dataset.references[n] for n in kept])
    spec = InputSpec.of(samples, extractor, labels)
    return extractor.fit(map(spec.convert, samples)), spec, dataset.adding(problems=problems)


def fit_model(dataset: Dataset, settings: "Settings | Model") -> "tuple[Model, Dataset, list[Inspection]]":
    """The model, the data set with only the references that it learned from, and what was seen of those.

    A model that is already fitted is passed on, with no references.
    """
    from lbpstudio.models.model import Model

    if isinstance(settings, Model):
        return settings, replace(dataset, references=()), []

    def fit() -> Fitted:
        screening = _screen_references(dataset, settings.extractor)
        samples, labels = unzip([dataset.references[n] for n in screening.kept])
        related = related_sets(samples, find_copies(screening.inspections, settings.extractor.margin))
        return Fitted(Model.fit(settings, samples, *sort_classes(labels), related), screening)

    model, (kept, inspections, problems) = cached(lambda: (settings, _key(dataset)), fit)
    dataset = replace(dataset, references=tuple(dataset.references[n] for n in kept))
    return model, dataset.adding(model.matcher.notes, problems), inspections
