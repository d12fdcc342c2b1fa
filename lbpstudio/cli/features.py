"""`lbpstudio features`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lbpstudio.cli.inputs import Inputs
from lbpstudio.cli.options import Paths, References, taking
from lbpstudio.cli.running import command, report_background
from lbpstudio.experiments import batches


@taking("Descriptor", "Images")
def features(
    paths: Paths,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .csv or .npz file.")],
    references: References = None,
    **given: Any,
) -> None:
    """Write each image's histogram. A descriptor that learns (contrast, dominant) needs --references."""
    with command("Describing") as problems:
        inputs = Inputs(paths, references, given, problems)
        inputs.check_output(output)
        if inputs.settings.descriptor.needs_fit and not inputs.references:
            raise ValueError("This descriptor learns from references. Name them with --references.")
        learned_from = inputs.usable_references() if inputs.settings.descriptor.needs_fit else []
        problems += batches.export_features(output, inputs.images, inputs.settings, learned_from)
        report_background(inputs.images)
