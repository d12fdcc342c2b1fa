"""NRRD files, and NHDR headers with their values beside them, through pynrrd."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from lbpstudio.images.calibration import MICROMETERS
from lbpstudio.images.files import file_state
from lbpstudio.images.geometry import Geometry, upright
from lbpstudio.images.pages import Unsuitable, choose_scene
from lbpstudio.images.readers.scans import Scan, rescaled
from lbpstudio.images.source import NAMES_BY_COUNT, ImageSource
from lbpstudio.runtime.arrays import Array

_COLORS = ("rgb-color", "rgba-color", "3-color", "4-color")
_SPATIAL = ("domain", "space", "???", "none")
# The sense of each axis against DICOM's, by the start of the space's name.
_SENSES = {
    ("left-posterior-superior", "lps"): (1, 1, 1),
    ("right-anterior-superior", "ras"): (-1, -1, 1),
    ("left-anterior-superior", "las"): (1, -1, 1),
}


@contextmanager
def open_nrrd(path: Path, page: int | None, start: bytes) -> Iterator[ImageSource]:
    import nrrd
    from nrrd.reader import _determine_datatype

    with path.open("rb") as file:
        header: Any = nrrd.read_header(file)
        values_at, sizes = file.tell(), header["sizes"].tolist()
        kinds = [kind.lower() for kind in header.get("kinds", ["domain"] * len(sizes))]
        directions = header.get("space directions", np.ones((len(sizes), 1)))
        spatial = [n for n, kind in enumerate(kinds) if kind in _SPATIAL and np.isfinite(directions[n]).all()][:3]
        if len(spatial) < 2:
            raise Unsuitable("it is an NRRD file with fewer than two axes in space, which is not an image.")
        # ITK writes color as a vector of three bytes.
        dtype = _determine_datatype(header).newbyteorder("=")
        is_color = kinds[0] in _COLORS or (kinds[0] == "vector" and sizes[0] == 3 and dtype == np.uint8)
        channels = [0] if is_color else []
        others = [n for n in range(len(sizes)) if n not in spatial + channels]
        shape = (1, *(sizes[n] for n in reversed(spatial)))[-3:]
        names = NAMES_BY_COUNT[sizes[0] if is_color else 1]

        def read(number: int) -> Array:
            file.seek(values_at)
            values = nrrd.read_data(header, file, str(path)).transpose(*others[::-1], *spatial[::-1], *channels)
            return rescaled(values.reshape(-1, *shape, len(names))[number], 1, 0)

        count = int(np.prod([sizes[n] for n in others]))
        scan = Scan(_geometry(header, shape, spatial[::-1]), count, dtype, names, file_state(path), read)
        yield scan.source(choose_scene(page, [scan.scene])[1])


def _geometry(header: Mapping[str, Any], shape: tuple[int, ...], axes: list[int]) -> Geometry:
    """Lengths without a unit are mm, as in ITK and 3D Slicer."""
    units = header.get("space units") or [header.get("units", [""] * len(header["sizes"]))[axes[-1]]]
    unit = MICROMETERS.get(units[0].lower() or "mm", np.nan)
    if "space directions" not in header:
        steps = np.abs(header.get("spacings", np.full(len(header["sizes"]), np.nan)))[axes] * unit
    else:
        directions = header["space directions"][axes] * unit
        steps, space = np.linalg.norm(directions, axis=1), header.get("space", "").lower()
        senses = next((senses for names, senses in _SENSES.items() if space.startswith(names)), None)
        if senses and directions.shape[1] == 3:
            if len(directions) == 2:
                directions = np.vstack([np.cross(directions[1], directions[0]) / steps[0], directions])
            origin = np.nan_to_num(header.get("space origin", np.zeros(3))) * unit
            affine = np.vstack([np.column_stack([*directions, origin]), [0, 0, 0, 1]])
            return upright(shape, np.diag([*senses, 1]) @ affine)
    return Geometry(shape, (None, *(float(f"{step:.6g}") if step > 0 else None for step in steps))[-3:])
