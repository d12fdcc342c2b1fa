"""scikit-image's `local_binary_pattern`, on our kernels."""

import math

import numpy as np
from numpy.typing import ArrayLike

from lbpstudio.images.sample import ImageLike, load
from lbpstudio.patterns.engine import kernels
from lbpstudio.patterns.engine.mapping_kernels import apply_mapping, rotate_to_smallest
from lbpstudio.patterns.engine.run import paint
from lbpstudio.patterns.engine.tiles import Scene, Tile
from lbpstudio.patterns.neighborhoods import circle
from lbpstudio.patterns.plan import Probe
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.checks import one_of, real_in, whole_in

_MAPPINGS = {"default": "none", "ror": "none", "uniform": "riu2", "nri_uniform": "u2", "var": "none"}


def local_binary_pattern(image: "ImageLike | ArrayLike", P: int, R: float, method: str = "default") -> Array:
    """Compute a label map as `skimage.feature.local_binary_pattern` does, with its numbering and zero border.

    It differs where a sample ties with the center, which here always counts as ≥, and "var" is 0 on a flat patch
    where scikit-image gives NaN.

    Parameters
    ----------
    image : array, path or Sample
        The image.
    P : int
        The number of neighbors, from 1 to 32.
    R : float
        The radius of the circle, in pixels.
    method : {"default", "ror", "uniform", "nri_uniform", "var"}, default "default"
        The plain code, its smallest rotation, the riu2 label, the u2 label, or the variance of the neighbors.

    Returns
    -------
    ndarray
        The labels as float64, in the image's shape.

    References
    ----------
    T. Ojala, M. Pietikäinen and T. Mäenpää, "Multiresolution gray-scale and rotation invariant texture classification
    with local binary patterns", IEEE TPAMI 24(7), 2002. :doi:`10.1109/TPAMI.2002.1017623`

    Examples
    --------
    >>> labels = local_binary_pattern(read_image("photographs/brick.png"), 8, 1, "uniform")
    >>> labels.shape, float(labels.max())
    ((512, 512), 9.0)
    """
    points, radius = whole_in("P", P, 1, 32), real_in("R", R, 0, 256)
    method = one_of("method", method.lower() if isinstance(method, str) else method, _MAPPINGS)
    probe = Probe((), circle(points, radius))

    def compute(tile: Tile) -> Array:
        out = tile.new(np.float64 if method == "var" else np.uint32)
        if method == "var":
            kernels.variance(tile.ring(probe)._replace(direct=False), 1.0, out)
            return out
        tile.compare(kernels.at_least, probe, 0.0, 0.0, out)
        if method == "ror":
            rotate_to_smallest(out, points)
        apply_mapping(_MAPPINGS[method], out, points)
        return out

    scene = Scene(load(image), math.ceil(radius), zero_border=True)  # type: ignore[arg-type]
    return paint(scene, np.dtype(np.float64), compute)
