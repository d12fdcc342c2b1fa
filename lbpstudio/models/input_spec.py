"""`InputSpec`: the kind of image that a model was fitted on. Every image is converted to it, or refused, here."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lbpstudio.features.extractor import Extractor
from lbpstudio.images.attempts import attempt_each
from lbpstudio.images.background import is_blank
from lbpstudio.images.channels import Channel
from lbpstudio.images.readers.formats import is_scan
from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import SAME_SIZE, Sample, slide_image
from lbpstudio.images.units import GreyUnits
from lbpstudio.images.volume import Volume
from lbpstudio.models.settings import Settings
from lbpstudio.runtime.arrays import Array, evenly_spaced

_SAMPLED = 15  # references that are read to learn the grey units
_SAMPLED_FOR_BLANK = 3  # of each class


class VolumeKind(NamedTuple):
    """The fields of a `Volume` that all of a model's share."""

    view: str
    channel: Channel
    along: str | None


@dataclass(frozen=True)
class InputSpec:
    channels: tuple[Channel, ...] = (None,)  # what the features are named by; of volumes, the planes
    pixel_size: float | None = None
    units: GreyUnits | None = None  # None if the features do not depend on them
    keep_blank: bool = False  # whether one of the classes is blank, so that blank areas are specimen
    color: bool = False
    stains: str | None = None  # in the words of `--stains`
    volumes: VolumeKind | None = None  # None for 2-D images

    @classmethod
    def of(
        cls, references: Sequence[Sample], extractor: Extractor, labels: Sequence[object] | Array = ()
    ) -> "InputSpec":
        """What most references are like. Those that cannot be read have no say."""
        if not references:
            return cls()
        volumes = [sample for sample in references if isinstance(sample, Volume)]
        if 2 * len(volumes) >= len(references):
            kinds = [VolumeKind(volume.view, volume.channels[0], volume.along) for volume in volumes]
            kind = Counter(kinds).most_common(1)[0][0]
            planes, units = volumes[kinds.index(kind)].planes, _grey_units(volumes, extractor.grey_units)
            return cls(planes, common_pixel_size(volumes), units, volumes=kind)
        channels = Counter(sample.channels for sample in references).most_common(1)[0][0]
        units = _grey_units(references, extractor.grey_units)
        stains = Counter(sample.stains for sample in references).most_common(1)[0][0]
        size, keep_blank = common_pixel_size(references), _has_blank_class(references, labels)
        return cls(channels, size, units, keep_blank, extractor.needs_color, str(stains) if stains else None)

    def convert(self, sample: Sample) -> Sample:
        """A sample that already fits is returned itself."""
        if isinstance(sample, Volume) != (self.volumes is not None):
            kinds = "a 2-D image", "volumes", "Read stacks with Volume(...) or --volumes planes"
            if self.volumes is None:
                kinds = "a volume", "2-D images", "Read its slices with Sample(path, page=...) or --volumes none"
            raise ValueError(
                "{} is read as {}, but the references are {}, and the two cannot be mixed. {}.".format(
                    sample.path or "An array", *kinds
                )
            )
        # A scanner's values are never rescaled by their peak.
        units = None if self.units and self.units.peak is not None and _is_scan(sample) else self.units
        changes: dict[str, Any] = {} if sample.units == units else {"units": units}
        if self.volumes and isinstance(sample, Volume):
            chosen = self.volumes._asdict() if sample.path else {}
            changes |= {name: value for name, value in chosen.items() if getattr(sample, name) is None}
            return self.resampled(replace(sample, view=self.volumes.view, **changes))
        if self.keep_blank and not sample.keep_blank:
            changes["keep_blank"] = True
        if self.color and not sample.color:
            changes["color"] = True
        if self.stains and sample.stains is None:
            changes["stains"] = self.stains
        has_channels = sample.path is not None or np.asarray(sample.source).ndim == 3
        if sample.channel is None and self.channels != (None,) and has_channels:
            changes["channel"] = self.channels
        elif len(sample.channels) != len(self.channels):
            raise ValueError(
                f"{sample.path or 'An image'} has {len(sample.channels)} channels chosen, but the references have "
                f"{len(self.channels)}. Choose the same for all."
            )
        return self.resampled(skipping_background(replace(sample, **changes) if changes else sample))

    def resampled(self, sample: Sample) -> Sample:
        if self.pixel_size and sample.resolution not in (None, self.pixel_size) and slide_image(sample):
            sample = replace(sample, resolution=self.pixel_size) if sample.known_pixel_size else sample
        size = self.pixel_size and not sample.resample_to and sample.known_pixel_size
        differs = size and self.pixel_size and abs(size / self.pixel_size - 1) > SAME_SIZE
        return replace(sample, resample_to=self.pixel_size) if differs else sample


def suited(settings: Settings, references: Sequence[Sample]) -> Settings:
    """A volume's size is known and no lamp lights it, so it gets no copies, no color and no brightness."""
    if not any(isinstance(sample, Volume) for sample in references):
        return settings
    if settings.scale in ("adaptive", "per-pixel"):
        raise ValueError(f"The scale {settings.scale} is for 2-D images. A volume's scale comes from its spacing.")
    return replace(settings, scale="fixed", color=None, brightness=False)


def _is_scan(sample: Sample) -> bool:
    return sample.path is not None and is_scan(sample.path)


def skipping_background(sample: Sample) -> Sample:
    """Unless the sample says otherwise, a file loses its bars and glass, and a bare array is taken as it is."""
    return replace(sample, skip_background=True) if sample.skip_background is None and sample.path else sample


def common_pixel_size(samples: Iterable[Sample]) -> float | None:
    """The coarsest known size, so that no image is given detail that it lacks; but a few odd images have no say."""
    sizes = sorted(filter(None, (sample.known_pixel_size for sample in samples)), reverse=True)
    return sizes[max(1, len(sizes) // 4) if len(sizes) > 2 else 0] if sizes else None


def _has_blank_class(references: Sequence[Sample], labels: Sequence[object] | Array) -> bool:
    """Whether most of some class's first references are blank."""
    firsts: dict[object, list[Sample]] = {}
    for sample, label in zip(references, labels, strict=False):
        if len(firsts.setdefault(label, [])) < _SAMPLED_FOR_BLANK:
            firsts[label].append(sample)

    def looks_blank(sample: Sample) -> bool:
        plain = replace(sample, channel=None) if isinstance(sample.channels[0], str) else sample
        return replace(plain, skip_background=False).compute(is_blank, _is_blank_inside_mask, 0)

    verdicts = iter(attempt_each(looks_blank, [sample for samples in firsts.values() for sample in samples]))
    return any(2 * sum(next(verdicts) is True for _ in samples) > len(samples) for samples in firsts.values())


def _is_blank_inside_mask(pixels: Pixels) -> bool:
    if pixels.mask is None:
        return bool(is_blank(pixels.grey))
    inside = pixels.grey[pixels.mask]
    side = math.isqrt(len(inside))
    return bool(is_blank(inside[: side * side].reshape(side, side)))


def _grey_units(references: Sequence[Sample], thresholds: set[str]) -> GreyUnits | None:
    if not thresholds:
        return None
    sampled = [references[n] for n in evenly_spaced(len(references), _SAMPLED)]
    results = attempt_each(lambda s: s.compute(GreyUnits, partial(GreyUnits.of, is_scan=_is_scan(s)), 0), sampled)
    if not (readable := [units for units in results if isinstance(units, GreyUnits)]):
        return None
    typical = GreyUnits.typical(readable)
    return GreyUnits(typical.depth) if "absolute" in thresholds else typical
