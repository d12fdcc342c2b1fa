"""The resolution at which slides are analyzed if none is chosen."""

from collections.abc import Sequence
from contextlib import suppress

from lbpstudio.images.readers.formats import may_be_from_microscope
from lbpstudio.images.sample import Sample
from lbpstudio.images.slide_levels import INTERACTIVE, downsample_to_fit, full_resolution
from lbpstudio.images.slides import Slide, slide_at
from lbpstudio.project.entries import LabelledImage

_SMALLEST_SLIDE = 1 << 16  # bytes; the headers of smaller files are not read


def slide_of(sample: Sample) -> Slide | None:
    """A file that cannot be read is reported when its pixels are needed."""
    with suppress(ValueError, OSError):
        if sample.path and may_be_from_microscope(sample.path) and sample.path.stat().st_size >= _SMALLEST_SLIDE:
            return slide_at(sample.path, sample.page or 0)
    return None


def with_resolution(images: Sequence[LabelledImage], known: Sequence[LabelledImage] = ()) -> list[LabelledImage]:
    """Slides take that of those that they join, or else the finest at which each of them is quick to analyze."""
    slides = {
        entry.image: (slide, entry.sample.pixel_size)
        for entry, _ in images
        if not entry.sample.resolution and (slide := slide_of(entry.sample))
    }
    needed = (
        factor * full_resolution(slide, size)
        for slide, size in slides.values()
        if (factor := downsample_to_fit(slide.shape, INTERACTIVE)) > 1
    )
    in_use = (entry.sample.resolution for entry, _ in (*known, *images))
    if not slides or not (resolution := next(filter(None, in_use), None) or max(needed, default=None)):
        return list(images)
    return [
        image._replace(entry=image.entry.amended(resolution=resolution)) if image.entry.image in slides else image
        for image in images
    ]
