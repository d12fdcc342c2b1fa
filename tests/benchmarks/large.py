import os
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

from lbpstudio import Descriptor, Sample, TextureClassifier, estimate_scale
from lbpstudio.patterns.engine import tiles
from lbpstudio.project.bundled import bundled
from tests.benchmarks.measuring import extra_memory, memory, once, photograph, row
from tests.benchmarks.window import Stalls, at_rest, running, wait

SIDE = 20_000


def time_huge():
    """a 20,000² 8-bit image (400 MB) in Python"""
    image, references = photograph(SIDE), sorted(bundled("samples", "photographs").iterdir())
    model = TextureClassifier.preset().fit(references, range(3))
    model.segment(image[:99, :99]), estimate_scale(image[:99, :99])
    row("task", "seconds", "extra MB")
    for name, work in {
        "histogram, classic": partial(Descriptor().histogram, image),
        "histogram, default": partial(model.descriptor_.histogram, Sample(image, skip_background=True)),
        "scale": partial(estimate_scale, image),
        "texture map (the result is 400 MB)": partial(model.segment, image),
    }.items():
        row(name, *extra_memory(work))
    tiled = model.descriptor_.histogram(part := image[:3000, :3000])
    tiles._TILE_ROWS = tiles._TILE_COLUMNS = SIDE
    tiles.cut.cache_clear()
    row("largest difference from one tile, on 3,000²", float(np.abs(model.descriptor_.histogram(part) - tiled).max()))


def time_huge_window():
    """the same image in the window, in Explore"""
    with running() as (window, folder):
        tifffile.imwrite(folder / "huge.tif", photograph(SIDE))
        viewer, before = window.go("explore").viewer, memory("VmRSS")

        def open_it():
            row(
                "seconds until the image shows",
                once(lambda: (window.opener.open([folder / "huge.tif"]), wait(lambda: viewer.image.result))),
            )
            row("more seconds until its map shows", once(lambda: wait(lambda: viewer.map.result)))
            stalls = Stalls()
            row(
                "seconds to label the view after a zoom",
                once(lambda: (viewer.image.canvas.zoom(30), wait(lambda: viewer.map.result.step == 1))),
            )
            frames = [
                once(lambda: (viewer.image.canvas.box.translateBy(x=40), window.repaint(), wait(lambda: True)))
                for _ in range(60)
            ]
            row("ms a frame while panning", 1000 * float(np.median(frames)), "longest stall", stalls.longest())
            at_rest(window)

        row(
            "seconds until the histogram and the scale are in too",
            extra_memory(open_it)[0],
            "extra MB",
            memory("VmHWM") - before,
        )


def time_many_files():
    """opening a folder"""
    from lbpstudio.project.project import Project

    with running() as (window, folder), tempfile.TemporaryDirectory() as root:
        row("files", "seconds", "longest stall in ms", "extra MB")
        for count in (5000, 50_000):
            for number in range(count):
                if number % 500 == 0:
                    (own := Path(root, str(count), f"class {number // 500}")).mkdir(parents=True)
                    Image.fromarray(photograph(128)).save(first := folder / f"{count}-{number}.png")
                os.link(first, own / f"image {number}.png")
            window.workspace.start(Project())
            stalls = Stalls()
            taken, megabytes = extra_memory(
                lambda own=own: (window.opener.open([own.parent]), wait(lambda: window.workspace.images))
            )
            row(count, taken, stalls.longest(), megabytes)
            window.status.cancel()
            at_rest(window)
