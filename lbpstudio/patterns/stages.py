"""Turning a descriptor's settings into the stages of its plan."""

import math
from typing import TYPE_CHECKING

from lbpstudio.patterns import neighborhoods
from lbpstudio.patterns.filters import Filter, Median, box, gaussian, gaussian_support
from lbpstudio.patterns.mappings import MAPPINGS
from lbpstudio.patterns.plan import CONTRAST, Part, Probe, Stage
from lbpstudio.patterns.variants import VARIANTS

if TYPE_CHECKING:
    from lbpstudio.patterns.descriptor import Descriptor


def build_stages(descriptor: "Descriptor") -> tuple[Stage, ...]:
    filtered_rings = VARIANTS[descriptor.variant].median_window is not None
    stages = []
    for position, radius in enumerate(descriptor.radii):
        probe = _probe(descriptor, radius)
        inner = center = None
        if filtered_rings:
            center = _probe(descriptor, 0)
            inner = _probe(descriptor, max((other for other in descriptor.radii if other < radius), default=0))
        stages.append(
            Stage(
                variant=descriptor.variant,
                radius=radius,
                probe=probe,
                margin=math.ceil(max(radius, _cross_radius(descriptor, radius)))
                + sum(step.size // 2 for step in probe.filters),
                groups=_groups(descriptor, len(probe.offsets)),
                threshold=descriptor.threshold or 0.0,
                normalize=descriptor.normalize,
                relative_threshold=bool(descriptor.relative_threshold),
                contrast=descriptor.contrast,
                grid=descriptor.grid,
                strict_mask=descriptor.strict_mask,
                inner=inner,
                center=center,
                learned=descriptor.learned[position] if descriptor.learned else None,
                weight=1 / len(descriptor.radii),
            )
        )
    return tuple(stages)


def _cross_radius(descriptor: "Descriptor", radius: float) -> float:
    return radius if descriptor.cross_radius is None else descriptor.cross_radius * (radius / descriptor.radii[0])


def _probe(descriptor: "Descriptor", radius: float) -> Probe:
    """At radius 0, every neighbor is the center."""
    filters: list[Filter] = []
    if descriptor.denoise_size is not None:
        size = descriptor.denoise_size
        filters.append(gaussian(size) if descriptor.denoise == "gaussian" else Median(int(size)))
    if descriptor.smooth and radius:
        filters.append(gaussian_support(radius, descriptor.points))
    if median_window := VARIANTS[descriptor.variant].median_window:
        filters.append(Median(median_window(radius)))
    if descriptor.neighborhood == "blocks" and radius > 1:
        filters.append(box(int(radius)))
    if descriptor.neighborhood == "window":
        offsets = neighborhoods.window(int(radius))
    elif descriptor.neighborhood in ("square", "blocks"):
        offsets = neighborhoods.square(radius)
    else:
        offsets = neighborhoods.ellipse(
            descriptor.points, radius, _cross_radius(descriptor, radius), descriptor.angle or 0
        )
    return Probe(tuple(filters), offsets)


def _groups(descriptor: "Descriptor", points: int) -> tuple[tuple[Part, ...], ...]:
    variant = VARIANTS[descriptor.variant]
    bits = variant.bits(points)
    parts = [
        Part(name, MAPPINGS[descriptor.mapping].bins(bits), bits, descriptor.mapping)
        if variant.parts[name] == "pattern"
        else Part(name, 2 if variant.parts[name] == "bit" else points + 1)
        for name in descriptor.components or variant.parts
    ]
    groups = [tuple(parts)] if descriptor.join == "joint" else [(part,) for part in parts]
    if descriptor.contrast_bins is not None:
        contrast = (Part(CONTRAST, descriptor.contrast_bins),)
        groups = [group + contrast for group in groups] if descriptor.contrast_join == "joint" else [*groups, contrast]
    return tuple(groups)
