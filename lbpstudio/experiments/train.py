"""Learning from a data set's references. One that cannot be used is named, and the rest go on."""

from collections.abc import Hashable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from lbpstudio.experiments.result import preparation_notes
from lbpstudio.features.extractor import Extractor
from lbpstudio.models.input_spec import InputSpec
from lbpstudio.models.screening import screen
from lbpstudio.models.settings import Settings
from lbpstudio.patterns.errors import NotFitted
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import unzip
from lbpstudio.runtime.cache import cached

if TYPE_CHECKING:
    from lbpstudio.models.model import Model

AnyExtractor = TypeVar("AnyExtractor", bound=Extractor)


class Fitted(NamedTuple):
    model: "Model"
    kept: list[int]  # the positions of the references that it learned from
    notes: list[str]
    problems: list[str]

    @property
    def nbytes(self) -> int:
        return self.model.nbytes


def _screened(dataset: Dataset, extractor: Extractor) -> tuple[list[int], list[str]]:
    references = dataset.references
    known = [n for n, image in enumerate(references) if image.label]
    kept, problems = screen([references[n].entry.sample for n in known], extractor)
    problems += [f"{entry.where} is no reference, as it has no class." for entry, label in references if not label]
    if not len(kept):
        raise ValueError("\n".join(["There are no usable references.", *problems[:5]]))
    return [known[n] for n in kept], problems


def fit_descriptor(dataset: Dataset, extractor: AnyExtractor) -> tuple[AnyExtractor, InputSpec, Dataset]:
    if not dataset.references:
        raise NotFitted("This descriptor learns from references, and there are none yet. Add some.")
    kept, problems = _screened(dataset, extractor)
    samples = [dataset.references[n].entry.sample for n in kept]
    spec = InputSpec.of(samples, extractor)
    return extractor.fit(map(spec.convert, samples)), spec, dataset.adding(problems=problems)


def fit_model(dataset: Dataset, settings: Settings) -> "tuple[Model, Dataset]":
    """The model, and the data set with only the references that it learned from."""
    from lbpstudio.models.model import Model

    def fit() -> Fitted:
        kept, problems = _screened(dataset, settings.descriptor)
        samples, labels = unzip([dataset.references[n] for n in kept])
        model = Model.fit(settings, samples, np.array(labels))
        return Fitted(model, kept, preparation_notes(samples) + model.matcher.notes, problems)

    def key() -> Hashable:
        return settings, *((entry.sample.key, entry.sample.pixel_size, label) for entry, label in dataset.references)

    model, kept, notes, problems = cached(key, fit)
    return model, replace(dataset, references=tuple(dataset.references[n] for n in kept)).adding(notes, problems)
