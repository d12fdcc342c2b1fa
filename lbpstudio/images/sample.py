"""An image together with what says which of its pixels are the texture."""

import os
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeAlias, TypeVar

import numpy as np

from lbpstudio.images import resampling
from lbpstudio.images.annotations.reading import as_mask, is_annotation_file
from lbpstudio.images.array_images import array_as_grey, array_digest, array_pixels
from lbpstudio.images.background import Background, find_background
from lbpstudio.images.channels import CHANNEL_NAMES, Channel
from lbpstudio.images.files import file_state
from lbpstudio.images.masks import read_labels
from lbpstudio.images.narrowing import check_mask_shape, cropped, restrict, without_background
from lbpstudio.images.pages import SeveralChannels
from lbpstudio.images.perturbation import Perturbation
from lbpstudio.images.readers import read_pixel_size
from lbpstudio.images.readers.formats import may_be_calibrated, may_be_from_microscope
from lbpstudio.images.readers.tiff_calibration import sidecar
from lbpstudio.images.reading import Pixels, as_channels, read_cached
from lbpstudio.images.regions import Labelled, Region
from lbpstudio.images.slide_images import SlideImage
from lbpstudio.images.slide_levels import Level, full_resolution
from lbpstudio.images.slide_parts import SlidePart
from lbpstudio.images.slides import Slide, slide_at
from lbpstudio.images.stains import Stains, as_stains
from lbpstudio.images.units import GreyUnits
from lbpstudio.images.volumes import mask_of_page
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.runtime.cache import cached
from lbpstudio.runtime.checks import one_of, real_in, whole_in

Source: TypeAlias = "str | os.PathLike[str] | Array"
Mask: TypeAlias = "Source | Region | None"
ImageLike: TypeAlias = "Source | Sample"
Features = TypeVar("Features")

SAME_SIZE = 0.01  # pixel sizes that differ by less than this share are not resampled


@dataclass(frozen=True, eq=False)
class Sample:
    """A file or an array, accepted wherever an image is. A file is read only when its pixels are needed.

    Parameters
    ----------
    source : str, path-like or ndarray
        An image file, or an array of rows × columns or rows × columns × channels.
    mask : ndarray, str, path-like or Region, optional
        The pixels that count: an array or image file of the same shape that is nonzero or painted on them, or a region.
        A file of ImageJ ROIs or GeoJSON stands for all of its regions.
        A mask volume, such as a NIfTI file, is fitted to the page by its position. Of a slide, only a region is read.
    page : int, optional
        Which page of a stack, counted from 0.
    channel : int, str or tuple, optional
        As in `read_image`. With a tuple of channels, their histograms are concatenated.
    pixel_size : float, optional
        In µm. By default, what a microscope wrote into the file.
    group : hashable, optional
        The patient or specimen. An evaluation keeps a group in one fold.
    stains : Stains or str, optional
        The colors that tell the stain channels apart: vectors, "estimate", "h&e" or "h-dab". By default, the standard.
    crop : tuple of int, optional
        How many pixels to trim from the top, bottom, left and right.
    skip_background : bool, optional
        Leave out information bars and large blank areas. By default, models do so for files and nothing else does.
    keep_blank : bool
        With `skip_background`, leave out only the bars, since blank areas are specimen.
    color : bool
        Keep a color image's red, green and blue beside its grey, unless a channel is chosen.
    resolution : float, optional
        Take a slide as an image of this pixel size, in µm, or as finely as it was scanned. Its regions and crop stay in
        pixels of the full resolution. Other images are not affected.
    resample_to : float, optional
        Bring a known pixel size to this one, in µm. A slide is read from the nearest finer level.
    perturbation : Perturbation, optional
        Applied last.
    units : GreyUnits, optional
        The bit depth of a model's references. The model sets it.

    Examples
    --------
    >>> sample = Sample("tissue/tumor/tumor-1.png", channel="hematoxylin", crop=(0, 10, 0, 0), group="patient 1")
    >>> sample.load().grey.shape
    (140, 150)
    """

    source: Source
    mask: Mask = None
    page: int | None = None
    channel: Channel | tuple[Channel, ...] = None
    pixel_size: float | None = None
    group: Hashable = None
    _: KW_ONLY
    stains: Stains | str | None = None
    crop: tuple[int, int, int, int] | None = None
    skip_background: bool | None = None
    keep_blank: bool = False
    color: bool = False
    resolution: float | None = None
    resample_to: float | None = None
    perturbation: Perturbation | None = None
    units: GreyUnits | None = None
    dimensions = 2

    def __post_init__(self) -> None:
        for name in ("pixel_size", "resolution", "resample_to"):
            if getattr(self, name) is not None:
                real_in(name, getattr(self, name), 1e-12, 1e12)
        if self.page is not None and self.path is None:
            raise ValueError("page chooses from a file. For an array, pass the slice that you want.")
        if isinstance(self.channel, list | tuple):
            vars(self)["channel"] = tuple(self.channel) if len(self.channel) > 1 else next(iter(self.channel), None)
        for name in (channel for channel in self.channels if isinstance(channel, str)):
            if not (self.path and may_be_from_microscope(self.path)):  # which names its own channels
                one_of("channel", name, CHANNEL_NAMES)
        vars(self)["stains"] = self._stains
        if self.crop is not None:
            if np.shape(self.crop) != (4,):
                raise ValueError(f"crop must be (top, bottom, left, right), not {self.crop!r}.")
            vars(self)["crop"] = tuple(whole_in("crop", side, 0, 2**31) for side in self.crop)

    @cached_property
    def path(self) -> Path | None:
        """The file, or None for an array."""
        return _as_path(self.source)

    @property
    def channels(self) -> tuple[Channel, ...]:
        """The chosen channels, as a tuple even if there is one."""
        return as_channels(self.channel)

    @property
    def _stains(self) -> Stains | None:
        return None if self.stains is None else as_stains(self.stains)

    @property
    def has_group(self) -> bool:
        """Whether it belongs to a patient or specimen."""
        return self.group not in (None, "")

    @cached_property
    def left_out(self) -> tuple[str, ...]:
        """What `skip_background` finds. Any load sets it, so that a report need not read the file again."""
        if self.skip_background:
            with suppress(ValueError, OSError):
                if image := slide_image(self):
                    return image.left_out
                self._masked(0)
        return vars(self).get("left_out", ())  # type: ignore[no-any-return]

    @property
    def known_pixel_size(self) -> float | None:
        """As given, or else as the file has it now; at a slide's resolution, but before any resampling."""
        size = self._file_pixel_size
        return size * level.downsample if size and (level := self._level) else size

    @property
    def _level(self) -> Level | None:
        if self.dimensions > 2 or not (self.resolution and self.path and (slide := slide_at(self.path, self.page))):
            return None
        return Level.near(slide, self.resolution / full_resolution(slide, self.pixel_size))

    @property
    def _file_pixel_size(self) -> float | None:
        path = self.path
        if self.pixel_size is not None or path is None or not may_be_calibrated(path):
            return self.pixel_size
        state = ("pixel size", file_state(path), file_state(sidecar(path.absolute())), self.page)
        last_read: tuple[Hashable, float | None] = vars(self).get("_size_read", (None, None))
        if last_read[0] != state:
            last_read = vars(self)["_size_read"] = (
                state,
                cached(lambda: state, lambda: read_pixel_size(path, self.page)),
            )
        return last_read[1]

    @property
    def perturbed_pixel_size(self) -> float | None:
        """The known size, after a perturbation's zoom."""
        size = self.known_pixel_size
        return size / self.perturbation.zoom if size and self.perturbation else size

    @cached_property
    def origin(self) -> Hashable:
        """What the pages and regions of one file, or the regions of one array, have in common."""
        return os.path.realpath(self.path) if self.path else id(self.source)

    @property
    def key(self) -> Hashable:
        """Equal for two samples only if their pixels are. It changes when a file is edited."""
        mask_file = Path(self.mask.path) if isinstance(self.mask, Labelled) else _as_path(self.mask)
        mask = (
            mask_file and file_state(mask_file),
            self._array_digests[1],
            isinstance(self.mask, Region) and self.mask,
        )
        background = bool(self.skip_background), self.keep_blank
        return self._cropped_key, mask, background, self.color, self._zoom, self.perturbation or None, self.units

    @property
    def _cropped_key(self) -> Hashable:
        source = file_state(self.path) if self.path else self._array_digests[0]
        return (
            source,
            self.page,
            self.channel,
            self.stains,
            self.crop,
            self.resolution and (self.resolution, self.pixel_size),
        )

    @cached_property
    def _array_digests(self) -> tuple[Hashable, ...]:
        parts = (self.source, self.mask)
        return tuple(None if isinstance(p, str | os.PathLike | Region | None) else array_digest(p) for p in parts)

    @property
    def _zoom(self) -> float:
        return (self.known_pixel_size or self.resample_to) / self.resample_to if self.resample_to else 1

    @property
    def _slide(self) -> Slide | None:
        """The slide, if less than all of it is needed."""
        is_part = isinstance(self.mask, Region) or any(self.crop or ()) or self._zoom < 1
        return slide_at(self.path, self.page) if is_part and self.path and not self.resolution else None

    def load(self, context: int | None = None) -> Pixels:
        """Read and prepare the pixels.

        Parameters
        ----------
        context : int, optional
            A region then comes with only this many pixels around it, not with its whole image.

        Returns
        -------
        Pixels
            With the image in `grey`, the pixels that count in `mask` (None for all), and conversions in `notes`.

        Examples
        --------
        >>> Sample("tissue/tumor/tumor-1.png").load().notes
        ('color to grey (BT.601)',)
        """
        pixels = self._altered(context)
        return self.units.convert(pixels) if self.units else pixels

    def _altered(self, context: int | None) -> Pixels:
        zoom = self._zoom
        if zoom == 1 and not self.perturbation:
            return self._masked(context)

        def altered() -> Pixels:
            pixels = self._masked(None if context is None else round((context + 4) / min(zoom, 1)))
            if zoom > 1 or (zoom < 1 and not self._slide):
                pixels = resampling.zoomed(pixels, zoom)
            return self.perturbation.apply(pixels) if self.perturbation else pixels

        is_cut = isinstance(self.mask, Region) or is_annotation_file(self.mask)
        return cached(lambda: (self.key, is_cut and context), altered, pixels=True)

    def _masked(self, context: int | None) -> Pixels:
        if image := slide_image(self):
            return image.load(context)
        if slide := self._slide:
            return self._from_slide(slide, context)
        pixels = (
            read_cached(self.path, self.page, self.channel, self.color, self._stains)
            if self.path
            else array_as_grey(self.source, self.channel, self.color, self._stains)
        )
        if not isinstance(mask := self._fitted_mask(pixels.grey.shape), Region):
            pixels = restrict(pixels, mask)
        if self.crop and any(self.crop):
            pixels = pixels.cut(cropped(pixels.grey.shape, self.crop))
        foreground, grey = None, pixels.grey
        if self.skip_background:
            foreground, notes = cached(
                lambda: ("blank", self._cropped_key, self.keep_blank), lambda: self._background(pixels), True
            )
            pixels, vars(self)["left_out"] = pixels._replace(notes=pixels.notes + notes), notes
        part = Box.of(grey.shape)
        if isinstance(mask, Region):
            if context is not None:
                part = mask.bounds.moved(-pixels.origin[0], -pixels.origin[1]).grown(context).within(part)
            pixels = restrict(pixels.cut(part), mask)
        return pixels if foreground is None else without_background(pixels, foreground[part.slices])

    def _fitted_mask(self, shape: tuple[int, ...]) -> Array | Region | None:
        mask = self.mask
        if isinstance(mask, str | os.PathLike):
            mask = (as_mask if is_annotation_file(mask) else mask_of_page)(Path(mask), self.path, self.page)
        if isinstance(mask, Labelled):
            check_mask_shape(read_labels(Path(mask.path)).values, shape)
        elif not isinstance(mask, Region | None):
            check_mask_shape(mask := np.asarray(mask), shape)
        return mask

    def _from_slide(self, slide: Slide, context: int | None) -> Pixels:
        mask, downsample = self._fitted_mask(slide.shape), max(1 / self._zoom, 1)
        part = SlidePart.around(slide, mask, cropped(slide.shape, self.crop), downsample, context)
        pixels = restrict(part.pixels(self.channel, self.color, self._stains), part.inside(mask))
        if not self.skip_background:
            return pixels
        grey = part.pixels(None, False).grey if slide.is_color and self.channel is not None else pixels.grey
        foreground, vars(self)["left_out"] = find_background(grey, keep_blank=self.keep_blank)
        pixels = pixels._replace(notes=pixels.notes + self.left_out)
        return pixels if foreground is None else without_background(pixels, foreground)

    def _background(self, pixels: Pixels) -> Background:
        """It is sought in the grey image, so that every channel of a file has the same."""
        grey = pixels.grey
        if any(isinstance(channel, str) for channel in self.channels):
            with suppress(SeveralChannels):  # named channels make no grey image together
                grey = replace(self, channel=None, mask=None, skip_background=False)._masked(None).grey
        return find_background(grey, bar_rows=pixels.bar_rows, keep_blank=self.keep_blank)

    def compute(self, key: Hashable, function: Callable[[Pixels], Features], context: int) -> Features:
        """Apply a function to the pixels, or take the result from the active cache.

        Parameters
        ----------
        key : hashable
            It must say all that the result depends on, apart from the sample.
        function : callable
            It takes what `load` returns.
        context : int
            As in `load`.

        Returns
        -------
        object
            The function's result.
        """
        with self.named_in_errors():
            return cached(lambda: ("features", key, self.key), lambda: function(self.load(context)))

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        """Put the file's name before an error about its pixels, so that it can be found in a large set.

        Yields
        ------
        None
            The block's `ValueError` is raised again with the name.
        """
        try:
            yield
        except ValueError as error:
            if self.path is None or str(self.path) in str(error):
                raise
            where = str(self.path) + ("" if self.page is None else f" [{self.page}]")
            if isinstance(self.mask, Region) and not isinstance(self.mask, Labelled):
                where += f", the region at x {self.mask.bounds.left}, y {self.mask.bounds.top}"
            if self._zoom != 1:
                where += f", resampled to {self.resample_to:g} µm a pixel"
            raise ValueError(f"{where}: {error}") from error


def slide_image(sample: Sample) -> SlideImage | None:
    """None unless it is a slide and has a resolution."""
    return SlideImage.of(sample, level) if (level := sample._level) else None


def load(image: ImageLike, mask: Mask = None, context: int | None = None) -> Pixels:
    """The pixels of anything that counts as an image, narrowed by a further mask."""
    if isinstance(image, np.ndarray):
        return restrict(array_pixels(image), mask)
    return restrict(as_sample(image).load(context if mask is None else None), mask)


def as_sample(image: ImageLike) -> Sample:
    if isinstance(image, Sample):
        return image
    is_color = isinstance(image, np.ndarray) and image.ndim == 3 and image.shape[2] in (3, 4)
    if _as_path(image) is None and not is_color:
        array_pixels(image)
    return Sample(image)


def as_samples(images: "Iterable[ImageLike] | Array") -> list[Sample]:
    """A collection of images. A bare image is refused, since its rows would be taken for images."""
    if isinstance(images, str | os.PathLike | Sample) or (
        isinstance(images, np.ndarray)
        and images.dtype.kind in "buif"
        and (images.ndim < 3 or (images.ndim == 3 and images.shape[2] in (1, 3, 4)))
    ):
        raise ValueError("Expected a list of images, not one image. Pass [image].")
    samples = [as_sample(image) for image in images]
    if len({sample.dimensions for sample in samples}) > 1:
        raise ValueError("Volumes and 2-D images cannot be mixed, since their features differ. Use one kind at a time.")
    return samples


def _as_path(source: object) -> Path | None:
    return source if isinstance(source, Path) else Path(source) if isinstance(source, str | os.PathLike) else None
