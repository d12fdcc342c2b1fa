"""`lbpstudio features`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from lbpstudio.cli.options import Paths, References, taking
from lbpstudio.cli.running import command
from lbpstudio.experiments import features as workflow
from lbpstudio.models.settings import COLOR


@taking("Descriptor", "Images")
def features(
    paths: Paths,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .csv or .npz file.")],
    references: References = None,
    **given: Any,
) -> None:
    """Write each image's histogram. A descriptor that learns (contrast, dominant) needs --references."""
    with command("Describing", paths, references, given, "fast") as job:
        if given.get("color"):
            job.settings = replace(job.settings, descriptor=job.settings.descriptor + COLOR, color=None)
        if job.settings.descriptor.needs_fit:
            job.require_references()
        job.run(lambda dataset: workflow.features(dataset, job.settings), output, workflow.Features.suffixes)
