"""Learning from a data set's references. One that cannot be used is named, and the rest go on."""

from collections.abc import Hashable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from lbpstudio.features.extractor import Extractor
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
    problems += [
        f"{entry.where} is no reference, as it has no class." for entry, label in dataset.references if not label
    ]
    if not inspections:
        raise ValueError("\n".join(["There are no usable references.", *problems[:5]]))
    return Screening(known[kept], inspections, problems)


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

    def key() -> Hashable:
        return settings, *(
            (entry.sample.key, entry.sample.pixel_size, entry.sample.group, label)
            for entry, label in dataset.references
        )

    model, (kept, inspections, problems) = cached(key, fit)
    dataset = replace(dataset, references=tuple(dataset.references[n] for n in kept))
    return model, dataset.adding(model.matcher.notes, problems), inspections
