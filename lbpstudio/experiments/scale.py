"""The dominant scale of many images."""

from lbpstudio.experiments.result import IMAGE_COLUMNS, Result, image_cells, require_any
from lbpstudio.images.attempts import attempt_each, problems_in
from lbpstudio.models.input_spec import skipping_background
from lbpstudio.models.screening import preparation_notes
from lbpstudio.project.dataset import Dataset
from lbpstudio.reports.exports import Table
from lbpstudio.runtime.checks import one_of
from lbpstudio.scale.estimate import estimate_sample
from lbpstudio.scale.levels import METHODS

__all__ = ["scale"]


def scale(dataset: Dataset, method: str = "peak") -> Result:
    """Estimate the scale of every image and region.

    Parameters
    ----------
    dataset : Dataset
        The images.
    method : {"peak", "centroid"}, default "peak"
        As in `estimate_scale`.

    Returns
    -------
    Result
        Its table has σ in pixels and, where the pixel size is known, in µm.

    Examples
    --------
    >>> from lbpstudio.experiments.scale import scale
    >>> len(scale(read_dataset("photographs")).table.rows)
    3
    """
    one_of("method", method, METHODS)
    samples, rows = [skipping_background(entry.sample) for entry, _ in dataset.images], []
    estimates = attempt_each(lambda sample: estimate_sample(sample, method), samples)
    for image, estimate in zip(dataset.images, estimates, strict=True):
        if not isinstance(estimate, Exception):
            size = image.entry.sample.known_pixel_size
            figures = estimate.scale, estimate.uncertainty, estimate.reliable, estimate.reason
            rows.append([image.entry.where, *figures, size and size * estimate.scale, *image_cells(image)])
    dataset = dataset.adding(
        preparation_notes([(sample, sample.left_out) for sample in samples]), problems_in(estimates)
    )
    require_any(rows, dataset)
    header = ("file", "scale", "uncertainty", "reliable", "reason", "scale_um", *IMAGE_COLUMNS)
    return Result(dataset, None, Table("Scale", header, rows), "", {"method": method})
