"""`GLCM`: the IBSI's features of the grey-level co-occurrence matrix."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import product
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from lbpstudio.features.glcm_names import FEATURES, MAX_LEVELS
from lbpstudio.features.measures import Measures
from lbpstudio.features.objects import Objects, Rows
from lbpstudio.images.reading import Pixels
from lbpstudio.images.volume import require_image
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.checks import one_of, real_in, whole_in

if TYPE_CHECKING:
    from lbpstudio.features.grey_levels import LevelImage

AGGREGATIONS = ("averaged", "merged")
MAX_DISTANCE = 64

_LEVELS = 32
_DIRECTIONS = {0: (0, 1), 45: (1, -1), 90: (1, 0), 135: (1, 1)}  # down and right, from the upper pixel of a pair
_IN_SPACE = [step for step in product((-1, 0, 1), repeat=3) if step > (0, 0, 0)]


@dataclass(frozen=True, repr=False)
class GLCM(Measures):
    """The 25 features of the grey-level co-occurrence matrix, as the IBSI defines them.

    A pair counts if both of its pixels are finite and in the mask, and it counts in both orders. A direction without a
    pair is left out of the average. Where all pairs have one level, the correlation is 1 and both information
    correlations are 0. An image without any pair is refused.

    Parameters
    ----------
    distances : int or sequence of int, default 1
        How far apart the pixels of a pair are, from 1 to 64. A diagonal pair is that far apart along both axes. Each
        distance gives its own 25 features.
    levels : int or None, default 32
        The fixed number of equal bins between the darkest and the brightest pixel of each image, region or object. The
        features then do not depend on exposure or bit depth. With None, and no `bin_width`, nothing is binned: the
        pixels must be whole numbers, and each value is a level.
    bin_width : float, optional
        A fixed size of the bins in the image's grey units, in place of `levels`. The first bin starts at the darkest
        pixel.
    grey_range : (float, float), optional
        The values from which and to which the bins reach, in place of the darkest and the brightest pixel. Pixels
        beyond them fall into the first or last bin.
    aggregation : {"averaged", "merged"}, default "averaged"
        Whether each direction has a matrix and their features are averaged, or all directions share one matrix.
    angles : int or sequence of int, default (0, 45, 90, 135)
        The directions to use, in degrees counterclockwise from east.
    dimensions : {2, 2.5, 3}, optional
        For a `Volume`, which is always binned as a whole. With 3, pairs lie in 13 directions, and distances count
        voxels whatever their spacing. With 2, each slice has its own matrices and all their features are averaged.
        With 2.5, the slices share their matrices. The default is 3, or 2 if the volume's view is "slices".

    References
    ----------
    R. Haralick, K. Shanmugam and I. Dinstein, "Textural features for image classification", IEEE Transactions on
    Systems, Man, and Cybernetics 3(6), 1973.

    A. Zwanenburg et al., "The Image Biomarker Standardization Initiative: standardized quantitative radiomics for
    high-throughput image-based phenotyping", Radiology 295(2), 2020. :doi:`10.1148/radiol.2020191145`

    Examples
    --------
    >>> stripes = np.tile([1, 3], (4, 2))
    >>> glcm = GLCM(levels=None, angles=0)
    >>> row = dict(zip(glcm.feature_names(), glcm.transform([stripes])[0].tolist()))
    >>> row["glcm_contrast"], row["glcm_correlation"]
    (4.0, -1.0)
    """

    distances: Any = (1,)
    levels: int | None = _LEVELS
    _: KW_ONLY
    bin_width: float | None = None
    grey_range: tuple[float, float] | None = None
    aggregation: str = "averaged"
    angles: Any = tuple(_DIRECTIONS)
    dimensions: float | None = None

    def __post_init__(self) -> None:
        checked: dict[str, Any] = {
            "distances": _whole_numbers("distances", self.distances, 1, MAX_DISTANCE),
            "angles": _whole_numbers("angles", self.angles, 0, 135),
            "aggregation": one_of("aggregation", self.aggregation, AGGREGATIONS),
        }
        if not set(checked["angles"]) <= set(_DIRECTIONS):
            raise ValueError(f"angles must be among 0, 45, 90 and 135, not {self.angles!r}.")
        if self.dimensions not in (None, 2, 2.5, 3):
            raise ValueError(f"dimensions must be 2, 2.5 or 3, not {self.dimensions!r}.")
        if self.bin_width is not None:
            if self.levels not in (None, _LEVELS):
                raise ValueError("Give either levels, for a fixed number of bins, or bin_width, for a fixed size.")
            checked |= {"levels": None, "bin_width": real_in("bin_width", self.bin_width, 1e-12, 1e12)}
        elif self.levels is not None:
            checked["levels"] = whole_in("levels", self.levels, 2, MAX_LEVELS)
        elif self.grey_range is not None:
            raise ValueError("grey_range says where the bins lie, so it needs levels or bin_width.")
        if self.grey_range is not None:
            given = self.grey_range if np.shape(self.grey_range) == (2,) else ()
            checked["grey_range"] = ends = tuple(real_in("grey_range", end, -math.inf, math.inf) for end in given)
            if not ends or ends[0] >= ends[1]:
                raise ValueError(f"grey_range must be a low value and then a higher one, not {self.grey_range!r}.")
        vars(self).update(checked)

    @property
    def grey_units(self) -> set[str]:
        return {"absolute"} if self.levels is None or self.grey_range else set()

    @property
    def titles(self) -> dict[str, str]:
        """Each feature's name, and its title in plain words."""
        several = len(self.distances) > 1
        return {
            f"glcm_{name}@{distance}" if several else f"glcm_{name}": f"{title}, distance {distance}"
            if several
            else title
            for distance in self.distances
            for name, (title, _) in FEATURES.items()
        }

    @property
    def method(self) -> str:
        """The settings in words, for the methods section of a paper."""
        low, high = (f"{end:g}" for end in self.grey_range) if self.grey_range else ("the minimum", "the maximum")
        if self.levels is not None:
            binning = f"a fixed number of {self.levels} bins from {low} to {high}"
        else:
            binning = (
                f"bins of the fixed size {self.bin_width:g} from {low} to {high}" if self.bin_width else "no binning"
            )
        distances, angles = (", ".join(map(str, values)) for values in (self.distances, self.angles))
        directions = "13 directions in 3-D" if self.dimensions == 3 else f"directions {angles}°"
        slices = {2: ", slice by slice", 2.5: ", with the slices merged"}.get(self.dimensions or 0, "")
        return (
            "the 25 features of the symmetric grey-level co-occurrence matrix (Haralick et al. 1973; Zwanenburg et al. "
            f"2020; {binning}, distance {distances}, {directions} {self.aggregation}{slices})"
        )

    def replace(self, **changes: Any) -> Self:
        # One way of binning takes the place of the other.
        others = {"bin_width": None} if changes.get("levels") else {"levels": None} if changes.get("bin_width") else {}
        return super().replace(**others | changes)

    def _offsets(self, distance: int, axes: int = 2) -> Array:
        steps = [(0, *_DIRECTIONS[angle])[-axes:] for angle in self.angles]
        if axes == self.dimensions == 3:
            if len(steps) < len(_DIRECTIONS):
                raise ValueError("angles lie within a slice. For a volume, set dimensions to 2 or 2.5 beside them.")
            steps = _IN_SPACE
        offsets = distance * np.array(steps, np.int64)
        return offsets.reshape((1, -1, axes) if self.aggregation == "merged" else (-1, 1, axes))

    def _binned(self, grey: Array, objects: Objects) -> "LevelImage":
        from lbpstudio.features.grey_levels import bin_objects

        return bin_objects(grey, objects, max(self.distances), self.levels, self.bin_width, self.grey_range)

    def describe_objects(self, pixels: Pixels, objects: Objects) -> Rows:
        if pixels.scales and self.dimensions is None:
            return self.replace(dimensions=len(pixels.scales)).describe_objects(pixels, objects)
        return super().describe_objects(pixels, objects)

    def _describe_plane(self, grey: Array, objects: Objects) -> Rows:
        from lbpstudio.features.glcm_matrices import mean_features, mean_over_slices

        image, parts = self._binned(grey, objects), []
        average = mean_over_slices if (grey.ndim, self.dimensions) == (3, 2) else mean_features
        for distance in self.distances:
            values, matrices = average(image, objects, self._offsets(distance, grey.ndim))
            reason = f"Nothing is left to count: no two usable pixels in the mask are {distance} apart."
            parts.append(Rows.of(values, matrices == 0, reason))
        values, reasons = Rows.side_by_side(parts)
        return Rows(values, reasons | image.reasons)

    def map_feature(self, pixels: Pixels, feature: str, window: int, step: int) -> Array:
        """Do the work of `feature_map` on a loaded image. It is binned once, so that all windows share the levels.

        Parameters
        ----------
        pixels : Pixels
            What `Sample.load` returns.
        feature : str
            One of `feature_names`.
        window : int
            The window's side, an odd number.
        step : int
            Every how many rows and columns a window is placed.

        Returns
        -------
        ndarray of float32
            The map.
        """
        from lbpstudio.features.glcm_map import sliding_feature

        which, position = divmod(list(self.titles).index(feature), len(FEATURES))
        if window <= (distance := self.distances[which]):
            raise ValueError(f"A window of {window} pixels holds no pair that is {distance} apart. Use a wider one.")
        image = self._binned(require_image(pixels).grey, Objects.whole(pixels.grey.shape, pixels.mask))
        if image.reasons:
            raise ValueError(image.reasons[0])
        return sliding_feature(
            image, pixels.grey.shape, self._offsets(distance), list(FEATURES)[position], window, step
        )

    def __repr__(self) -> str:
        defaults = GLCM().settings | ({"levels": None} if self.bin_width else {})
        chosen = (f"{name}={value!r}" for name, value in self.settings.items() if value != defaults[name])
        return f"GLCM({', '.join(chosen)})"


def _whole_numbers(name: str, values: Any, low: int, high: int) -> tuple[int, ...]:
    """One number or several, in order and each once."""
    listed: Sequence[object] = values if isinstance(values, list | tuple | range) or np.ndim(values) else [values]
    if not len(listed):
        raise ValueError(f"{name} needs at least one value.")
    return tuple(sorted({whole_in(name, value, low, high) for value in listed}))
