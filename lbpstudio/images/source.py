"""One description of an open image, whatever its format."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lbpstudio.images.geometry import Geometry
from lbpstudio.images.pages import MAX_PIXELS, Scene, SlideTooLarge, Unsuitable, check_size, choose_scene
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.runtime.checks import whole_in

FIRST_BYTES = 1 << 16  # given to a reader; all of a small file, for which system calls cost more than decoding
ORIENTATION_TAG = 274
GREY, RGB = ("grey",), ("red", "green", "blue")
NAMES_BY_COUNT = {1: GREY, 2: (*GREY, "alpha"), 3: RGB, 4: (*RGB, "alpha")}
_PYRAMID_BYTES = 1 << 30  # the most that is read at once from a file that has smaller copies to offer
_SLIDE_PIXELS = 1 << 26  # past this, any tiled image is treated as a slide


def channel_names(given: Sequence[str | None], count: int) -> tuple[str, ...]:
    """Of channels that are not colors. One that the file does not name goes by its number."""
    names = given if len(given) == count else [None] * count
    return tuple(name or ("grey" if count == 1 else str(number)) for number, name in enumerate(names))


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
    scenes : tuple of Scene
        Each stack in the file, with its `name` and the lengths of its `axes`. Pages are counted through all of them.
    page : int
        Which page of the file this is.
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
    step : float or None
        The distance between pages along Z in µm, if an instrument recorded it.
    geometry : Geometry or None
        For a scan, where the stack lies in the patient; or only this page, if the slices are unevenly spaced.
    decode_pages : callable or None
        The reader's function that gives several pages of this scene, by their indices in it.
    decode_box : callable or None
        For a tiled image, the reader's function that gives a box of a level. It works after the file is closed, too.
    is_slide : bool
        Whether it is tiled, and is from a slide scanner, has a pyramid or is very large.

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
    scenes: tuple[Scene, ...] = ()
    page: int = 0
    spacing: tuple[float, float] | None = None
    levels: tuple[tuple[int, int], ...] = ()
    orientation: int = 1
    notes: tuple[str, ...] = ()
    bar_rows: int | None = None
    palette: Palette | None = None
    is_lossy: bool = False
    step: float | None = None
    geometry: Geometry | None = None
    decode_pages: Callable[[Sequence[int]], Array] | None = None
    decode_box: Callable[[Box, int], Array] | None = None
    is_slide: bool = False

    def __post_init__(self) -> None:
        self.scenes = self.scenes or (Scene.of("", self.axes[:-3], self.shape[:-3]),)
        self.is_slide = self.decode_box is not None and (
            self.is_slide or bool(self.levels) or self.shape[-3] * self.shape[-2] > _SLIDE_PIXELS
        )
        if 2 <= self.orientation <= 8:
            self.notes += ("turned upright",)
            self.bar_rows = None  # the stored rows may no longer end at the bottom
        if 5 <= self.orientation <= 8:
            *outer, columns, rows, channels = self.shape
            self.shape, self.levels = (*outer, rows, columns, channels), tuple(level[::-1] for level in self.levels)
            self.spacing = self.spacing and self.spacing[::-1]

    @property
    def page_count(self) -> int:
        """The pages in the whole file."""
        return sum(scene.page_count for scene in self.scenes)

    @property
    def scene(self) -> Scene:
        """The stack that the page belongs to."""
        return self.scenes[self.position["scene"]]

    @property
    def position(self) -> dict[str, int]:
        """The page's place on "scene" and on each axis of that scene, counted from 0."""
        number, index = choose_scene(self.page, self.scenes)
        return {"scene": number, **self.scenes[number].position(index)}

    def page_at(self, position: Mapping[str, int]) -> int:
        """Find the page at another position.

        Parameters
        ----------
        position : mapping
            The axes to move along. The others stay where they are, as far as the new scene reaches.

        Returns
        -------
        int
            The page of the file.

        Examples
        --------
        >>> from lbpstudio.images.readers import open_image
        >>> np.save("stack.npy", np.zeros((5, 8, 8)))
        >>> with open_image("stack.npy") as source:
        ...     source.position, source.page_at({"Q": 3})
        ({'scene': 0, 'Q': 0}, 3)
        """
        wanted, index = self.position | dict(position), 0
        number = whole_in("scene", wanted["scene"], 0, len(self.scenes) - 1)
        axes = self.scenes[number].axes
        for axis in position.keys() - {"scene"}:
            whole_in(axis, position[axis], 0, axes.get(axis, 1) - 1)
        for axis, length in axes.items():
            index = index * length + min(wanted.get(axis, 0), length - 1)
        return sum(scene.page_count for scene in self.scenes[:number]) + index

    def read(self, box: Box | None = None, level: int = 0) -> Array:
        """Read the page, upright.

        Parameters
        ----------
        box : Box, optional
            The part to return, in the level's pixels. By default, all of it. Only the tiles under it are decoded.
        level : int, default 0
            0 is the full resolution, and 1 the first of `levels`.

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
        if not 0 <= level <= len(self.levels):
            raise Unsuitable(f"it has no level {level}. Its levels are numbered 0 to {len(self.levels)}.")
        if self.decode_box is None or (box is None and not self.is_slide):
            check_size(*self.shape[-3:-1])
            values = upright_page(self.decode(), self.orientation)
            return values if box is None else values[box.within(Box.of(values.shape)).slices]
        whole = Box.of(self.levels[level - 1] if level else self.shape[-3:])
        top, bottom, left, right = box = whole if box is None else box.within(whole)
        check_part(self, *box.shape)
        if self.orientation in (3, 4, 7, 8):
            top, bottom = whole.bottom - bottom, whole.bottom - top
        if self.orientation in (2, 3, 6, 7):
            left, right = whole.right - right, whole.right - left
        stored = Box(left, right, top, bottom) if 5 <= self.orientation <= 8 else Box(top, bottom, left, right)
        return upright_page(self.decode_box(stored, level), self.orientation)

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
        check_size(*self.shape[-3:-1])
        return upright_page(self.palette.decode_indices(), self.orientation)


def upright_page(values: Array, orientation: int) -> Array:
    values = values.swapaxes(0, 1) if 5 <= orientation <= 8 else values
    values = values[::-1] if orientation in (3, 4, 7, 8) else values
    return values[:, ::-1] if orientation in (2, 3, 6, 7) else values


def check_part(source: ImageSource, rows: int, columns: int) -> None:
    """Refuse to hold more of a slide at once than a computer can be expected to."""
    most = _PYRAMID_BYTES // (source.shape[-1] * source.dtype.itemsize) if source.levels else MAX_PIXELS
    if rows * columns > most:
        raise SlideTooLarge(
            f"{columns:,} × {rows:,} pixels of a slide is past the limit of {most:,} at once. "
            "Choose a coarser resolution (resample_to) or a smaller region."
        )


def blank(dtype: np.dtype[Any], is_color: bool) -> int:
    """What stands where nothing was scanned: glass on a color slide, and darkness in fluorescence."""
    return int(np.iinfo(dtype).max) if is_color and dtype.kind == "u" else 0
