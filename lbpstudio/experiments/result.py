"""What every workflow returns."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from lbpstudio.models.settings import Settings
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import LabelledImage
from lbpstudio.reports.exports import Metadata, Table, make_metadata, write_csv

__all__ = ["Result"]

IMAGE_COLUMNS = ("page", "region", "class", "group")


@dataclass(frozen=True, eq=False)
class Result:
    """The outcome of a workflow: its main table, and what is needed to understand and repeat it.

    Parameters
    ----------
    dataset : Dataset
        The images that were worked on. Its `notes` and `problems` include those of this run.
    settings : Settings or None
        The settings, with whatever the descriptor learned.
    table : Table
        The main table, as its `header` and `rows`.
    summary : str
        The outcome in a few sentences, or nothing.
    details : dict
        Further facts that an export records.

    Examples
    --------
    >>> from lbpstudio.experiments.scale import scale
    >>> result = scale(read_dataset("photographs"))
    >>> result.table.header[:3], result.dataset.problems
    (('file', 'scale', 'uncertainty'), ())
    """

    dataset: Dataset
    settings: Settings | None
    table: Table
    summary: str
    details: dict[str, Any]

    suffixes: ClassVar[tuple[str, ...]] = (".csv",)  # of what it is saved as; none for a folder

    @property
    def metadata(self) -> Metadata:
        """What an export records: the version, the settings, and the notes and problems."""
        return make_metadata(self.settings, self.dataset, **self.details)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the result as the commands do. It never replaces one of its inputs.

        Parameters
        ----------
        path : path
            A file with one of the result's `suffixes`, or a folder if it has none.
        """
        check_output(Path(path), self.suffixes, self.dataset)
        self._write(Path(path))

    def _write(self, path: Path) -> None:
        write_csv(path, self.table, self.metadata)


def check_output(path: Path, suffixes: Sequence[str], dataset: Dataset) -> None:
    """A command calls this before the work too."""
    if suffixes and not path.parent.is_dir():
        raise OSError(f"Cannot write {path}: there is no folder {path.parent}.")
    if suffixes and path.suffix.lower() not in suffixes:
        raise ValueError(f"Cannot write {path}: the name must end in {' or '.join(suffixes)}.")
    if path.is_file() and any(file.exists() and path.samefile(file) for file in dataset.files):
        raise ValueError(f"{path} is one of the inputs. Choose another name for the output.")


def image_cells(image: LabelledImage) -> list[object]:
    """An image's values under `IMAGE_COLUMNS`."""
    return [image.entry.sample.page, image.entry.title, image.label, image.entry.sample.group]


def require_any(results: Sequence[object], dataset: Dataset) -> None:
    if not results:
        cause = "No image could be used." if dataset.images else "There are no images to work on."
        raise ValueError("\n".join([cause, *dataset.problems[:5]]))
