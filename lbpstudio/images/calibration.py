"""Lengths and their units. Pixel sizes are in µm throughout."""

import math
import re

MICROMETERS = {
    name: size
    for size, symbols, words in (
        (1e-6, "pm", "picometer picometre"),
        (1e-4, "å a", "angstrom ångström angstroem"),
        (1e-3, "nm", "nanometer nanometre"),
        (1.0, "µm μm um", "micron micrometer micrometre"),
        (1e3, "mm", "millimeter millimetre"),
        (1e4, "cm", "centimeter centimetre"),
        (1e6, "m", "meter metre"),
    )
    for name in (*symbols.split(), *(word + plural for word in words.split() for plural in ("", "s")))
}
_SQUARE_ENOUGH = 0.01


def parse_length(text: str, unit: str = "um") -> float | None:
    """In µm, from text such as "0,25" or "250 nm"; None if it is empty."""
    if not text.strip():
        return None
    match = re.fullmatch(r"([0-9]*[.,]?[0-9]+(?:e[+-]?[0-9]+)?)\s*(\w*)", text.strip().lower())
    size = match and float(match[1].replace(",", ".")) * MICROMETERS.get(match[2] or unit, 0)
    if not match or not size or not 1e-12 <= size <= 1e12:
        raise ValueError(f"The pixel size {text!r} is not a positive number of µm, nm or mm.")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", match[1]):
        raise ValueError(f"The comma in the pixel size {text!r} is ambiguous. Use a point.")
    return size


def square_pixel_size(spacing: tuple[float, float] | None) -> float | None:
    """The side of a pixel, if it is square."""
    if spacing and 1e-12 <= spacing[1] <= 1e12 and math.isclose(*spacing, rel_tol=_SQUARE_ENOUGH):
        return float(f"{spacing[1]:.7g}")
    return None
