import json
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter
from skimage.measure import find_contours

from lbpstudio.images.annotations import read_regions, write_map_geojson
from lbpstudio.images.regions import Shape
from lbpstudio.runtime.arrays import Box
from tests.benchmarks.measuring import row, seconds


def time_annotations():
    """GeoJSON of a 4,000² map with thousands of objects, and a tile of a slide's outline"""
    noise = np.random.default_rng(0).random((5, 1000, 1000), np.float32)
    labels = gaussian_filter(noise, (0, 4, 4)).argmax(0).astype(np.int8).repeat(4, 0).repeat(4, 1) - 1
    angles = np.linspace(0, 2 * np.pi, 50_000)
    corners = 50_000 + np.column_stack([np.cos(angles), np.sin(angles)]) * (45e3 + 200 * np.sin(900 * angles))[:, None]
    shape, local = Shape([[corners]]), (corners - (94_800, 50_000)).ravel().tolist()
    row("task", "seconds", "peer", "its seconds", "ratio")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "map.geojson")
        for task, work, peer, peer_work in (
            (
                "write the map",
                lambda: write_map_geojson(path, labels, "abcd"),
                "find_contours alone",
                lambda: [find_contours(labels == number) for number in range(4)],
            ),
            ("read it", lambda: read_regions(path), "json.loads alone", lambda: json.loads(path.read_text())),
            (
                "paint 512² of 50,000 corners",
                lambda: shape.paint(Box(50_000, 50_512, 94_800, 95_312)),
                "Pillow",
                lambda: ImageDraw.Draw(Image.new("1", (512, 512))).polygon(local, 1),
            ),
        ):
            ours, theirs = seconds(work), seconds(peer_work)
            row(task, ours, peer, theirs, ours / theirs)
