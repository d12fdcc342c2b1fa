"""The features of many images, as one table."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lbpstudio.experiments.fitting import fit_descriptor
from lbpstudio.experiments.result import IMAGE_COLUMNS, Result, image_cells, require_any
from lbpstudio.features.extractor import Extractor, check_table_size, describe_in_batches
from lbpstudio.features.scaled import unscaled
from lbpstudio.images.attempts import attempt_each, problems_in
from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import Sample
from lbpstudio.models.input_spec import InputSpec
from lbpstudio.models.screening import preparation_notes
from lbpstudio.models.settings import Settings
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import unzip
from lbpstudio.reports.exports import Table, write_features
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.cache import caching

__all__ = ["features"]


@dataclass(frozen=True, eq=False)
class Features(Result):
    """`table` says which image each row of `values` is."""

    columns: list[str]
    values: Array

    suffixes = (".csv", ".npz")

    def _write(self, path: Path) -> None:
        write_features(path, self.table, self.columns, self.values, self.metadata)


def fit_for_table(dataset: Dataset, extractor: Extractor) -> tuple[Extractor, InputSpec, Dataset]:
    """The extractor that gives true values, and the kind of image that all are brought to."""
    (samples, labels), extractor = unzip(dataset.images), unscaled(extractor)
    check_table_size(extractor, sum(len(sample.channels) for sample in samples))
    if extractor.needs_fit:
        return fit_descriptor(dataset, extractor)
    # The classes only decide whether blank areas are left out, and that takes a look at the pixels.
    spec = InputSpec.of(samples, extractor, () if all(s.skip_background is False for s in samples) else labels)
    return extractor.fit(samples), spec, dataset  # a default threshold takes the unit of the whole set


def features(dataset: Dataset, settings: Settings) -> Features:
    """Compute the features of every image and region. One that cannot be used is named, and the rest go on.

    Parameters
    ----------
    dataset : Dataset
        The images. Its references are used only by a descriptor that learns.
    settings : Settings
        Its descriptor gives the features.

    Returns
    -------
    Result
        `values` has a row for each row of `table`, and `columns` names the features. It saves as CSV or NPZ.

    Examples
    --------
    >>> from lbpstudio.experiments.features import features
    >>> features(read_dataset("tissue"), TextureClassifier(Descriptor()).settings).values.shape
    (24, 10)
    """
    samples = [entry.sample for entry, _ in dataset.images]
    extractor, spec, dataset = fit_for_table(dataset, settings.descriptor)

    converted: dict[Sample, Sample] = {}

    def load(sample: Sample) -> Pixels:
        converted[sample] = spec.convert(sample)
        return converted[sample].load(extractor.margin)

    def alone(sample: Sample) -> Array | Exception:
        return attempt_each(lambda sample: extractor.describe(load(sample)), [sample])[0]

    # The regions of one image must not each decode it again.
    with caching() if any(entry.region for entry, _ in dataset.images) else nullcontext():
        results = describe_in_batches(extractor, samples, load, alone)
    done = [
        (image, converted[image.entry.sample], row)
        for image, row in zip(dataset.images, results, strict=True)
        if not isinstance(row, Exception)
    ]
    dataset = dataset.adding(
        preparation_notes([(sample, sample.left_out) for _, sample, _ in done]), problems_in(results)
    )
    require_any(done, dataset)
    return Features(
        dataset,
        replace(settings, descriptor=extractor),
        Table("Features", ("file", *IMAGE_COLUMNS), [[image.entry.where, *image_cells(image)] for image, _, _ in done]),
        "",
        {"pixel_size": spec.pixel_size},
        extractor.feature_names(spec.channels),
        np.array([row for _, _, row in done]),
    )
