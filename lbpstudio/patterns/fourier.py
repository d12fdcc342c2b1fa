"""The mapping `hf` (after Ahonen et al. 2009): a Fourier transform along each pattern's rotations.

Turning an image shifts the counts along each orbit of rotated codes, which leaves the power spectrum as it is. Unlike
`min`, which is the spectrum's sum, it keeps how unevenly the directions occur.
"""

from functools import cache

import numpy as np

from lbpstudio.runtime.arrays import Array

MAX_BITS = 16


@cache
def _tables(bits: int) -> tuple[Array, Array, Array]:
    """Each orbit's codes in turn; and for its terms, their weights and whether its period allows them."""
    codes, steps = np.arange(1 << bits)[:, None], np.arange(bits)
    turned = (codes << steps | codes >> (bits - steps)) & ((1 << bits) - 1)
    orbits = turned[turned.min(axis=1) == codes[:, 0]]
    periods, terms = bits // (orbits == orbits[:, :1]).sum(axis=1, keepdims=True), np.arange(bits // 2 + 1)
    mirrored = np.where((terms == 0) | (2 * terms == bits), 1, 2)
    return orbits, periods * mirrored / bits**2, terms * periods % bits == 0


def count_terms(bits: int) -> int:
    return int(_tables(bits)[2].sum())


def power_spectrum(counts: Array) -> Array:
    """Of the counts' square roots, along the last axis. By Parseval's theorem it has the counts' own sum."""
    orbits, weights, exists = _tables(counts.shape[-1].bit_length() - 1)
    spectrum = np.fft.rfft(np.sqrt(counts.clip(0))[..., orbits])
    return np.asarray((spectrum.real**2 + spectrum.imag**2)[..., exists] * weights[exists], spectrum.real.dtype)
