"""One description of an open image, whatever its format."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lbpstudio.images.pages import check_size
from lbpstudio.runtime.arrays import Array, Box

FIRST_BYTES = 1 << 16  # given to a reader; all of a small file, for which system calls cost more than decoding
ORIENTATION_TAG = 274
GREY, RGB = ("grey",), ("red", "green", "blue")
NAMES_BY_COUNT = {1: GREY, 2: (*GREY, "alpha"), 3: RGB, 4: (*RGB, "alpha")}


class Palette(NamedTuple):
    colors: Array  # entries × 3
    decode_indices: Callable[[], Array]  # rows × columns, before they are turned upright


@dataclass
class ImageSource:
    """One page of an open file, described from its header. `open_image` makes it.

    Attributes
    ----------
    shape : tuple of int
        Of the stack that the page belongs to, upright. It ends with the page's rows, columns and channels.
    dtype : numpy.dtype
        Of the values that `read` returns.
    channel_names : tuple of str
        "grey", or "red", "green" and "blue", perhaps followed by "alpha". Other names mean unrelated channels.
    decode : callable
        The reader's function that gives the page as rows × columns × channels, before it is turned upright.
    axes : str
        A letter for each axis of `shape`, such as "ZYXC". "Q" is an axis of unknown meaning.
    page_count : int
        The pages in the whole file.
    spacing : tuple of float or None
        A pixel's height and width in µm, if an instrument recorded them.
    levels : tuple of (int, int)
        The rows and columns of each reduced copy in a pyramid, largest first.
    orientation : int
        How the page is stored, from 1 to 8 as in EXIF and TIFF.
    notes : tuple of str
        What reading converts.
    bar_rows : int or None
        The height of an information bar at the bottom, if the instrument recorded it.
    palette : Palette or None
        The colors of an indexed file. `read` applies them, unless they only display measured values.
    is_lossy : bool
        Whether compression has changed the values, as JPEG does.

    Examples
    --------
    >>> from lbpstudio.images.readers import open_image
    >>> from lbpstudio.runtime.arrays import Box
    >>> with open_image("tissue/tumor/tumor-1.png") as source:
    ...     source.shape, source.read(Box(top=0, bottom=20, left=10, right=40)).shape
    ((150, 150, 3), (20, 30, 3))
    """

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    channel_names: tuple[str, ...]
    decode: Callable[[], Array]
    axes: str = "YXC"
    page_count: int = 1
    spacing: tuple[float, float] | None = None
    levels: tuple[tuple[int, int], ...] = ()
    orientation: int = 1
    notes: tuple[str, ...] = ()
    bar_rows: int | None = None
    palette: Palette | None = None
    is_lossy: bool = False

    def __post_init__(self) -> None:
        if 2 <= self.orientation <= 8:
            self.notes += ("turned upright",)
            self.bar_rows = None  # the stored rows may no longer end at the bottom
        if 5 <= self.orientation <= 8:
            *outer, columns, rows, channels = self.shape
            self.shape, self.levels = (*outer, rows, columns, channels), tuple(level[::-1] for level in self.levels)
            self.spacing = self.spacing and self.spacing[::-1]

    def read(self, box: Box | None = None) -> Array:
        """Read the page, upright.

        Parameters
        ----------
        box : Box, optional
            The part to return. By default, all of it.

        Returns
        -------
        ndarray
            Rows × columns × channels. It may be a read-only view.

        Examples
        --------
        >>> from lbpstudio.images.readers import open_image
        >>> with open_image("tissue/tumor/tumor-1.png") as source:
        ...     source.read().shape
        (150, 150, 3)
        """
        values = self._upright(self.decode)
        return values if box is None else values[box.within(Box.of(values.shape)).slices]

    def read_indices(self) -> Array:
        """Read the palette indices of the page, upright.

        Returns
        -------
        ndarray
            Rows × columns.

        Examples
        --------
        >>> from PIL import Image
        >>> from lbpstudio.images.readers import open_image
        >>> Image.new("P", (3, 1), "red").save("red.png")
        >>> with open_image("red.png") as source:
        ...     source.read_indices().tolist()
        [[0, 0, 0]]
        """
        if self.palette is None:
            raise ValueError("The image has no palette.")
        return self._upright(self.palette.decode_indices)

    def _upright(self, decode: Callable[[], Array]) -> Array:
        check_size(*self.shape[-3:-1])
        values = decode()
        values = values.swapaxes(0, 1) if 5 <= self.orientation <= 8 else values
        values = values[::-1] if self.orientation in (3, 4, 7, 8) else values
        return values[:, ::-1] if self.orientation in (2, 3, 6, 7) else values
