"""The loops that turn codes into bins, in place."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numba.extending import intrinsic

from lbpstudio.patterns.engine.kernels import CHUNK
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.jit import inline, kernel

_TABLE_BITS = 16  # up to here a table of all codes is quicker than the costly mappings
_at = np.uint64
_u32 = np.uint32  # numba widens every result to 64 bits; casting back keeps twice the lanes in a vector


def _emit_count_ones(context: Any, value: Any) -> Any:
    return value(value), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


_count_ones: Callable[[Any], Any] = intrinsic(_emit_count_ones)


@inline
def _all_ones(bits: int) -> Any:
    return _u32((1 << bits) - 1)


@inline
def _turn(code: Any, bits: int) -> Any:
    """Rotate left by one."""
    return _u32(_u32(code << _u32(1)) & _all_ones(bits) | _u32(code >> _u32((bits - 1) & 31)))


@inline
def _is_uniform(code: Any, bits: int) -> Any:
    """Changes around a circle come in pairs, so the one between the last bit and the first need not be counted."""
    changes = _u32(_u32(code ^ _u32(code >> _u32(1))) & _u32(_all_ones(bits) >> _u32(1)))
    changes = _u32(changes & _u32(changes - _u32(1)))
    return _u32(changes & _u32(changes - _u32(1))) == _u32(0)


@kernel
def _riu2(codes: Array, bits: int) -> None:
    for i in range(len(codes)):
        codes[i] = _count_ones(codes[i]) if _is_uniform(codes[i], bits) else _u32(bits + 1)


@kernel
def _number(codes: Array, bits: int) -> None:
    for i in range(len(codes)):
        ones = _count_ones(codes[i])
        codes[i] = ones if _is_uniform(codes[i], bits) else max(ones, _u32(bits - ones))


@kernel
def _u2(codes: Array, bits: int) -> None:
    full = _u32(bits * (bits - 1) + 1)
    for i in range(len(codes)):
        code, ones = codes[i], _count_ones(codes[i])
        run_start = _count_ones(_u32((code & ~_turn(code, bits)) - _u32(1)))
        label = _u32(1 + (ones - 1) * bits + (_u32(bits - run_start) if run_start else _u32(0)))
        label = _u32(0) if ones == 0 else full if ones == _u32(bits) else label
        codes[i] = label if _is_uniform(code, bits) else _u32(full + 1)


@kernel
def count_set_bits(codes: Array, counts: Array) -> None:
    for i in range(len(codes)):
        counts[i] = _count_ones(codes[i])


@kernel
def _nearest(codes: Array, bits: int) -> None:
    """With ones as +1 and zeros as −1, the nearest uniform codes are the arcs of greatest sum (Kadane's algorithm).

    An arc is a run of bits, or all but a run of least sum. A set of arcs' lengths is held as a bit for each.
    """
    for i in range(len(codes)):
        code, ones = int(np.int64(codes[i])), int(np.int64(_count_ones(codes[i])))
        best, lengths, run, run_lengths, gap, gap_lengths = 0, 1, 0, 1, 0, 1 << bits
        for bit in range(0 if _is_uniform(codes[i], bits) else bits):
            step = 2 * (code >> bit & 1) - 1
            run, gap = run + step, gap - step
            run_lengths = run_lengths << 1 & -int(run >= 0) | int(run <= 0)
            gap_lengths = gap_lengths >> 1 & -int(gap >= 0) | int(gap <= 0) << bits
            run, gap = max(run, 0), max(gap, 0)
            rest = 2 * ones - bits + gap
            top = max(best, run, rest)
            lengths = lengths & -int(best == top) | run_lengths & -int(run == top) | gap_lengths & -int(rest == top)
            best = top
        codes[i] = ones
        for distance in range(bits + 1 if best else 0):
            if (lengths << distance >> ones | lengths >> distance >> ones) & 1:
                codes[i] = ones - distance if lengths << distance >> ones & 1 else ones + distance
                break


@kernel
def _smallest_rotation(codes: Array, bits: int, turned: Array) -> None:
    for start in range(0, len(codes), CHUNK):
        chunk = codes[start : start + CHUNK]
        for i in range(len(chunk)):
            turned[i] = chunk[i]
        for _ in range(bits - 1):
            for i in range(len(chunk)):
                turned[i] = _turn(turned[i], bits)
                chunk[i] = min(chunk[i], turned[i])


@inline
def _slot(code: Any, bits: int) -> Any:
    """Number the candidates for a smallest rotation: 0, the odd codes with a clear top bit, and all ones."""
    return _at((min(int(code), 1 << (bits - 1)) + 1) >> 1) + _at(code == _all_ones(bits))


@kernel
def _mark_smallest_rotations(bits: int, marks: Array) -> None:
    """Visit the necklaces in ascending order (Fredricksen, Kessler and Maiorana)."""
    code, last = 0, (1 << bits) - 1
    marks[0] = 1
    while code != last:
        trailing_ones = _count_ones(code & ~(code + 1))
        period = bits - trailing_ones
        code = ((code >> trailing_ones) | 1) << trailing_ones
        filled = period
        while filled < bits:
            code |= code >> filled
            filled *= 2
        if bits % period == 0:
            slot = _slot(_u32(code), bits)
            marks[slot >> _at(6)] |= _at(1) << (slot & _at(63))


@kernel
def _rank(codes: Array, bits: int, marks: Array, before: Array) -> None:
    for i in range(len(codes)):
        slot = _slot(codes[i], bits)
        word = slot >> _at(6)
        codes[i] = before[word] + _count_ones(marks[word] & ((_at(1) << (slot & _at(63))) - _at(1)))


@kernel
def _look_up(codes: Array, table: Array) -> None:
    for i in range(len(codes)):
        codes[i] = table[codes[i]]


@lru_cache(maxsize=2)
def _rotation_index(bits: int) -> tuple[Array, Array]:
    """A bit for each smallest rotation, and how many come before each word: 0.8 MB at P=24 and 200 MB at P=32."""
    marks = np.zeros((1 << bits >> 8) + 1, np.uint64)
    _mark_smallest_rotations(bits, marks)
    counts = np.bitwise_count(marks)
    return marks, np.cumsum(counts, dtype=np.uint32) - counts


def rotate_to_smallest(codes: Array, bits: int) -> None:
    _smallest_rotation(codes, bits, np.empty(CHUNK, np.uint32))


def _min(codes: Array, bits: int) -> None:
    rotate_to_smallest(codes, bits)
    _rank(codes, bits, *_rotation_index(bits))


_QUICK = dict.fromkeys(("none", "hf"), lambda codes, bits: None) | {"u2": _u2, "riu2": _riu2, "number": _number}
_COSTLY: dict[str, Callable[[Array, int], None]] = {
    "min": _min,
    "dominant": _min,  # its labels are those of `min`; only the histogram is sorted and cut
    "nearest": _nearest,
}


@cache
def mapping_table(mapping: str, bits: int) -> Array:
    """The bin of every code."""
    table = np.arange(1 << bits, dtype=np.uint32)
    (_QUICK | _COSTLY)[mapping](table, bits)
    return table


def apply_mapping(mapping: str, codes: Array, bits: int) -> None:
    """Replace 1-D uint32 codes by their bins."""
    if mapping in _QUICK:
        _QUICK[mapping](codes, bits)
    elif bits <= _TABLE_BITS:
        _look_up(codes, mapping_table(mapping, bits))
    else:
        _COSTLY[mapping](codes, bits)


def smallest_rotation_of_rank(rank: int, bits: int) -> int:
    """The code that `min` gives this bin."""
    marks, before = _rotation_index(bits)
    word = int(before.searchsorted(np.uint32(rank), "right")) - 1
    slot = 64 * word + [bit for bit in range(64) if int(marks[word]) >> bit & 1][rank - int(before[word])]
    return (1 << bits) - 1 if 2 * slot - 1 >= 1 << (bits - 1) else max(2 * slot - 1, 0)
