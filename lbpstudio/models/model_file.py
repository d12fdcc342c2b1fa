"""The model file: a zip of one JSON description and plain arrays, so that opening it runs no code.

docs/files.md describes it. It holds no pixels, paths or groups of the references.
"""

import json
import zipfile
from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from lbpstudio import __version__
from lbpstudio.features.extractor import MAX_VALUES
from lbpstudio.models.calibration import Calibration
from lbpstudio.models.input_spec import InputSpec
from lbpstudio.models.maps.storage import MapDescription, restored, stored
from lbpstudio.models.model import Model
from lbpstudio.models.neighbors.adaptive import AdaptiveMatcher
from lbpstudio.models.neighbors.matching import Matcher
from lbpstudio.models.rules import LinearRule
from lbpstudio.models.settings import MODEL_SUFFIX
from lbpstudio.models.settings_json import extractor_from_json, extractor_to_json, settings_from_json, settings_to_json
from lbpstudio.models.subspaces import SubspaceRule
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.storage import replacing

FORMAT, FORMAT_VERSION = "lbpstudio-model", 1

_DESCRIPTION = "model.json"
_MAX_BYTES = 3 * 8 * MAX_VALUES


class _Description(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal["lbpstudio-model"]
    version: Literal[1]
    written_by: str
    settings: dict[str, Any]
    adaptive_descriptor: dict[str, Any] | None
    input: InputSpec
    classes: Annotated[list[str] | list[int] | list[float] | list[bool], Field(min_length=1)]
    map: MapDescription | None
    test: dict[str, Any] | None
    label_names: tuple[tuple[float | str, str], ...] = ()
    for_maps: bool = False


def save_model(model: Model, path: Path) -> None:
    if not isinstance(model.settings.rule, str):
        raise ValueError(
            f"A model file cannot hold {model.settings.rule!r}, since opening it would have to run code. Use the rule "
            "auto, logistic, svm or neighbors, or pickle the classifier."
        )
    matcher = model.matcher
    adaptive = matcher.settings.descriptor if isinstance(matcher, AdaptiveMatcher) else None
    map_description, map_arrays = stored(model.pixel_model) if model.pixel_model else (None, {})
    description = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "written_by": __version__,
        "settings": settings_to_json(model.settings, learned=True),
        "adaptive_descriptor": adaptive and extractor_to_json(adaptive, learned=True),
        "input": vars(model.spec),
        "classes": model.classes.tolist(),
        "map": map_description,
        "test": model.test,
        "label_names": model.label_names,
        "for_maps": model.for_maps,
    }
    arrays = {name: getattr(matcher, name) for name in ("class_numbers", "rows", "owners", "octaves")}
    if isinstance(matcher, AdaptiveMatcher):
        arrays["levels"] = matcher.levels
    for prefix, part in _matchers(matcher).items():
        if part.rule is None and not model.settings.votes:
            part.train()
        values = model.calibration(part)._asdict()
        if isinstance(part.rule, LinearRule | SubspaceRule):
            values |= {field.name: getattr(part.rule, field.name) for field in fields(part.rule)}
        arrays |= {f"{prefix}.{name}": value for name, value in values.items()}
    arrays |= map_arrays
    with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_DESCRIPTION, json.dumps(description, indent=1))
        for name, values in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(values), allow_pickle=False)


def load_model(path: Path) -> Model:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_BYTES:
                raise _Refused(f"it is past the limit of {_MAX_BYTES >> 30} GB.")
            content = json.loads(archive.read(_DESCRIPTION)) if _DESCRIPTION in archive.namelist() else None
            if not isinstance(content, dict) or content.get("format") != FORMAT:
                raise _Refused("it is not an LBP Studio model.")
            if isinstance(content.get("version"), int) and content["version"] > FORMAT_VERSION:
                raise _Refused(f"a newer LBP Studio wrote it, in format {content['version']}. Update to open it.")
            names = (name for name in archive.namelist() if name.endswith(".npy"))
            arrays = {name[:-4]: np.lib.format.read_array(archive.open(name), allow_pickle=False) for name in names}
        return _model(_Description.model_validate(content), arrays)
    except _Refused as error:
        cause = str(error)
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"it is damaged at {'.'.join(map(str, first['loc']))}: {first['msg']}."
    except Exception as error:  # zip, zlib, JSON and NumPy each report damage in their own way
        if isinstance(error, OSError) and error.strerror and error.filename:
            raise type(error)(f"Cannot open {path}: {error.strerror}.") from None
        cause = f"it is damaged, cut short or no {MODEL_SUFFIX} file ({error})."
    raise ValueError(f"Cannot open {path}: {cause}")


def _matchers(matcher: Matcher) -> dict[str, Matcher]:
    """A color model has a second rule, for grey images."""
    return {"color": matcher, "grey": matcher.without_color} if matcher.uses_color else {"grey": matcher}


class _Refused(Exception):
    """A finding of our own about the file."""


def _model(description: _Description, arrays: dict[str, Array]) -> Model:
    settings, spec, classes = settings_from_json(description.settings), description.input, np.array(description.classes)
    numbers, rows, owners = arrays["class_numbers"], arrays["rows"], arrays["owners"]
    if not (
        rows.shape == (len(owners), len(settings.extractor.feature_names(spec.channels)))
        and np.isfinite(rows).all()
        and owners.shape == arrays["octaves"].shape
        and (np.diff(owners) >= 0).all()
        and np.array_equal(np.unique(owners), np.arange(len(numbers)))
        and np.array_equal(np.unique(numbers), np.arange(len(classes)))
        and not settings.descriptor.needs_fit
    ):
        raise ValueError("its arrays do not fit its settings")
    matcher = Matcher(settings, numbers, rows, owners, arrays["octaves"])
    if description.adaptive_descriptor is not None:
        based = replace(settings, descriptor=extractor_from_json(description.adaptive_descriptor))
        matcher = AdaptiveMatcher(based, numbers, rows, arrays["levels"].reshape(len(classes)))
    pixel_model = restored(description.map, tuple(map(str, classes)), arrays) if description.map else None
    model = Model(
        settings,
        spec,
        classes,
        matcher,
        np.arange(len(numbers)),
        pixel_model,
        description.test,
        description.label_names,
        description.for_maps,
    )
    for prefix, part in _matchers(matcher).items():
        sharpness, usual, separation = (arrays[f"{prefix}.{name}"] for name in Calibration._fields)
        model.calibrations[part.uses_color] = Calibration(float(sharpness), usual.ravel(), float(separation))
        if not settings.votes:
            kind = SubspaceRule if settings.rule == "auto" else LinearRule
            part.rule = kind(*(arrays[f"{prefix}.{field.name}"] for field in fields(kind)))
            scores = part.rule.scores(part.rows[:1])
            if scores.shape != (1, len(classes)) or not np.isfinite(scores).all():
                raise ValueError("its rule does not fit its classes")
    return model
