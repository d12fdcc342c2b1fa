"""A generated whole slide of any size, written in a moment because tiles that look alike point at the same bytes."""

import imagecodecs
import numpy as np
import tifffile
from skimage import data

TILE = 256
CELL = 1024  # the side of the squares that are all glass or all one tissue
GLASS = 242


def tissue_at(rows, columns, side):
    """0 on glass, and 1 or 2 in the left and right half of a disc. Positions are in pixels of the full resolution."""
    rows, columns = ((positions // CELL + 0.5) * CELL - side / 2 for positions in (rows, columns))
    return (np.hypot(rows, columns) < 0.35 * side) * np.where(columns < 0, 1, 2)


def write_slide(path, side=60_000, pixel_size=0.5):
    """An SVS file with a thumbnail, and a level for each factor of 4. Gravel and grass stand for two tissues."""
    factors = [4**n for n in range(5) if n == 0 or side // 4**n >= TILE]
    options = {"description": f"Aperio Image Library|MPP = {pixel_size}", "metadata": None}
    with tifffile.TiffWriter(path) as writer:
        for length in (side // factor for factor in factors):
            placeholders, shape = iter([b"\0"] * (-(-length // TILE)) ** 2), (length, length, 3)
            writer.write(placeholders, shape=shape, dtype=np.uint8, tile=(TILE, TILE), compression="jpeg", **options)
            if length == side:
                writer.write(np.full((64, 64, 3), GLASS, np.uint8), **options)
    with path.open("ab") as file:
        tables = [_append_tiles(file, side, factor) for factor in factors]
    with tifffile.TiffFile(path, mode="r+") as tiff:
        for page, table in zip([page for page in tiff.pages if page.is_tiled], tables, strict=True):
            for tag, values in zip(("TileOffsets", "TileByteCounts"), table.T, strict=True):
                page.tags[tag].overwrite(values.tolist(), dtype="I")
    return path


def _append_tiles(file, side, factor):
    """The offset and the length of each tile of a level."""
    count, cells = -(-(side // factor) // TILE), max(1, TILE * factor // CELL)
    corners = np.arange(count * cells) * (TILE * factor // cells)
    kinds = tissue_at(corners[:, None], corners, side).reshape(count, cells, count, cells).swapaxes(1, 2)
    patterns, uses = np.unique(kinds.reshape(count**2, -1), axis=0, return_inverse=True)
    looks = [np.full((TILE, TILE, 3), GLASS)]
    for texture in (data.gravel(), data.grass()):
        small = texture[:TILE, :TILE].reshape(TILE // factor, factor, -1, factor).mean(axis=(1, 3))
        looks.append(np.tile(small, (factor, factor))[..., None] * (0.6, 0.6, 0.5) + (90, 20, 80))
    places = []
    for pattern in patterns:
        choice = pattern.reshape(cells, cells, 1).repeat(TILE // cells, 0).repeat(TILE // cells, 1)
        tile = imagecodecs.jpeg8_encode(np.choose(choice, looks).astype(np.uint8), level=90)
        places.append((file.tell(), file.write(tile)))
    return np.array(places)[uses.ravel()]
