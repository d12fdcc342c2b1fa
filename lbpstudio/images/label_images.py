"""Label images, and the names of their values."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from lbpstudio.images.masks import MAX_LABELS, read_labels
from lbpstudio.images.readers import open_image
from lbpstudio.images.soft_edges import distinct
from lbpstudio.images.source import RGB
from lbpstudio.runtime.arrays import Array

Names: TypeAlias = Mapping[float | str, str]  # by value or by color, such as "#ff0000"; an empty name is no class

BACKGROUND = "background"


def usual_name(value: float) -> str:
    return f"Label {value:.10g}"


def parse_names(names: str | Names | None) -> dict[float | str, str]:
    """From a mapping, or from text such as "1=matrix,2=network"."""
    pairs = [part.split("=", 1) for part in names.split(",")] if isinstance(names, str) else (names or {}).items()
    parsed: dict[float | str, str] = {}
    for key, *name in pairs:
        text = str(key).strip().lower()
        if not name or not re.fullmatch(r"#[0-9a-f]{6}|-?[0-9]+(\.[0-9]+)?", text):
            raise ValueError(f"Name each label by its value or color, as in 1=matrix,#ff0000=pore, not {str(key)!r}.")
        if (value := text if text.startswith("#") else float(text)) in parsed:
            raise ValueError(f"The label {text} is named twice.")
        parsed[value] = str(name[0]).strip()
    return parsed


class Legend(NamedTuple):
    """What a label image holds, without its pixels."""

    values: list[float]
    colors: Mapping[float, str] = {}  # of a palette or color file
    exported: tuple[str, ...] = ()  # the classes from value 1 up, if it is a map that this program saved

    def given_name(self, value: float, names: Names) -> str | None:
        """The name from the user or from the file itself; empty for no class, and None if neither names the value."""
        # An exported map that already has these names numbers them in its own way.
        is_named = set(filter(None, names.values())) <= set(self.exported)
        for key in () if self.exported and is_named else (value, self.colors.get(value, "")):
            if key in names:
                return names[key]
        if self.exported and 0 <= value <= len(self.exported):
            return ("", *self.exported)[int(value)]
        return "" if value < 0 else None


def read_label_image(source: "str | os.PathLike[str] | Array") -> tuple[Array, Legend]:
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    labels = np.asarray(source) if path is None else read_labels(path).values
    if labels.ndim != 2 or labels.dtype.kind not in "buif" or (path is None and not np.isfinite(labels).all()):
        raise ValueError("A label image must be a 2-D array of finite numbers.")
    if len(values := distinct(labels)) > MAX_LABELS + 1:
        raise ValueError(f"{path or 'The array'} has {len(values):,} values. A label image has at most {MAX_LABELS}.")
    present = [float(value) for value in values]
    return labels, Legend(present) if path is None else Legend(present, _colors(path, labels, present), _exported(path))


def _colors(path: Path, labels: Array, values: list[float]) -> dict[float, str]:
    with open_image(path, None) as source:
        if source.channel_names[:3] != RGB or source.dtype != np.uint8:
            return {}
        picture = source.read()[..., :3]
    # The median passes over blurred edges.
    medians = (np.median(picture[labels == value], axis=0).astype(np.uint8) for value in values)
    return {value: "#" + color.tobytes().hex() for value, color in zip(values, medians, strict=True)}


def _exported(path: Path) -> tuple[str, ...]:
    import tifffile

    with suppress(ValueError, KeyError, TypeError), tifffile.TiffFile(path) as tiff:  # any other file names no classes
        about = json.loads(tiff.pages.first.description)
        if "lbpstudio" in about:
            return tuple(map(str, about["classes"][1:]))
    return ()
