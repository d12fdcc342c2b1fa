"""Patterns in an image's color, apart from its brightness."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lbpstudio.features.color import require_color
from lbpstudio.features.extractor import Extractor, loadable
from lbpstudio.features.objects import Objects, Rows
from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import ImageLike, as_sample
from lbpstudio.patterns.descriptor import Descriptor
from lbpstudio.patterns.extractor import PatternExtractor, join_channels
from lbpstudio.runtime.arrays import Array

_NAMES = ("red-green", "blue-yellow")
_USUAL = Descriptor("lbp", radius=(1, 2, 4, 7), mapping="min", smooth=True)


@dataclass(frozen=True)
class OpponentPatterns(Extractor):
    """The histograms of a descriptor on the two opponent channels, R − G and B − (R + G) / 2.

    Parameters
    ----------
    descriptor : Descriptor, optional
        It must have nothing to learn. The default is `lbp` with `min` at radii 1, 2, 4 and 7, with Gaussian support.

    References
    ----------
    K. van de Sande, T. Gevers and C. Snoek, "Evaluating color descriptors for object and scene recognition", IEEE
    Transactions on Pattern Analysis and Machine Intelligence 32, 2010.

    Examples
    --------
    >>> patterns = OpponentPatterns(Descriptor())
    >>> patterns.transform(["tissue/tumor/tumor-1.png"]).shape
    (1, 20)
    >>> patterns.descriptor.labels(patterns.channels("tissue/tumor/tumor-1.png")["red-green"]).shape
    (150, 150)
    """

    descriptor: PatternExtractor = _USUAL

    needs_color = True

    def __post_init__(self) -> None:
        if not isinstance(self.descriptor, PatternExtractor) or self.descriptor.needs_fit:
            raise ValueError(f"Opponent patterns need a Descriptor with nothing to learn, not {self.descriptor!r}.")

    @property
    def margin(self) -> int:
        return self.descriptor.margin

    @property
    def length(self) -> int:
        return 2 * self.descriptor.length

    @property
    def grey_units(self) -> set[str]:
        return {"absolute"} if self.descriptor.grey_units else set()

    def channels(self, image: ImageLike) -> dict[str, Array]:
        """Compute the two channels, to look at them or at their label maps.

        Parameters
        ----------
        image : array, path or Sample
            A color image.

        Returns
        -------
        dict
            The arrays "red-green" and "blue-yellow".
        """
        return dict(zip(_NAMES, _opponents(loadable(self, as_sample(image)).load()), strict=True))

    def feature_names(self, channels: Sequence[object] = (None,)) -> list[str]:
        return self.descriptor.feature_names(_NAMES)

    def check(self, pixels: Pixels) -> None:
        require_color(pixels)
        self.descriptor.check(pixels)

    def describe(self, pixels: Pixels) -> Array:
        return join_channels([self.descriptor.describe(Pixels(plane, pixels.mask)) for plane in _opponents(pixels)])

    def describe_objects(self, pixels: Pixels, objects: Objects) -> Rows:
        first, second = _opponents(pixels)
        return self.descriptor.describe_objects(Pixels(first, others=(second,)), objects)


def _opponents(pixels: Pixels) -> list[Array]:
    rgb = require_color(pixels)
    red, green, blue = (rgb[..., n].astype(np.result_type(rgb.dtype, np.float32)) for n in range(3))
    return [red - green, blue - (red + green) / 2]
