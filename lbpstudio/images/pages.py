"""What every decoder hands over: one page, upright, within the size limit."""

from typing import NamedTuple

from lbpstudio.runtime.arrays import Array

MAX_PIXELS = 2**31
ORIENTATION_TAG = 274
TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


class Decoded(NamedTuple):
    values: Array  # rows × columns × channels, upright
    is_rgb: bool
    alpha: Array | None
    notes: tuple[str, ...]


class Unsuitable(ValueError):
    """Our own finding about a file, as opposed to a decoder's complaint."""


class Undecided(Unsuitable):
    """The file holds several images, and none was chosen."""

    noun = ""

    def __init__(self, message: str, count: int = 0) -> None:
        super().__init__(message)
        self.count = count


class SeveralPages(Undecided):
    noun = "page"


class SeveralChannels(Undecided):
    noun = "channel"


def choose_page(page: int | None, count: int) -> int:
    if page is None and count > 1:
        raise SeveralPages(f"it holds {count} pages. Choose one with page=0 to {count - 1}.", count)
    if page is not None and page >= count:
        raise Unsuitable(f"it has no page {page}. Its pages are numbered 0 to {count - 1}.")
    return page or 0


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_PIXELS:
        raise Unsuitable(f"{columns:,} × {rows:,} pixels is past the limit of {MAX_PIXELS:,}. Crop or split it.")


def finish(values: Array, colors: int, has_alpha: bool, orientation: int, notes: list[str]) -> Decoded:
    """Turn the page upright and split off its alpha. `colors` is 3 for RGB, 1 for grey and 0 for unrelated channels."""
    if 2 <= orientation <= 8:
        values = values.swapaxes(0, 1) if orientation >= 5 else values
        values = values[::-1] if orientation in (3, 4, 7, 8) else values
        values = values[:, ::-1] if orientation in (2, 3, 6, 7) else values
        notes.append("turned upright")
    if has_alpha:
        return Decoded(values[..., :colors], colors == 3, values[..., colors], tuple(notes))
    return Decoded(values, colors == 3, None, tuple(notes))
