"""The levels of the scale space (Hegenbart and Uhl, §2)."""

import numpy as np

from lbpstudio.runtime.arrays import Array

LEVELS_PER_OCTAVE = 8
SIGMAS: Array = 2.1214 * np.sqrt(2) ** np.linspace(-4, 8, 49)
SIGMAS.flags.writeable = False
REACH = 192  # pixels: how far the coarsest level's filters look

METHODS = {
    "peak": "A Gaussian fitted to the first peak of the response (Hegenbart and Uhl)",
    "centroid": "The mean and deviation of the whole response",
}


def sigma_at(level: float) -> float:
    return float(SIGMAS[0] * 2 ** (level / LEVELS_PER_OCTAVE))
