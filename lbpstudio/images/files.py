"""Reading through the active cache, which notices when a file is edited."""

from collections.abc import Hashable
from pathlib import Path

from lbpstudio.images.channels import Channel
from lbpstudio.images.reading import Pixels, read_pixels
from lbpstudio.images.stains import Stains
from lbpstudio.runtime.cache import cached


def file_state(path: Path) -> Hashable:
    try:
        status = path.stat()
    except OSError:
        return str(path)  # reading will name the cause
    return str(path), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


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
