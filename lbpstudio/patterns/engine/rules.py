"""Each variant's rule: which kernels give its parts' codes, and which whole-image means they compare with."""

from collections.abc import Callable, Mapping

import numpy as np

from lbpstudio.patterns.engine import kernels, soft_kernels
from lbpstudio.patterns.engine.kernels import Ring
from lbpstudio.patterns.engine.mapping_kernels import count_set_bits
from lbpstudio.patterns.engine.tiles import STEPS, Tile
from lbpstudio.patterns.filters import median_network
from lbpstudio.patterns.plan import Stage
from lbpstudio.runtime.arrays import Array


class View:
    """One stage on one tile: all that a rule needs."""

    def __init__(self, tile: Tile, stage: Stage, means: Mapping[str, float | Array] | None = None) -> None:
        self.tile, self.stage = tile, stage
        self.means = means or {}  # the means of MEASURES, over the image or around each center
        self._ring: Ring | None = None
        self.normalization = tile.scene.normalization if stage.normalize else (1.0, 0.0)
        # In the image's own units: scaling the threshold in place of the pixels keeps ties exact.
        gain = stage.learned.gain if stage.learned and stage.relative_threshold else self.normalization[0]
        if stage.scales_threshold:
            is_float = tile.scene.grey.dtype.kind == "f"
            gain = stage.learned.gain if stage.learned and is_float else tile.scene.levels_per_unit
        self.threshold = stage.threshold / gain

    @property
    def ring(self) -> Ring:
        if self._ring is None:
            self._ring = self.tile.ring(self.stage.probe, self.threshold)
        return self._ring

    @property
    def center(self) -> Ring:
        return self.tile.ring(self.stage.center) if self.stage.center else self.ring

    def mean(self, name: str) -> Array:
        mean = self.means[name]
        return np.array(mean).repeat(kernels.CHUNK) if isinstance(mean, float) else mean

    def run(self, kernel: Callable[..., None], *arguments: object, dtype: type = np.uint32) -> Array:
        """Call a kernel whose last argument is its output."""
        out = self.tile.new(dtype)
        kernel(*arguments, out)
        return out

    def compare(self, kernel: Callable[..., None], *arguments: object, steps: int = STEPS) -> Array:
        """Call a kernel that can draft. Its last argument is its output."""
        codes = self.tile.new(np.uint32)
        self.tile.compare(kernel, self.stage.probe, self.threshold, *arguments, codes, steps=steps)
        return codes


Parts = dict[str, Array]
BITS = "bits"  # the key of the code whose set bits `rank` counts


def _lbp(view: View) -> Parts:
    return {"pattern": view.compare(kernels.at_least, view.threshold)}


def _ltp(view: View) -> Parts:
    upper = view.tile.new(np.uint32)
    return {"upper": upper, "lower": view.compare(kernels.ternary, view.threshold, upper)}


def _clbp(view: View) -> Parts:
    sign = view.tile.new(np.uint32)
    parts = {"sign": sign, "magnitude": view.compare(kernels.sign_and_magnitude, view.mean("magnitude"), sign)}
    return parts | _center(view)


def _center(view: View) -> Parts:
    if "center" not in view.stage.parts:
        return {}
    return {"center": view.run(kernels.center_at_least, view.center, view.mean("center"))}


def _ni(view: View) -> Parts:
    steps = 2 * STEPS + len(view.stage.probe.offsets)  # the level is a sum of samples
    return {"pattern": view.compare(kernels.at_least_mean, steps=steps)}


def _median(view: View) -> Parts:
    count = len(view.stage.probe.offsets) + 1
    return {
        "pattern": view.run(
            kernels.at_least_median, view.ring, median_network(count), view.tile.work(count, kernels.WIDTH)
        )
    }


def _centralized(view: View) -> Parts:
    return {"pattern": view.run(kernels.opposites_differ, view.ring, view.threshold)}


def _fuzzy(view: View) -> Parts:
    return {"pattern": view.compare(kernels.at_least, 0.0)}


def _mrelbp(view: View) -> Parts:
    assert view.stage.inner is not None
    return _center(view) | {
        "neighbor": _ni(view)["pattern"],
        "radial": view.run(kernels.at_least_inner, view.ring, view.tile.ring(view.stage.inner)),
    }


def _census(view: View) -> Parts:
    codes = view.compare(kernels.at_least, 0.0)
    codes ^= (1 << len(view.stage.probe.offsets)) - 1
    return {"pattern": codes}


def _rank(view: View) -> Parts:
    bits, counts = _census(view)["pattern"], view.tile.new(np.uint32)
    count_set_bits(bits, counts)
    return {"rank": counts, BITS: bits}


RULES: dict[str, Callable[[View], Parts]] = {
    "lbp": _lbp,
    "ltp": _ltp,
    "clbp": _clbp,
    "ni": _ni,
    "median": _median,
    "centralized": _centralized,
    "fuzzy": _fuzzy,
    "mrelbp": _mrelbp,
    "census": _census,
    "rank": _rank,
}


def _centers(view: View) -> Array:
    return view.center.plane[view.tile.origin :]


def _magnitudes(view: View) -> Array:
    return view.run(kernels.mean_magnitude, view.ring, dtype=np.float64)


MEASURES: dict[str, dict[str, Callable[[View], Array]]] = {
    "clbp": {"center": _centers, "magnitude": _magnitudes},
    "mrelbp": {"center": _centers},
}


def contrast(view: View) -> Array:
    (gain, offset), ring = view.normalization, view.ring._replace(direct=False)  # so that a flat patch has exactly 0
    if view.stage.contrast == "var":
        return view.run(kernels.variance, ring, gain, dtype=np.float64)
    use_means = view.stage.contrast == "mean-ci"
    return view.run(kernels.brighter_less_darker, ring, use_means, gain, offset, dtype=np.float64)


def memberships(view: View) -> Array:
    """How far each bit of a soft pattern is set: bits × centers."""
    out = view.tile.new(np.float64, len(view.stage.probe.offsets)).reshape(-1, view.tile.length)
    soft_kernels.memberships(view.ring, view.threshold, out)
    return out
