"""The pictures and curves that the window shows for one image, ready to paint."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lbpstudio.experiments.fitting import fit_descriptor, fit_model
from lbpstudio.features.extractor import cached_features
from lbpstudio.images.pages import Undecided
from lbpstudio.images.perturbation import full_range
from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import Sample
from lbpstudio.images.units import levels_per_unit
from lbpstudio.models.settings import Settings
from lbpstudio.patterns.extractor import PatternExtractor
from lbpstudio.patterns.plan import CONTRAST, Part, Stage
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.runtime.cache import cached
from lbpstudio.scale.levels import SIGMAS

if TYPE_CHECKING:
    from lbpstudio.patterns.engine.run import Run

LARGE = 1 << 24  # of an image with more pixels, only the part in view is labelled
_LARGE_SIDE = 2048
_STRETCH_PERCENTILES = (0.5, 99.5)
_PIXELS_FOR_PERCENTILES = 1 << 18
_PIXELS_AT_ONCE = 1 << 20


class ImageView(NamedTuple):
    entry: Entry
    pixels: Pixels
    shades: Array  # uint8, for display only; rows × columns × 3 if in color
    span: float  # from the lowest finite value to the highest
    pixel_size: float | None  # as shown, after any zoom
    has_color: bool = False


class MapView(NamedTuple):
    entry: Entry
    values: Array  # labels, or a raw measure, of every `step`-th pixel of `box`
    shades: Array  # uint8: the label where there are at most 256 bins, otherwise its place in their range
    usable: Array | None  # False where a pixel is masked or samples a NaN
    stage: Stage
    part: Part
    measure: str  # the name of a raw measure; empty for labels
    limits: tuple[float, float]  # the values of shades 0 and 255
    box: Box
    step: int
    run: "Run"
    means: Mapping[str, float]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.run.scene.grey.shape

    def position_of(self, row: int, column: int) -> tuple[int, int] | None:
        """Where a pixel of the image is in `values`, if it is."""
        down, right = row - self.box.top, column - self.box.left
        inside = 0 <= down < self.box.shape[0] and 0 <= right < self.box.shape[1]
        return (down, right) if inside and self.step == 1 else None


class HistogramView(NamedTuple):
    descriptor: PatternExtractor
    shares: Array  # of every channel
    original: Array | None = None  # before the perturbation
    distance: tuple[str, float] | None = None  # between the two
    area: str = ""  # of a region

    def of_part(self, position: int, shares: Array | None = None) -> Array:
        """The share of each of one part's labels, in the first channel."""
        name = self.descriptor.parts[position]
        section = next(section for section in self.descriptor.plan.sections if name in section.names)
        joint = (self.shares if shares is None else shares)[section.bins].reshape(section.shape)
        return np.asarray(
            np.moveaxis(joint, section.names.index(name) + 1, 0)
            .reshape(joint.shape[section.names.index(name) + 1], -1)
            .sum(axis=1)
            / joint.sum()
        )


def finite_range(values: Array, stretch: bool = False) -> tuple[float, float]:
    if stretch:
        step = max(1, round((values.size / _PIXELS_FOR_PERCENTILES) ** 0.5))
        values = values[::step, ::step].astype(np.float64)
    if values.dtype.kind == "f" and not np.isfinite([values.min(), values.max()]).all():
        values = values[np.isfinite(values)]
    if not values.size:
        return 0.0, 0.0
    low, high = np.percentile(values, _STRETCH_PERCENTILES) if stretch else (values.min(), values.max())
    return float(low), float(high)


def to_shades(values: Array, low: float, high: float) -> Array:
    shades, rows = np.empty(values.shape, np.uint8), max(1, _PIXELS_AT_ONCE // values.shape[1])
    for top in range(0, len(values), rows):
        band = np.subtract(values[top : top + rows], low, dtype=np.float64)
        band *= 255.999 / (high - low) if high > low else 1
        shades[top : top + rows] = np.fmin(np.fmax(band, 0, out=band), 255, out=band)
    return shades


def _in_color(sample: Sample) -> Sample | None:
    """The sample with its file's colors, if it has any. A grey file is converted in no way, so it has no notes."""
    plain = replace(sample, mask=None, crop=None, skip_background=False, perturbation=None, resample_to=None)
    if not plain.load().notes:
        return None
    with suppress(Undecided):
        if replace(plain, channel=None, color=True).load().rgb is not None:
            return replace(sample, channel=None, color=True)
    return None


def _stored(sample: Sample, context: int | None = None) -> Array:
    pixels = sample.load(context)
    return pixels.grey if pixels.rgb is None else pixels.rgb


def image_view(entry: Entry, stretch: bool, in_color: bool = True) -> ImageView:
    pixels, colored = entry.sample.load(), _in_color(entry.sample)
    shown = colored if colored and in_color else entry.sample
    shades, (low, high) = _stored(shown), finite_range(pixels.grey)
    if shown.perturbation and not stretch and shades.dtype != np.uint8:
        # Against the original's range, or a change of exposure would not show.
        shades = to_shades(shades, *full_range(_stored(replace(shown, perturbation=None))))
    elif stretch or shades.dtype != np.uint8:
        shades = to_shades(shades, *finite_range(shades, stretch))
    return ImageView(entry, pixels, shades, high - low, entry.sample.perturbed_pixel_size, colored is not None)


def grey_units(entry: Entry) -> tuple[float, float]:
    """The image's span of values, and its 8-bit levels per unit."""
    pixels = entry.sample.load()
    low, high = finite_range(pixels.grey)
    return high - low, levels_per_unit(pixels)


def thumbnail(sample: Sample, side: int, whole: bool = False) -> Array:
    """The central square or the whole image, in its own colors, at no more than four times `side`."""
    try:
        values = _stored(_in_color(sample) or sample, 0)
    except Undecided as several:
        return thumbnail(replace(sample, **{several.noun: 0}), side, whole)  # type: ignore[arg-type]
    if not whole:
        crop = min(values.shape[:2])
        top, left = ((length - crop) // 2 for length in values.shape[:2])
        values = values[top : top + crop, left : left + crop]
    step = max(1, max(values.shape[:2]) // (2 * side))
    small = values[::step, ::step]
    return small.copy() if values.dtype == np.uint8 else to_shades(small, *finite_range(small))


def adapted_descriptor(entry: Entry, settings: Settings, references: Sequence[LabelledImage]) -> PatternExtractor:
    """The descriptor at the radius that the winning class was given."""
    from lbpstudio.models.neighbors.adaptive import AdaptiveMatcher

    verdict = next(fit_model(Dataset((), tuple(references)), settings)[0].explain([entry.sample]))
    assert isinstance(verdict.comparison.matcher, AdaptiveMatcher)
    assert verdict.comparison.radii is not None
    return verdict.comparison.matcher.descriptor_at(verdict.comparison.radii[verdict.winner])


def fitted(
    descriptor: PatternExtractor, references: Sequence[LabelledImage], sample: Sample
) -> tuple[PatternExtractor, Sample]:
    """The descriptor with what it learns from the references, and the sample in their grey units."""
    if not descriptor.needs_fit:
        return descriptor.fit([sample]), sample
    descriptor, spec, _ = fit_descriptor(Dataset((), tuple(references)), descriptor)
    return descriptor, replace(sample, units=spec.units)


def first_map(descriptor: PatternExtractor) -> int:
    """The position of the part to open on. A single bit, such as MRELBP's center, shows no pattern."""
    return next((n for n, (_, part) in enumerate(descriptor.plan.parts.values()) if part.bins > 2), 0)


def map_view(
    entry: Entry,
    descriptor: PatternExtractor,
    position: int,
    references: Sequence[LabelledImage],
    in_view: Box | None = None,
) -> MapView:
    """A contrast is shown in its learned bins, or as the raw measure while there is nothing to learn them from."""
    sample = entry.sample
    stage, part = descriptor.find_part(position)
    raw = part.name == CONTRAST and not references
    if stage.learns_labels_of(part) and not raw:
        descriptor, sample = fitted(descriptor, references, sample)
        stage, _ = descriptor.find_part(position)
    pixels = sample.load()

    def whole_image_pass() -> tuple[Mapping[str, float], tuple[float, float]]:
        run = descriptor.run(pixels)
        return {} if part.name == CONTRAST else run.means(stage), run.scene.normalization

    means, normalization = cached(lambda: ("means", descriptor, position, sample.key), whole_image_pass)
    run, (box, step) = descriptor.run(pixels, normalization), _part_in_view(pixels, in_view)
    usable = None if pixels.mask is None and run.scene.finite else run.usable(box, step)
    if raw:
        values = run.contrast(stage, box, step)
        limits = finite_range(values, stretch=True)
        return MapView(
            entry, values, to_shades(values, *limits), usable, stage, part, "contrast", limits, box, step, run, means
        )
    labels = run.labels(stage, part, means, box, step)
    shades = labels if part.bins <= 256 else (labels // -(-part.bins // 256)).astype(np.uint8)
    return MapView(entry, labels, shades, usable, stage, part, "", (0, part.bins - 1), box, step, run, means)


def scale_map_view(labels: MapView) -> MapView:
    """Each pixel's strongest σ, in place of these labels."""
    from lbpstudio.scale.space import strongest_levels

    sample, box, step = labels.entry.sample, labels.box, labels.step
    levels = cached(lambda: ("levels", sample.key), lambda: strongest_levels(sample.load()))[box.slices][::step, ::step]
    shades = np.linspace(0, 255, len(SIGMAS)).astype(np.uint8)[levels]
    return labels._replace(values=SIGMAS[levels], shades=shades, measure="σ", limits=(SIGMAS[0], SIGMAS[-1]))


def _part_in_view(pixels: Pixels, in_view: Box | None) -> tuple[Box, int]:
    whole = Box.of(pixels.grey.shape)
    if pixels.grey.size <= LARGE:
        return whole, 1
    box = in_view.grown(max(in_view.shape) // 8).within(whole) if in_view else whole
    box = box if all(box.shape) else whole
    return box, math.ceil(max(box.shape) / _LARGE_SIDE)


def area_text(pixels: int, pixel_size: float | None) -> str:
    if pixel_size is None:
        return f"{pixels:,} px"
    area = pixels * pixel_size**2
    return f"{area:,.0f} µm²" if area >= 100 else f"{area:.3g} µm²"


def histogram_view(entry: Entry, settings: Settings, references: Sequence[LabelledImage]) -> HistogramView:
    from lbpstudio.models.neighbors.distances import distances

    settings.patterns.plan.check_size()
    descriptor, sample = fitted(settings.patterns, references, entry.sample)
    shares = cached_features(descriptor, sample)
    if not sample.perturbation:
        mask = sample.load(0).mask if entry.region else None
        area = "" if mask is None else area_text(int(np.count_nonzero(mask)), sample.known_pixel_size)
        return HistogramView(descriptor, shares, area=area)
    original = cached_features(descriptor, replace(sample, perturbation=None))
    name = "hellinger" if settings.distance == "learned" else settings.distance
    return HistogramView(descriptor, shares, original, (name, distances(shares, original, name).item()))
