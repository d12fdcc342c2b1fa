"""The public data sets that some tests read. They do not ship; LBPSTUDIO_SHARED names the folder that has them."""

import os
from pathlib import Path

import pytest

SHARED = Path(os.environ.get("LBPSTUDIO_SHARED") or Path(__file__).parents[2] / "shared")


def find(name):
    folder = SHARED / name
    if not folder.is_dir():
        pytest.skip(f"{name} is public data that does not ship with the project, and it is not in {SHARED}")
    return folder


def sipi():
    """Files, classes, and which are the unturned references."""
    files = sorted(find("data/sipi-rotated").glob("*.tiff"))
    return files, [file.name.split(".")[0] for file in files], [".000." in file.name for file in files]


def outex(part):
    folder = find("data/outex-tc10")
    rows = [line.split() for line in (folder / "000" / f"{part}.txt").read_text().splitlines()[1:]]
    return [folder / "images" / name for name, _ in rows], [int(number) for _, number in rows]
