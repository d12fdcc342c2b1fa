"""Tables and label maps as files, each with the settings and the version that made it."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lbpstudio import __version__
from lbpstudio.models.settings import Settings
from lbpstudio.models.settings_json import settings_to_json
from lbpstudio.patterns.extractor import PatternExtractor
from lbpstudio.project.dataset import Dataset
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.storage import replacing

Metadata = Mapping[str, Any]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_PREPARATION = ("channel", "stains", "crop", "resolution", "skip_background", "perturbation")


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Iterable[Sequence[Any]]


def make_metadata(settings: Settings | None, dataset: Dataset, **details: Any) -> Metadata:
    """What an export records of how it was made."""
    ways = dict.fromkeys(tuple(getattr(entry.sample, name) for name in _PREPARATION) for entry, _ in dataset.images)
    described = {"lbpstudio": __version__, **details, "notes": dataset.notes, "problems": dataset.problems}
    if ways:
        described["preparation"] = [dict(zip(_PREPARATION, way, strict=True)) for way in ways]
    if settings is not None:
        described["settings"] = settings_to_json(settings)
        terms = settings.descriptor.terms if isinstance(settings.descriptor, PatternExtractor) else ()
        if learned := [[stage._asdict() for stage in term.learned] for term in terms if term.learned]:
            described["learned"] = learned
    return described


def as_json(metadata: Metadata, indent: int | None = None) -> str:
    return json.dumps(metadata, indent=indent, default=str)


def as_text(cell: object) -> object:
    """A spreadsheet would run a name that looks like a formula. NaN becomes an empty cell."""
    if isinstance(cell, str):
        return f"'{cell}" if cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell
    return "" if cell != cell else cell


def write_csv(path: Path, table: Table, metadata: Metadata) -> None:
    """Comment lines would trip most readers, so the settings go into NAME.csv.json."""
    with replacing(path) as file:
        text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
        writer = csv.writer(text)
        writer.writerow(map(as_text, table.header))
        for row in table.rows:
            numbers = row[-1] if isinstance(row[-1], np.ndarray) else None  # a run of them, which need no look
            writer.writerow([*map(as_text, row)] if numbers is None else [*map(as_text, row[:-1]), *numbers.tolist()])
        text.detach()
    _write_metadata(path, metadata)


def write_features(path: Path, facts: Table, columns: Sequence[str], features: Array, metadata: Metadata) -> None:
    """`facts` names each row of `features`. The suffix chooses between CSV and NPZ."""
    rows = list(facts.rows)
    if path.suffix.lower() != ".npz":
        write_csv(
            path,
            Table("", [*facts.header, *columns], ([*row, values] for row, values in zip(rows, features, strict=True))),
            metadata,
        )
        return
    named: dict[str, Any] = {
        name: np.array(["" if row[n] is None else str(row[n]) for row in rows], str)
        for n, name in enumerate(facts.header)
    }
    named["files"], named["classes"] = named.pop("file"), named.pop("class")
    with replacing(path) as file:
        np.savez(file, features=features, columns=np.array(columns, str), about=as_json(metadata), **named)


def write_labels(path: Path, labels: Array, metadata: Metadata, pixel_size: float | None = None) -> None:
    """Lossless, as NPY or else TIFF."""
    import tifffile

    if path.suffix.lower() not in (".npy", ".tif", ".tiff"):
        raise ValueError(f"Cannot write {path}: a label map is saved as .tif or .npy, which keep every value.")
    with replacing(path) as file:
        if path.suffix.lower() == ".npy":
            np.save(file, labels)
        else:
            resolution = (1e4 / pixel_size,) * 2 if pixel_size else None
            unit = "CENTIMETER" if pixel_size else None
            tifffile.imwrite(
                file,
                labels,
                photometric="minisblack",
                compression="zlib",
                description=as_json(metadata),
                metadata=None,
                resolution=resolution,
                resolutionunit=unit,
            )
    if path.suffix.lower() == ".npy":
        _write_metadata(path, metadata)


def _write_metadata(path: Path, metadata: Metadata) -> None:
    with replacing(path.with_name(path.name + ".json")) as file:
        file.write(as_json(metadata, 1).encode())
