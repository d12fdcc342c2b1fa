"""When an image or a window is unlike every reference, judged by the references' own distances."""

import math

import numpy as np

from lbpstudio.runtime.arrays import Array

_WITHIN_ALLOWANCE = 1.5


def unlike_limit(within: Array, between: Array) -> float:
    """Each reference's distance to the rest of its own class and to the nearest other class; infinite if it has none.

    To be flagged, a query must be well beyond the spread of a class, and also farther than classes usually are from
    each other. References are often more alike than a fair query will be, so the first test alone flags too much.
    """
    within, between = (distances[np.isfinite(distances)] for distances in (within, between))
    limits = [_WITHIN_ALLOWANCE * np.percentile(within, 95)] if within.size else []
    limits += [np.median(between)] if between.size else []
    return float(max(limits, default=math.inf)) + 1e-6
