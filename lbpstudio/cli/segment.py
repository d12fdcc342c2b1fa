"""`lbpstudio segment`."""

import re
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import typer

from lbpstudio.cli.inputs import Inputs
from lbpstudio.cli.options import Paths, References, taking
from lbpstudio.cli.running import command, report_background
from lbpstudio.experiments import batches
from lbpstudio.reports.exports import Table, about, write_csv, write_labels
from lbpstudio.runtime.cache import caching
from lbpstudio.runtime.tasks import in_steps

_ENDING = ".labels.tif"


@taking("Descriptor", "Classifier", "Images")
def segment(
    paths: Paths,
    output: Annotated[Path, typer.Option("--output", "-o", help="A folder for the label images and areas.csv.")],
    references: References = None,
    window: Annotated[int | None, typer.Option(help="Its side in pixels.", show_default="the project's, or 48")] = None,
    **given: Any,
) -> None:
    """Map the textures in each image. In a label image, 0 is left out and the classes count from 1."""
    with command("Mapping") as problems, caching():
        inputs = Inputs(paths, references, given, problems)
        model = batches.fit(inputs.settings, inputs.usable_references())
        window = window if window is not None else inputs.project.window if inputs.project else 48
        model.segmenter(window)  # so that a fault of the settings is not taken for one of each image
        entries = [entry for entry, _ in inputs.images if not entry.region and not entry.name.endswith(_ENDING)]
        classes = list(map(str, model.classes_))
        made, rows, used = (
            about(inputs.settings, entries, window=window, classes=["(left out)", *classes]),
            [],
            set[str](),
        )
        output.mkdir(parents=True, exist_ok=True)
        for entry in in_steps(entries):
            try:
                found = model.texture_map(entry.sample, window)
            except (ValueError, OSError) as error:
                problems.append(str(error))
                continue
            write_labels(output / _unused(entry.name, used), found.numbered_from_one(), made, found.pixel_size)
            rows += batches.area_rows(entry, found, classes)
        if not rows:
            raise ValueError("No image could be mapped.")
        write_csv(output / "areas.csv", Table("Areas", batches.AREA_HEADER, rows), made)
        report_background(inputs.images)


def _unused(name: str, used: set[str]) -> str:
    stem = re.sub(r"[/\\:]", "_", name)
    names = (f"{stem}{f'-{number}' * (number > 1)}{_ENDING}" for number in count(1))
    chosen = next(name for name in names if name.casefold() not in used)
    used.add(chosen.casefold())
    return chosen
