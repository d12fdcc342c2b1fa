"""`lbpstudio classify`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lbpstudio.cli.inputs import Inputs
from lbpstudio.cli.options import Paths, References, taking
from lbpstudio.cli.running import command, report_background, say
from lbpstudio.experiments import batches
from lbpstudio.reports.exports import about, write_csv
from lbpstudio.runtime.cache import caching


@taking("Descriptor", "Classifier", "Images")
def classify(
    paths: Paths,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .csv file: file, predicted, distance, and more.")],
    references: References = None,
    **given: Any,
) -> None:
    """Give each image the class of its nearest references."""
    with command("Classifying") as problems, caching():
        inputs = Inputs(paths, references, given, problems)
        inputs.check_output(output)
        settings, known, entries = inputs.settings, inputs.usable_references(), [entry for entry, _ in inputs.images]
        rows, classes = batches.classify(entries, settings, known), dict(inputs.images)
        problems += [row.error for row in rows if row.error]
        if all(row.error for row in rows):
            raise ValueError("No image could be classified.")
        write_csv(
            output, batches.results_table(rows, classes.__getitem__), about(settings, entries, references=len(known))
        )
        report_background([*known, *inputs.images])
        for note in batches.fit(settings, known).matcher_.notes:
            say(note)
        print(batches.summarize(rows, classes.__getitem__, known))
