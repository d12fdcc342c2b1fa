"""Checks of parameter values, with messages that name the parameter and what it accepts."""

import math
from collections.abc import Collection
from numbers import Real


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"Unknown {name} {value!r}. Choose from {', '.join(choices)}.")
    return value


def real_in(name: str, value: object, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high or math.isinf(value):
        wanted = f"a number from {low:g} to {high:g}" if math.isfinite(high) else "a finite number in range"
        raise ValueError(f"{name} must be {wanted}, not {value!r}.")
    return float(value)


def whole_in(name: str, value: object, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high or float(value) % 1:
        raise ValueError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}.")
    return int(float(value))
