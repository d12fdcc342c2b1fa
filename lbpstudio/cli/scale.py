"""`lbpstudio scale`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from lbpstudio.cli.options import Paths, taking
from lbpstudio.cli.running import command, say
from lbpstudio.experiments import scale as workflow
from lbpstudio.experiments.result import Result
from lbpstudio.scale.levels import METHODS


@taking("Images")
def scale(
    paths: Paths,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .csv file. Without it, σ is printed.")
    ] = None,
    method: Annotated[str, typer.Option(help=" or ".join(METHODS))] = "peak",
    **given: Any,
) -> None:
    """Estimate each image's dominant scale σ, in pixels, with its uncertainty in octaves."""
    with command("Estimating", paths, None, given) as job:
        result = job.run(lambda dataset: workflow.scale(dataset, method), output, Result.suffixes)
        for file, sigma, uncertainty, _, reason, micrometers, *_ in () if output else result.table.rows:
            size = f" = {micrometers:.4g} um" if micrometers else ""
            say(f"{file}: sigma {sigma:.3g} px{size} +/- {uncertainty:.2f} octaves. {reason}".strip(), sys.stdout)
