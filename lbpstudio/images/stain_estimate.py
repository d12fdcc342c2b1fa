"""One estimate of the stains for a slide, or for many images that were stained together."""

import os
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from lbpstudio.images.sample import ImageLike, Sample, as_sample
from lbpstudio.images.stains import Stains, stained_pixels, stains_in
from lbpstudio.runtime.arrays import Array, evenly_spaced
from lbpstudio.runtime.tasks import check_cancelled

__all__ = ["estimate_stains"]

_MOST_IMAGES = 200
_MOST_PIXELS = 1 << 20


def estimate_stains(images: "ImageLike | Iterable[ImageLike]") -> Stains:
    """Find the colors of hematoxylin and of eosin or DAB in brightfield images.

    Glass, black and grey are left out. The bluer stain is hematoxylin, and the other is DAB if it is brown. A stain
    that the images do not show keeps its standard vector.

    Parameters
    ----------
    images : array, path, Sample, or a list of them
        A color image, or images that share their staining, such as the tiles of one slide. Of a long list, 200 are
        read. Masks and crops are not applied.

    Returns
    -------
    Stains
        Two vectors, for `Sample(..., stains=...)`.

    References
    ----------
    .. [1] M. Macenko, M. Niethammer, J. S. Marron, D. Borland, J. T. Woosley, X. Guan, C. Schmitt and N. E. Thomas,
           "A method for normalizing histology slides for quantitative analysis", IEEE International Symposium on
           Biomedical Imaging, 1107–1110, 2009.

    Examples
    --------
    >>> from lbpstudio.images.stain_estimate import estimate_stains
    >>> list(estimate_stains(["tissue/tumor/tumor-1.png", "tissue/stroma/stroma-1.png"]).vectors)
    ['hematoxylin', 'eosin']
    """
    is_one = isinstance(images, str | os.PathLike | Sample) or (isinstance(images, np.ndarray) and images.ndim < 4)
    samples = list(map(as_sample, [images] if is_one else images))  # type: ignore[arg-type]
    if not samples:
        raise ValueError("There are no images to estimate the stains from.")
    chosen = evenly_spaced(len(samples), _MOST_IMAGES)
    return stains_in(np.concatenate([_stained(samples[n], _MOST_PIXELS // len(chosen)) for n in chosen]))


def _stained(sample: Sample, most: int) -> Array:
    check_cancelled()
    rgb = replace(sample, mask=None, crop=None, channel=None, skip_background=False, color=True).load().rgb
    if rgb is None:
        raise ValueError(f"{sample.path or 'This array'} is not an RGB image, so it shows no stains.")
    densities = stained_pixels(rgb)
    return np.asarray(densities[evenly_spaced(len(densities), most)])
