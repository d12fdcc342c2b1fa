"""`lbpstudio scale`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from lbpstudio.cli.inputs import Inputs
from lbpstudio.cli.options import Paths, taking
from lbpstudio.cli.running import command, report_background, say
from lbpstudio.experiments import batches
from lbpstudio.reports.exports import about, write_csv
from lbpstudio.runtime.checks import one_of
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
    with command("Estimating") as problems:
        inputs = Inputs(paths, None, given, problems)
        if output is not None:
            inputs.check_output(output)
        table, failures = batches.scale_table(inputs.images, one_of("method", method, METHODS))
        problems += failures
        if not table.rows:
            raise ValueError("No image could be used.")
        report_background(inputs.images)
        if output is not None:
            write_csv(output, table, about(None, (entry for entry, _ in inputs.images), method=method))
            return
        for file, sigma, uncertainty, _, reason, micrometers, *_ in table.rows:
            size = f" = {micrometers:.4g} um" if micrometers else ""
            say(f"{file}: sigma {sigma:.3g} px{size} +/- {uncertainty:.2f} octaves. {reason}".strip(), sys.stdout)
