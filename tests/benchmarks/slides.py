import tempfile
import time
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import tifffile

from lbpstudio import TextureClassifier, read_dataset
from lbpstudio.experiments.segment import segment
from lbpstudio.images.regions import Brush, Ellipse, Stroke
from lbpstudio.project.entries import LabelledImage
from lbpstudio.workspace.views import zoomable_view
from tests.benchmarks.measuring import memory, row
from tests.slides import write_slide


def processor_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def seconds_and_peak(path, resolution):
    dataset = read_dataset(path, resolution=resolution)
    entry = dataset.images[0].entry
    strokes = (Brush((Stroke(((x, 20_000), (x, 40_000)), 500),)) for x in (20_000, 40_000))
    references = tuple(
        LabelledImage(replace(entry.amended(mask=stroke), region=n), f"Tissue {n}")
        for n, stroke in enumerate(strokes, 1)
    )
    dataset, settings = replace(dataset, references=references), TextureClassifier.preset().settings
    options = {"smallest": 50, "regions": Ellipse(0, 0, 60_000, 60_000), "geojson": True}
    return processor_seconds(lambda: segment(dataset, settings, folder=path.parent / "maps", **options)), memory(
        "VmHWM"
    )


def time_slide_map():
    """a 60,000² slide: the first view, and a map with all its files, in seconds of processor time"""
    with tempfile.TemporaryDirectory() as folder:
        path = write_slide(Path(folder, "slide.svs"))
        first = processor_seconds(lambda: zoomable_view(read_dataset(path).images[0].entry, False))
        row(
            "first view",
            first,
            "× tifffile's level of 937²",
            first / processor_seconds(lambda: tifffile.imread(path, level=3)),
        )
        row("µm a pixel", "seconds", "peak MB of the process")
        for resolution in (8, 4, 2.8, 2):
            with get_context("spawn").Pool(1) as fresh:
                row(resolution, *fresh.apply(seconds_and_peak, (path, resolution)))
