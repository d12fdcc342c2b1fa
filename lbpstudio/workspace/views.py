"""The pictures and curves that the window shows for one image, ready to paint."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lbpstudio.experiments.fitting import fit_descriptor, fit_model
from lbpstudio.features.extractor import cached_features
from lbpstudio.images.pages import Undecided
from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import Sample
from lbpstudio.images.units import levels_per_unit
from lbpstudio.images.volume import Volume
from lbpstudio.models.settings import Settings
from lbpstudio.patterns.extractor import PatternExtractor
from lbpstudio.patterns.plan import CONTRAST, Part, Stage
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.project.resolution import slide_of
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.runtime.cache import cached
from lbpstudio.scale.levels import SIGMAS
from lbpstudio.workspace.shading import finite_range, in_color, shading, to_shades
from lbpstudio.workspace.slices import shown_slice
from lbpstudio.workspace.slide_views import Frame, analyzed_part, at_downsample, cut_to, frame_of, reduced

if TYPE_CHECKING:
    from lbpstudio.patterns.engine.run import Run

LARGE = 1 << 24  # of an image with more pixels, only the part in view is labelled
_LARGE_SIDE = 2048
_OVERVIEW = 1 << 20  # pixels of a slide's first picture


class ImageView(NamedTuple):
    entry: Entry
    pixels: Pixels
    shades: Array  # uint8, for display only; rows × columns × 3 if in color
    span: float  # from the lowest finite value to the highest
    pixel_size: float | None  # as shown, after any zoom
    has_color: bool = False
    is_slide: bool = False
    frame: Frame | None = None  # of a slide's overview; the pixel size is then that of the full resolution
    detail: Callable[[Box, float], tuple[Array, Frame | None]] | None = None  # the shades of a box, at a downsample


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
    frame: Frame | None = None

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


def image_view(entry: Entry, stretch: bool, with_color: bool = True) -> ImageView:
    """In the pixels that are analyzed."""
    return _shaded(entry, shown_slice(entry).sample, stretch, with_color)[0]


def zoomable_view(entry: Entry, stretch: bool, with_color: bool = True) -> ImageView:
    """Of a slide it is an overview with its frame, whatever the resolution of analysis."""
    whole = entry.sample
    if frame_of(whole, whole) is None:
        return image_view(entry, stretch, with_color)
    sample = reduced(replace(whole, mask=None, skip_background=False), _OVERVIEW)
    (view, shown, shade), frame = _shaded(entry, sample, stretch, with_color), frame_of(sample, whole)
    assert frame is not None

    def detail(box: Box, downsample: float) -> tuple[Array, Frame | None]:
        part = cut_to(at_downsample(shown, downsample), box)
        return shade(part.load()), frame_of(part, whole)

    return view._replace(pixel_size=view.pixel_size and view.pixel_size / frame.scale, frame=frame, detail=detail)


def _shaded(
    entry: Entry, sample: Sample, stretch: bool, with_color: bool
) -> tuple[ImageView, Sample, Callable[[Pixels], Array]]:
    """The view, the sample that it shows, and how that is shaded."""
    pixels, colored = sample.load(), in_color(sample)
    shown = colored if colored and with_color else sample
    values, (low, high) = shown.load(), finite_range(pixels.grey)
    shade, size = shading(shown, values, stretch, shown is colored), sample.perturbed_pixel_size
    view = ImageView(entry, pixels, shade(values), high - low, size, colored is not None, bool(slide_of(sample)))
    return view, shown, shade


def grey_units(entry: Entry) -> tuple[float, float]:
    """The image's span of values, and its 8-bit levels per unit."""
    pixels = reduced(shown_slice(entry).sample, _OVERVIEW).load()
    low, high = finite_range(pixels.grey)
    return high - low, levels_per_unit(pixels)


def thumbnail(sample: Sample, side: int, whole: bool = False) -> Array:
    """The central square or the whole image, in its own colors, at no more than four times `side`."""
    sample = sample.middle_slice if isinstance(sample, Volume) else sample
    try:
        small = reduced(sample, 16 * side**2)
        colored = in_color(small)
        pixels = (colored or small).load(0)
    except Undecided as several:
        return thumbnail(replace(sample, **{several.noun: 0}), side, whole)  # type: ignore[arg-type]
    if not whole:
        crop = min(pixels.grey.shape)
        top, left = ((length - crop) // 2 for length in pixels.grey.shape)
        pixels = pixels.cut(Box(top, top + crop, left, left + crop))
    every = (slice(None, None, max(1, max(pixels.grey.shape) // (2 * side))),) * 2
    others, rgb = tuple(other[every] for other in pixels.others), None if pixels.rgb is None else pixels.rgb[every]
    few = Pixels(pixels.grey[every], others=others, rgb=rgb)
    return shading(replace(small, perturbation=None), few, False, colored is not None)(few).copy()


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
    sample = analyzed_part(shown_slice(entry), in_view).sample
    frame = frame_of(sample, entry.sample)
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
        shades = to_shades(values, *limits)
        return MapView(entry, values, shades, usable, stage, part, "contrast", limits, box, step, run, means, frame)
    labels = run.labels(stage, part, means, box, step)
    shades = labels if part.bins <= 256 else (labels // -(-part.bins // 256)).astype(np.uint8)
    return MapView(entry, labels, shades, usable, stage, part, "", (0, part.bins - 1), box, step, run, means, frame)


def scale_map_view(labels: MapView, in_view: Box | None = None) -> MapView:
    """Each pixel's strongest σ, in place of these labels."""
    from lbpstudio.scale.space import strongest_levels

    sample, box, step = analyzed_part(labels.entry, in_view).sample, labels.box, labels.step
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
    if area >= 1e7:
        return f"{area / 1e6:,.2f} mm²"
    return f"{area:,.0f} µm²" if area >= 100 else f"{area:.3g} µm²"


def histogram_view(entry: Entry, settings: Settings, references: Sequence[LabelledImage]) -> HistogramView:
    from lbpstudio.models.neighbors.distances import distances

    settings.patterns.plan.check_size()
    descriptor, sample = fitted(settings.patterns, references, shown_slice(entry).sample)
    shares = cached_features(descriptor, sample)
    if not sample.perturbation:
        mask = sample.load(0).mask if entry.region else None
        area = "" if mask is None else area_text(int(np.count_nonzero(mask)), sample.known_pixel_size)
        return HistogramView(descriptor, shares, area=area)
    original = cached_features(descriptor, replace(sample, perturbation=None))
    name = "hellinger" if settings.distance == "learned" else settings.distance
    return HistogramView(descriptor, shares, original, (name, distances(shares, original, name).item()))
