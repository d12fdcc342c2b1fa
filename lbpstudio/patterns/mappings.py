"""How codes become bins: each mapping's name and size. mapping_kernels.py computes them."""

import math
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class CodeMapping:
    name: str
    title: str
    bins: Callable[[int], int]  # of the label map, for a pattern of so many bits


# These map the histogram, not the labels: `dominant` sorts the counts of `min`, and `hf` transforms those of `none`.
OF_HISTOGRAMS = ("dominant", "hf")


def count_rotation_classes(bits: int) -> int:
    """Burnside's lemma: the mean number of codes that a rotation leaves unchanged."""
    return sum(1 << math.gcd(shift, bits) for shift in range(bits)) // bits


MAPPINGS = {
    mapping.name: mapping
    for mapping in (
        CodeMapping("none", "Every code has a bin", lambda bits: 1 << bits),
        CodeMapping("min", "Rotations of a code share a bin", count_rotation_classes),
        CodeMapping("u2", "A bin for each uniform code, one for the rest", lambda bits: bits * (bits - 1) + 3),
        CodeMapping("riu2", "Uniform codes by their count of ones, one bin for the rest", lambda bits: bits + 2),
        CodeMapping("number", "Non-uniform codes join the bin of their commoner bit's count", lambda bits: bits + 1),
        CodeMapping("nearest", "Non-uniform codes join the nearest uniform class", lambda bits: bits + 1),
        CodeMapping("dominant", "The commonest rotation classes, by frequency; learned", count_rotation_classes),
        CodeMapping("hf", "The power spectrum along each code's rotations (LBP-HF)", lambda bits: 1 << bits),
    )
}
