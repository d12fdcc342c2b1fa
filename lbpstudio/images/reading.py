"""From a file or a color array to the grey image that is analyzed."""

import os
from pathlib import Path
from typing import NamedTuple

from lbpstudio.images.channels import CHANNEL_NAMES, Channel, plane
from lbpstudio.images.files import file_state
from lbpstudio.images.pages import SeveralChannels, Unsuitable
from lbpstudio.images.readers import open_image
from lbpstudio.images.source import GREY, RGB, ImageSource
from lbpstudio.images.stains import Stains
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.runtime.cache import cached
from lbpstudio.runtime.checks import whole_in


class Pixels(NamedTuple):
    """A grey image, the pixels of it that count (None for all), and what was converted on the way."""

    grey: Array
    mask: Array | None = None
    notes: tuple[str, ...] = ()
    others: tuple[Array, ...] = ()  # further channels, whose histograms follow the first's
    foreground: Array | None = None  # False where the image is transparent, blank or an information bar
    origin: tuple[int, int] = (0, 0)  # the first pixel's row and column in the file
    bar_rows: int | None = None  # of an information bar at the bottom, if the instrument recorded it
    rgb: Array | None = None  # rows × columns × 3, if color was asked for and the image has it
    scales: tuple[float, ...] = ()  # if `grey` is a volume: voxels in a pixel of radius along z, y, x; or only y, x

    @property
    def nbytes(self) -> int:
        return sum(values.nbytes for values in (self.grey, self.mask, self.rgb, *self.others) if values is not None)

    @property
    def planes(self) -> list["Pixels"]:
        """Each channel as an image of its own."""
        return [self._replace(grey=grey, others=()) for grey in (self.grey, *self.others)] if self.others else [self]

    def cut(self, box: Box) -> "Pixels":
        """A view of a part. Nothing is copied."""
        mask, foreground, rgb = (
            None if values is None else values[box.slices] for values in (self.mask, self.foreground, self.rgb)
        )
        grey, others = self.grey[box.slices], tuple(other[box.slices] for other in self.others)
        origin = (self.origin[0] + box.top, self.origin[1] + box.left)
        rows_below = max(len(self.grey) - box.bottom, 0)
        bar_rows = self.bar_rows and min(max(self.bar_rows - rows_below, 0), len(grey))
        return Pixels(grey, mask, self.notes, others, foreground, origin, bar_rows, rgb)

    @property
    def depth(self) -> str:
        """What grey units mean in this image: two images of different depth cannot share a threshold."""
        dtype = self.grey.dtype
        return "floating-point" if dtype.kind == "f" else f"{1 if dtype.kind == 'b' else 8 * dtype.itemsize}-bit"


def read_image(path: str | os.PathLike[str], page: int | None = None, channel: Channel = None) -> Array:
    """Read a file as a 2-D grey array, upright and at its own bit depth.

    Parameters
    ----------
    path : str or path-like
        A PNG, JPEG, TIFF, BMP, PNM, WebP, GIF, Sun raster, NPY, CZI, ND2, LIF, DICOM, NIfTI or NRRD file, or the
        folder of a DICOM series.
    page : int, optional
        Which page of a stack, counted from 0. A stack is refused without it.
    channel : int or str, optional
        An index, "red", "green", "blue", "hematoxylin", "eosin", "dab", or a name that the file has, such as "DAPI".
        By default, color becomes grey by BT.601.

    Returns
    -------
    ndarray
        Rows × columns, in the file's type. A stain's density is float32, and may be negative.

    Raises
    ------
    OSError
        If the file cannot be opened.
    ValueError
        If it cannot be decoded, or needs a page or a channel to be chosen.

    References
    ----------
    .. [1] A. C. Ruifrok and D. A. Johnston, "Quantification of histochemical staining by color deconvolution",
           Analytical and Quantitative Cytology and Histology 23(4), 291–299, 2001.

    Examples
    --------
    >>> image = read_image("tissue/tumor/tumor-1.png")
    >>> image.shape, image.dtype
    ((150, 150), dtype('uint8'))
    >>> read_image("tissue/tumor/tumor-1.png", channel="eosin").dtype
    dtype('float32')
    """
    if isinstance(channel, tuple | list):
        raise ValueError("read_image gives one plane. For several channels, use Sample(path, channel=(...)).")
    return read_pixels(Path(path), page, channel).grey


def read_pixels(
    path: Path,
    page: int | None,
    channel: Channel | tuple[Channel, ...],
    color: bool = False,
    stains: Stains | None = None,
) -> Pixels:
    page = None if page is None else whole_in("page", page, 0, 2**31)
    with open_image(path, page) as source:
        return pixels_of(source, source.read(), channel, color, stains)


def read_cached(
    path: Path,
    page: int | None = None,
    channel: Channel | tuple[Channel, ...] = None,
    color: bool = False,
    stains: Stains | None = None,
) -> Pixels:
    return cached(
        lambda: (file_state(path), page, channel, color, stains),
        lambda: read_pixels(path, page, channel, color, stains),
        pixels=True,
    )


def pixels_of(
    source: ImageSource,
    values: Array,
    channel: Channel | tuple[Channel, ...],
    color: bool,
    stains: Stains | None = None,
) -> Pixels:
    """From values that were read from the source."""
    values, alpha = _split_alpha(source, values)
    names = source.channel_names
    is_rgb, is_named = names[:3] == RGB, names[0] not in ("grey", "red") and not all(map(str.isdecimal, names))
    if is_named:
        numbered = tuple(_number_of(one, names) for one in as_channels(channel))
        channel = numbered if isinstance(channel, tuple) else numbered[0]
    try:
        return to_grey(values, is_rgb, alpha, channel, color, source.notes, source.bar_rows, stains)
    except SeveralChannels as error:
        hint = f" Or choose by name: {', '.join(names)}." if is_named else ""
        raise SeveralChannels(f"{error}{hint}", error.count) from None
    except ValueError as error:  # a channel that the file lacks is not damage
        raise Unsuitable(error) from None


def _number_of(channel: Channel, names: tuple[str, ...]) -> Channel:
    """A channel that is asked for by the name that the instrument gave it, in any case, becomes its number."""
    if not isinstance(channel, str):
        return channel
    matches = [number for number, name in enumerate(names) if name.casefold() == channel.casefold()]
    if len(matches) > 1:
        raise Unsuitable(f"several of its channels are named {channel!r}. Choose one by its number.")
    if not matches and channel not in CHANNEL_NAMES:
        raise Unsuitable(f"it has no channel {channel!r}. Its channels are {', '.join(names)}.")
    return matches[0] if matches else channel


def read_with_alpha(source: ImageSource) -> tuple[Array, Array | None]:
    return _split_alpha(source, source.read())


def _split_alpha(source: ImageSource, values: Array) -> tuple[Array, Array | None]:
    has_alpha = source.channel_names in ((*GREY, "alpha"), (*RGB, "alpha"))
    return (values[..., :-1], values[..., -1]) if has_alpha else (values, None)


def to_grey(
    values: Array,
    is_rgb: bool,
    alpha: Array | None,
    channel: Channel | tuple[Channel, ...],
    color: bool,
    notes: tuple[str, ...] = (),
    bar_rows: int | None = None,
    stains: Stains | None = None,
) -> Pixels:
    if values.dtype.kind not in "buif":
        raise ValueError(f"pixels must be real numbers, not {values.dtype}.")
    planes, conversions = zip(*(plane(values, is_rgb, one, stains) for one in as_channels(channel)), strict=True)
    grey, *others = map(_writable, planes)
    rgb = _writable(values[..., :3]) if color and is_rgb and channel is None else None
    # Some writers leave an unused alpha channel at zero throughout; that is not a transparent image.
    mask = None if alpha is None or alpha.all() or not alpha.any() else alpha != 0
    notes = (*notes, *conversions, "" if mask is None else "transparent pixels left out")
    return Pixels(grey, mask, tuple(filter(None, notes)), tuple(others), mask, (0, 0), bar_rows, rgb)


def _writable(values: Array) -> Array:
    """A read-only or strided array would make numba compile each kernel again."""
    return values if values.flags.c_contiguous and values.flags.writeable else values.copy()


def as_channels(channel: Channel | tuple[Channel, ...]) -> tuple[Channel, ...]:
    return channel if isinstance(channel, tuple) else (channel,)
