"""Turning a descriptor's settings into the stages of its plan."""

import math

from lbpstudio.patterns import neighborhoods
from lbpstudio.patterns.filters import Filter, Median, box, gaussian, gaussian_support
from lbpstudio.patterns.mappings import MAPPINGS
from lbpstudio.patterns.options import Settings, as_radii, threshold_of
from lbpstudio.patterns.plan import CONTRAST, Learned, Part, Probe, Stage
from lbpstudio.patterns.variants import VARIANTS


def build_stages(settings: Settings, learned: tuple[Learned, ...] | None) -> tuple[Stage, ...]:
    radii = as_radii(settings["radius"])
    filtered_rings = VARIANTS[settings["variant"]].median_window is not None
    threshold, rescaled = threshold_of(settings), settings["normalize"] or settings["relative_threshold"]
    scales_threshold = threshold != 0 and settings["threshold"] is None and not rescaled
    stages = []
    for position, radius in enumerate(radii):
        probe = _probe(settings, radius)
        inner = center = None
        if filtered_rings:
            center = _probe(settings, 0)
            inner = _probe(settings, max((other for other in radii if other < radius), default=0))
        stages.append(
            Stage(
                variant=settings["variant"],
                radius=radius,
                probe=probe,
                margin=math.ceil(max(radius, _cross_radius(settings, radius)))
                + sum(step.size // 2 for step in probe.filters),
                groups=_groups(settings, len(probe.offsets)),
                threshold=threshold,
                scales_threshold=scales_threshold,
                normalize=settings["normalize"],
                relative_threshold=bool(settings["relative_threshold"]),
                contrast=settings["contrast"],
                grid=settings["grid"],
                strict_mask=settings["strict_mask"],
                inner=inner,
                center=center,
                learned=learned[position] if learned else None,
                weight=1 / len(radii),
            )
        )
    return tuple(stages)


def _cross_radius(settings: Settings, radius: float) -> float:
    cross_radius: float | None = settings["cross_radius"]
    return radius if cross_radius is None else cross_radius * (radius / as_radii(settings["radius"])[0])


def _probe(settings: Settings, radius: float) -> Probe:
    """At radius 0, every neighbor is the center."""
    filters: list[Filter] = []
    if settings["denoise_size"] is not None:
        size = settings["denoise_size"]
        filters.append(gaussian(size) if settings["denoise"] == "gaussian" else Median(int(size)))
    if settings["smooth"] and radius:
        filters.append(gaussian_support(radius, settings["points"]))
    if median_window := VARIANTS[settings["variant"]].median_window:
        filters.append(Median(median_window(radius)))
    if settings["neighborhood"] == "blocks" and radius > 1:
        filters.append(box(int(radius)))
    if settings["neighborhood"] == "window":
        offsets = neighborhoods.window(int(radius))
    elif settings["neighborhood"] in ("square", "blocks"):
        offsets = neighborhoods.square(radius)
    else:
        offsets = neighborhoods.ellipse(
            settings["points"], radius, _cross_radius(settings, radius), settings["angle"] or 0
        )
    return Probe(tuple(filters), offsets)


def _groups(settings: Settings, points: int) -> tuple[tuple[Part, ...], ...]:
    variant = VARIANTS[settings["variant"]]
    bits = variant.bits(points)
    parts = [
        Part(name, MAPPINGS[settings["mapping"]].bins(bits), bits, settings["mapping"])
        if variant.parts[name] == "pattern"
        else Part(name, 2 if variant.parts[name] == "bit" else points + 1)
        for name in settings["components"] or variant.parts
    ]
    groups = [tuple(parts)] if settings["join"] == "joint" else [(part,) for part in parts]
    if settings["contrast_bins"] is not None:
        contrast = (Part(CONTRAST, settings["contrast_bins"]),)
        groups = [group + contrast for group in groups] if settings["contrast_join"] == "joint" else [*groups, contrast]
    return tuple(groups)
