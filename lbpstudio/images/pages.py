"""Choosing a page, and the errors for a file that cannot be used as it is."""

import math
from collections.abc import Sequence
from typing import NamedTuple

MAX_PIXELS = 2**31


class Unsuitable(ValueError):
    """A file that is refused for a stated reason, as opposed to one that a decoder fails on."""


class SlideTooLarge(Unsuitable):
    """More of a slide was asked for than can be held at once."""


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


class Scene(NamedTuple):
    """A stack in a file that may hold several. Its pages are counted with the last axis running fastest."""

    name: str
    axes: dict[str, int]  # the length of each axis, such as "T" or "Z", that has more than one page

    @classmethod
    def of(cls, name: str, letters: Sequence[str], lengths: Sequence[int]) -> "Scene":
        axes: dict[str, int] = {}
        for letter, length in zip(letters, lengths, strict=True):
            if length > 1:
                axes[f"{letter}{len(axes) + 1}" if letter in axes else letter] = length
        return cls(name, axes)

    @property
    def page_count(self) -> int:
        return math.prod(self.axes.values())

    def position(self, index: int) -> dict[str, int]:
        position = {}
        for axis, length in reversed(self.axes.items()):
            index, position[axis] = divmod(index, length)
        return dict(reversed(position.items()))


def choose_scene(page: int | None, scenes: Sequence[Scene]) -> tuple[int, int]:
    """The number of the scene that holds a page of the file, and the page's index within that scene."""
    if not scenes:
        raise Unsuitable("it holds no image.")
    number, index = 0, choose_page(page, sum(scene.page_count for scene in scenes))
    while index >= scenes[number].page_count:
        number, index = number + 1, index - scenes[number].page_count
    return number, index


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_PIXELS:
        raise Unsuitable(f"{columns:,} × {rows:,} pixels is past the limit of {MAX_PIXELS:,}. Crop or split it.")
