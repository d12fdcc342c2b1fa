"""Every variant, declared once. The controls, the validation and the reference page all read this table.

A variant's rule, which computes its bits, is in rules.py under the same name.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from lbpstudio.patterns.mappings import MAPPINGS
from lbpstudio.patterns.neighborhoods import NEIGHBORHOODS

# What a part's code is: a bit for each neighbor (which a mapping turns into a bin), one bit, or a count of neighbors.
PartKind = Literal["pattern", "bit", "count"]
Join = Literal["joint", "concatenated"]


class Sampled(NamedTuple):
    """What the core sampled at one pixel."""

    c: float
    g: Any  # an array of the neighbors
    inner: Any  # those of the next ring inward, for a variant that has one
    t: float
    means: Mapping[str, float]


class Test(NamedTuple):
    """How a part's bits come about, in words and numbers. It is shown by the inspector; the bits come from the rule."""

    quantity: str
    relation: str
    level: str
    values: Callable[[Sampled], tuple[Any, float]]  # the quantity for each bit, and the level


_SIGN = Test("gₚ − c", "≥", "0", lambda s: (s.g - s.c, 0))
_DARKER = Test("gₚ", "<", "c", lambda s: (s.g, s.c))
_RING_MEAN = Test("gₚ", "≥", "the neighbors' mean", lambda s: (s.g, s.g.mean()))
_CENTER = Test("c", "≥", "the image's mean", lambda s: ([s.c], s.means["center"]))


def _opposites(s: Sampled) -> tuple[Any, float]:
    return [*abs(np.subtract(*np.split(s.g, 2))), abs(s.c - np.mean([*s.g, s.c]))], s.t


@dataclass(frozen=True)
class Variant:
    name: str
    title: str
    formula: str  # c is the center, gₚ neighbor p, t the threshold
    citation: str
    tests: tuple[Test, ...]  # one for each part
    parts: Mapping[str, PartKind] = field(default_factory=lambda: {"pattern": "pattern"})
    join: Join = "concatenated"  # the default for several parts
    threshold: float | None = None  # the default; None if the variant has no threshold
    threshold_range: Literal["any", "non-negative", "positive"] = "non-negative"
    radius: tuple[float, ...] = (1,)  # the default
    neighborhoods: tuple[str, ...] = tuple(name for name in NEIGHBORHOODS if name != "window")
    mappings: tuple[str, ...] = ("riu2", *(name for name in MAPPINGS if name != "riu2"))  # the default comes first
    points: range = range(1, 33)
    bits: Callable[[int], int] = lambda points: points  # the width of a pattern
    limits: str = ""  # why `mappings` or `points` is narrower than usual
    median_window: Callable[[float], int] | None = None  # at a radius, for a variant that samples filtered rings
    soft: bool = False  # a pixel spreads its vote over several codes


_NAVA = "Nava, Cristóbal and Escalante-Ramírez"

VARIANTS = {
    variant.name: variant
    for variant in (
        Variant(
            "lbp",
            "Local binary pattern",
            "bit p = [gₚ − c ≥ t]",
            "Ojala, Pietikäinen and Mäenpää 2002",
            (Test("gₚ − c", "≥", "t", lambda s: (s.g - s.c, s.t)),),
            threshold=0,
            threshold_range="any",
        ),
        Variant(
            "ltp",
            "Local ternary pattern",
            "upper p = [gₚ − c > t]; lower p = [gₚ − c < −t]",
            f"Tan and Triggs 2007; {_NAVA}, eq. 13",
            (
                Test("gₚ − c", ">", "t", lambda s: (s.g - s.c, s.t)),
                Test("gₚ − c", "<", "−t", lambda s: (s.g - s.c, -s.t)),
            ),
            parts={"upper": "pattern", "lower": "pattern"},
            threshold=5,
        ),
        Variant(
            "clbp",
            "Completed LBP",
            "sign p = [gₚ ≥ c]; magnitude p = [|gₚ − c| ≥ its mean]; center = [c ≥ image mean]",
            "Guo, Zhang and Zhang 2010",
            (_SIGN, Test("|gₚ − c|", "≥", "its mean", lambda s: (abs(s.g - s.c), s.means["magnitude"])), _CENTER),
            parts={"sign": "pattern", "magnitude": "pattern", "center": "bit"},
            join="joint",
        ),
        Variant("ni", "Neighbor intensity", "bit p = [gₚ ≥ mean of the neighbors]", f"{_NAVA}, eq. 7–8", (_RING_MEAN,)),
        Variant(
            "median",
            "Median binary pattern",
            "bit p = [gₚ ≥ median of the neighbors and c]",
            f"{_NAVA}, eq. 9",
            (Test("gₚ", "≥", "the median", lambda s: (s.g, float(np.median([*s.g, s.c])))),),
        ),
        Variant(
            "centralized",
            "Centralized binary pattern",
            "bit p = [|gₚ − opposite neighbor| ≥ t] for p < P/2; top bit = [|c − mean of all| ≥ t]",
            f"{_NAVA}, eq. 10–12",
            (Test("|difference|", "≥", "t", _opposites),),
            threshold=1,
            mappings=("none",),
            points=range(2, 33, 2),
            bits=lambda points: points // 2 + 1,
            limits="it compares opposite neighbors, and its bits do not form a circle",
        ),
        Variant(
            "fuzzy",
            "Fuzzy LBP",
            "bit p is 1 with membership μ = clip(½ + (gₚ − c) / 2t, 0, 1); the map shows the likeliest code",
            "Iakovidis, Keramidas and Maroulis 2008",
            (Test("μ", "≥", "½", lambda s: (np.clip(0.5 + (s.g - s.c) / (2 * s.t), 0, 1), 0.5)),),
            threshold=5,
            threshold_range="positive",
            points=range(1, 13),
            limits="its cost doubles with each point",
            soft=True,
        ),
        Variant(
            "mrelbp",
            "Median robust extended LBP",
            "On median-filtered samples; center = [c ≥ image mean]; neighbor p = [gₚ ≥ mean of the ring]; "
            "radial p = [gₚ ≥ gₚ of the next inner ring]",
            "Liu et al. 2016",
            (_CENTER, _RING_MEAN, Test("gₚ − inner", "≥", "0", lambda s: (s.g - s.inner, 0))),
            parts={"center": "bit", "neighbor": "pattern", "radial": "pattern"},
            join="joint",
            radius=(2, 4, 6, 8),
            neighborhoods=("circle", "square", "ellipse"),
            median_window=lambda radius: min(max(3, 2 * int(radius / 2) + 1), 9),
        ),
        Variant(
            "census",
            "Census transform",
            "bit p = [pixel p of the window < c]",
            "Zabih and Woodfill 1994",
            (_DARKER,),
            neighborhoods=("window",),
            mappings=("none",),
            limits="its bits cover a window, not a circle",
        ),
        Variant(
            "rank",
            "Rank transform",
            "label = number of pixels in the window < c",
            "Zabih and Woodfill 1994",
            (_DARKER,),
            parts={"rank": "count"},
            neighborhoods=("window",),
            mappings=("none",),
            limits="its label is already a count",
        ),
    )
}

CONTRASTS = {
    "var": "Variance of the neighbors",
    "ci": "Sum of the neighbors ≥ c less the sum of the others",
    "mean-ci": "Mean of the neighbors ≥ c less the mean of the others",
}
