"""`FirstOrder`: the IBSI's statistics of the pixel values, whatever their places."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lbpstudio.features.measures import Measures
from lbpstudio.features.objects import Objects, Rows
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.tasks import parallel_map

_TITLES = {
    "mean": "Mean",
    "variance": "Variance",
    "skewness": "Skewness",
    "kurtosis": "Excess kurtosis",
    "median": "Median",
    "minimum": "Minimum",
    "percentile_10": "10th percentile",
    "percentile_90": "90th percentile",
    "maximum": "Maximum",
    "interquartile_range": "Interquartile range",
    "range": "Range",
    "mean_absolute_deviation": "Mean absolute deviation",
    "robust_mean_absolute_deviation": "Robust mean absolute deviation",
    "median_absolute_deviation": "Mean absolute deviation from the median",
    "coefficient_of_variation": "Coefficient of variation",
    "quartile_coefficient_of_dispersion": "Quartile coefficient of dispersion",
    "energy": "Energy",
    "root_mean_square": "Root mean square",
}


@dataclass(frozen=True)
class FirstOrder(Measures):
    """The 18 statistics of intensity that the IBSI defines, of the finite pixels in the mask, in the image's own units.

    Nothing is binned. The variance is the population's, and percentiles are interpolated linearly. A ratio whose
    denominator is 0, such as the skewness of a flat region, is 0.

    References
    ----------
    A. Zwanenburg et al., "The Image Biomarker Standardization Initiative: standardized quantitative radiomics for
    high-throughput image-based phenotyping", Radiology 295(2), 2020. :doi:`10.1148/radiol.2020191145`

    Examples
    --------
    >>> FirstOrder().feature_names()[:2], FirstOrder().transform([np.array([[1, 3], [5, 7]])])[0, :2].tolist()
    (['intensity_mean', 'intensity_variance'], [4.0, 5.0])
    """

    @property
    def grey_units(self) -> set[str]:
        return {"absolute"}

    @property
    def titles(self) -> dict[str, str]:
        """Each feature's name, and its title in plain words."""
        return {f"intensity_{name}": title for name, title in _TITLES.items()}

    @property
    def method(self) -> str:
        """The settings in words, for the methods section of a paper."""
        return "the 18 first-order statistics of intensity (Zwanenburg et al. 2020)"

    def _describe_plane(self, grey: Array, objects: Objects) -> Rows:
        grey, out = np.ascontiguousarray(grey), np.empty((len(objects), len(_TITLES)))
        is_empty = np.empty(len(objects), bool)

        def describe(batch: tuple[int, int]) -> None:
            chosen, values = slice(*batch), objects.values_in(grey, *batch).astype(np.float64)
            finite, areas = np.isfinite(values), objects.areas[chosen]
            counts = np.add.reduceat(finite, np.cumsum(areas) - areas, dtype=np.int64)
            is_empty[chosen] = counts == 0
            out[chosen][counts > 0] = _statistics(values[finite], counts[counts > 0])

        parallel_map(describe, objects.batches())
        return Rows.of(out, is_empty, "Nothing is left to count: no pixel in the mask is a finite number.")


def _ratio(above: Array, below: Array) -> Array:
    return np.asarray(np.divide(above, below, out=np.zeros(len(above)), where=below != 0))


def _statistics(values: Array, counts: Array) -> Array:
    """`values` holds one object's pixels after another's, and is sorted in place."""
    starts = np.cumsum(counts) - counts
    for start, stop in pairwise([*starts.tolist(), len(values)]):
        values[start:stop].sort()

    def sums(terms: Array) -> Array:
        return np.add.reduceat(terms, starts, dtype=np.float64)

    def each(of_objects: Array) -> Array:
        return np.repeat(of_objects, counts)

    def percentile(percent: int) -> Array:
        below, share = np.divmod((counts - 1) * percent, 100)
        low, high = values[starts + below], values[starts + below + (share > 0)]
        return np.asarray(low + (high - low) * share / 100)

    low, tenth, first_quartile, median, third_quartile, ninetieth, high = map(percentile, (0, 10, 25, 50, 75, 90, 100))
    from_median = values - each(median)  # so that the mean of equal values is exact
    mean = median + sums(from_median) / counts
    deviations = values - each(mean)
    squares = deviations * deviations
    variance, energy = sums(squares) / counts, sums(values * values)
    inner = (values >= each(tenth)) & (values <= each(ninetieth))
    inner_mean = _ratio(sums(from_median * inner), sums(inner))
    return np.column_stack(
        [
            mean,
            variance,
            _ratio(sums(squares * deviations) / counts, variance**1.5),
            _ratio(sums(squares * squares) / counts - 3 * variance**2, variance**2),
            median,
            low,
            tenth,
            ninetieth,
            high,
            third_quartile - first_quartile,
            high - low,
            sums(np.abs(deviations)) / counts,
            _ratio(sums(np.abs(from_median - each(inner_mean)) * inner), sums(inner)),
            sums(np.abs(from_median)) / counts,
            _ratio(np.sqrt(variance), mean),
            _ratio(third_quartile - first_quartile, third_quartile + first_quartile),
            energy,
            np.sqrt(energy / counts),
        ]
    )
