"""PGM and PPM files. Pillow would stretch 12-bit grey to 16 bits and cut 16-bit color to 8."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lbpstudio.images.pages import Scene, choose_page
from lbpstudio.images.source import NAMES_BY_COUNT, ImageSource
from lbpstudio.runtime.arrays import Array


@contextmanager
def open_pnm(path: Path, page: int | None, start: bytes) -> Iterator[ImageSource]:
    import netpbmfile

    with netpbmfile.NetpbmFile(path) as file:
        shape, dtype, count = (file.height, file.width, file.depth), file.dtype.newbyteorder("="), max(file.frames, 1)
        index = choose_page(page, count)

        def decode() -> Array:
            return file.asarray().reshape(-1, *shape)[index : index + 1].astype(dtype, copy=False).reshape(shape)

        yield ImageSource(shape, dtype, NAMES_BY_COUNT[file.depth], decode, scenes=(Scene.of("", "Q", [count]),))
