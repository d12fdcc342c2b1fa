"""What tells a cache that a file has been edited."""

import stat
from collections.abc import Hashable
from pathlib import Path


def file_state(path: Path) -> Hashable:
    """A folder, which may be a DICOM series, has the state of the files directly in it."""
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            return str(path), frozenset(file_state(file) for file in path.iterdir() if file.is_file())
    except OSError:
        return str(path)  # reading will name the cause
    return str(path), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
