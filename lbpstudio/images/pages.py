"""Choosing a page, and the errors for a file that cannot be used as it is."""

MAX_PIXELS = 2**31


class Unsuitable(ValueError):
    """A file that is refused for a stated reason, as opposed to one that a decoder fails on."""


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
