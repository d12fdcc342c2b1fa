"""The numbers and words of one pixel's code, as the inspector writes them."""

import math
import operator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lbpstudio.patterns.bins import bin_name, rotate_right, transitions
from lbpstudio.runtime.arrays import Array

if TYPE_CHECKING:
    from lbpstudio.patterns.inspection import Inspection

_RELATIONS = {"≥": operator.ge, ">": operator.gt, "<": operator.lt}
_MOST_DIGITS = 10  # beyond the usual
_LEAST_SPAN = 48  # grey levels; a patch with less is hard to read in its true shades


class Working(NamedTuple):
    heading: str  # of the values
    values: list[str]
    middle: str  # what they are compared with
    are_samples: bool  # or else a quantity that is derived from them
    rule: str
    total: str  # the sum, written out
    result: str
    outcome: str  # how the code becomes a bin


def written(value: float, decimals: int) -> str:
    return np.format_float_positional(round(float(value), decimals) + 0.0, trim="-").replace("-", "−")


def usual_decimals(values: Array) -> int:
    """One for grey levels, and more for an image whose values are small."""
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    return 1 if largest == 0 else max(1, 2 - math.floor(math.log10(largest)))


def shade_range(patch: Array) -> tuple[float, float]:
    """The values that are drawn as black and as white."""
    finite = patch[np.isfinite(patch)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
    if low == high or (low >= 0 and high <= 255 and high - low >= _LEAST_SPAN):
        return 0, 255
    return low - 0.25 * (high - low), high + 0.15 * (high - low)


def work_out(inspection: "Inspection") -> Working:
    test, usual = inspection.test, usual_decimals(inspection.patch)
    if test is None:
        values, name = [written(value, usual) for value in inspection.samples], inspection.stage.contrast
        rule = "The variance of the neighbors" if name == "var" else "The contrast among the neighbors"
        outcome = _outcome(inspection) or "Its bins are learned from references."
        result = f"{inspection.contrast:.4g}"
        return Working("Neighbors", values, written(inspection.center, usual), True, rule, "Contrast", result, outcome)
    from_center = test.quantity == "gₚ − c"
    are_samples = from_center or test.quantity == "gₚ"
    numbers, center = (inspection.samples, inspection.center) if from_center else (inspection.compared, 0.0)
    holds, choices = _RELATIONS[test.relation], range(usual, usual + _MOST_DIGITS)

    def agrees(p: int, decimals: int, shared: int) -> bool:
        difference = round(round(float(numbers[p]), decimals) - round(center, shared), choices[-1])
        return bool(holds(difference, round(inspection.level, shared))) == bool(inspection.bits[p])

    # The fewest digits with which a reader who applies the rule gets the bits that are shown.
    places = range(len(numbers))
    shared = max(choices, key=lambda n: sum(agrees(p, n, n) for p in places))
    values = [written(numbers[p], next((n for n in choices if agrees(p, n, shared)), usual)) for p in places]
    level, middle = written(inspection.level, shared), written(center if from_center else inspection.level, shared)
    if from_center:
        offset = "" if level == "0" else f" − {level[1:]}" if inspection.level < 0 else f" + {level}"
        rule = f"1 if neighbor {test.relation} {middle}{offset}"
    else:
        quantity = test.quantity.replace("gₚ", "neighbor").replace("− c", "− center")
        rule = f"1 if {'center' if quantity == 'c' else quantity} {test.relation} {level}"
        rule += f" ({test.level})" if len(test.level) > 2 else ""
    heading = "Grey values" if are_samples else "Compared"
    total = " + ".join(str(1 << p) for p, bit in enumerate(inspection.bits) if bit) or "No bit is 1"
    return Working(heading, values, middle, are_samples, rule, total, str(inspection.code), _outcome(inspection))


def _outcome(inspection: "Inspection") -> str:
    part, code, label = inspection.part, inspection.code, inspection.label
    if label is None or (part.mapping == "none" and inspection.test is not None and label == code):
        return ""
    name = bin_name(inspection.stage, part, label)
    target = f"Bin {label}, {name}" if name else f"Bin {label}"
    if inspection.test is None or not part.bits:
        return target
    if part.mapping == "min":
        return f"Turned to {min(rotate_right(code, turns, part.bits) for turns in range(part.bits))} → {target}"
    return f"{transitions(code, part.bits)} changes → {target}" if part.mapping in ("u2", "riu2") else target
