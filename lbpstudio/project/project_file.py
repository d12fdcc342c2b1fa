"""The project file: versioned JSON with relative paths. docs/files.md describes it."""

import base64
import io
import json
import os
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from lbpstudio import __version__
from lbpstudio.images import regions
from lbpstudio.images.sample import Sample
from lbpstudio.images.volume import Volume
from lbpstudio.models.settings import MAX_WINDOW, MIN_WINDOW
from lbpstudio.models.settings_json import settings_from_json, settings_to_json
from lbpstudio.project.entries import Entry, LabelledImage, Origin
from lbpstudio.project.measuring import Measuring
from lbpstudio.project.project import PROJECT_FORMAT, Project
from lbpstudio.project.splitter import Splitter
from lbpstudio.runtime.storage import MAX_TEXT_BYTES, read_text, replacing

FORMAT_VERSION = 2

_Coordinate = Annotated[int, Field(ge=-(2**24), le=2**24)]
_Length = Annotated[int, Field(ge=0, le=2**24)]
_Points = Annotated[tuple[tuple[_Coordinate, _Coordinate], ...], Field(min_length=1)]


class _Model(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class _Frame(_Model):
    kind: Literal["rectangle", "ellipse"]
    x: _Coordinate
    y: _Coordinate
    width: _Length
    height: _Length


class _Polygon(_Model):
    kind: Literal["polygon"]
    corners: _Points


class _Shape(_Model):
    kind: Literal["shape"]
    parts: list[list[str]]  # each outline as "x,y x,y ...", which keeps a slide's annotations small


class _Brush(_Model):
    kind: Literal["brush"]
    strokes: tuple[tuple[_Points, Annotated[int, Field(ge=0, le=4096)], bool], ...]


class _Labelled(_Model):
    kind: Literal["labelled"]
    path: str
    value: float


class _Preparation(_Model):
    channel: int | str | tuple[int | str, ...] | None = None
    stains: str | None = None
    crop: tuple[_Length, _Length, _Length, _Length] | None = None
    skip_background: bool = False
    pixel_size: Annotated[float, Field(ge=1e-12, le=1e12)] | None = None
    resolution: Annotated[float, Field(ge=1e-12, le=1e12)] | None = None


class _Volume(_Model):
    view: str
    spacing: tuple[float | None, float | None, float | None] | None = None
    along: str | None = None


class _Classed(_Model):
    name: str
    label: str = Field("", alias="class")
    reference: int | None = None  # its position among the references


class _Region(_Classed):
    shape: _Frame | _Polygon | _Shape | _Brush | _Labelled = Field(discriminator="kind")


class _Image(_Classed, _Preparation):
    path: str | None = None
    pixels: str | None = None  # a pasted image, as base64 of NPY
    page: _Length | None = None
    volume: _Volume | None = None
    group: str | None = None
    mask: str | None = None
    paired_mask: str | None = None
    columns: dict[str, str] = {}
    origin: _Length | None = None  # its position among the file's origins
    listed: bool = True
    regions: list[_Region] = []


class _File(_Model):
    format: Literal["lbpstudio-project"]
    version: Literal[1, 2]
    written_by: str = ""
    settings: dict[str, Any]
    operator: dict[str, Any] | None = None  # format 1 has one set of settings for both
    preparation: _Preparation
    window: Annotated[int, Field(ge=MIN_WINDOW, le=MAX_WINDOW)] | None
    smallest: _Length = 0
    label_names: tuple[tuple[float, str], ...] = ()
    evaluation: Splitter
    measuring: dict[str, Any] = {}
    colors: dict[str, Annotated[str, Field(pattern="^#[0-9a-fA-F]{6}$")]] = {}
    class_lists: list[str] = []
    origins: list[Origin] = []
    images: list[_Image]


def save_project(project: Project, path: Path) -> None:
    folder, ranks = path.resolve().parent, {entry.identity: n for n, (entry, _) in enumerate(project.references)}
    listed = {entry.identity for entry in project.images}
    images: dict[object, dict[str, Any]] = {}
    origins: dict[Origin, int] = {}

    @cache
    def way_to(parent: Path) -> PurePosixPath:
        real = parent.resolve()  # ".." steps out of the real folder, not out of a link to it
        return PurePosixPath(Path(os.path.relpath(real, folder) if real.drive == folder.drive else real).as_posix())

    def relative(file: Path) -> str:
        return str(way_to(file.parent) / file.name)

    def classed(entry: Entry, name: str) -> dict[str, Any]:
        return _without_blanks({"name": name, "class": project.class_of(entry), "reference": ranks.get(entry.identity)})

    for entry in project.entries:
        sample = entry.sample
        if entry.image not in images:
            source = {"path": relative(sample.path)} if sample.path else {"pixels": _encoded(sample.source)}
            given = {name: getattr(sample, name) for name in (*_Preparation.model_fields, "page", "group")}
            if isinstance(sample, Volume):
                given["volume"] = _without_blanks({name: getattr(sample, name) for name in _Volume.model_fields})
            given["paired_mask"] = entry.paired_mask and relative(entry.paired_mask)
            given["columns"] = dict(entry.columns) or None
            given["origin"] = origins.setdefault(entry.origin, len(origins))
            images[entry.image] = source | _without_blanks(given) | {"name": entry.name, "listed": False}
        if isinstance(shape := sample.mask, regions.Region):
            values = vars(shape) | ({"path": relative(Path(shape.path))} if isinstance(shape, regions.Labelled) else {})
            if isinstance(shape, regions.Shape):
                values = {
                    "parts": [[" ".join(f"{x},{y}" for x, y in ring) for ring in part] for part in shape.tolist()]
                }
            region = classed(entry, entry.title) | {
                "name": entry.title,
                "shape": {"kind": type(shape).__name__.lower(), **values},
            }
            images[entry.image].setdefault("regions", []).append(region)
        else:
            images[entry.image] |= classed(entry, entry.name) | {"listed": entry.identity in listed}
            if isinstance(sample.mask, str | Path):
                images[entry.image]["mask"] = relative(Path(sample.mask))
    content = {
        "format": PROJECT_FORMAT,
        "version": FORMAT_VERSION,
        "written_by": __version__,
        "settings": settings_to_json(project.settings),
        "operator": settings_to_json(project.operator),
        "preparation": dict(project.preparation),
        "window": project.window,
        "smallest": project.smallest,
        "label_names": project.label_names,
        "evaluation": project.splitter._asdict(),
        "measuring": project.measuring.to_json(),
        "colors": dict(project.colors),
        "class_lists": [relative(source) for source in project.sources],
        "origins": [{name: value for name, value in origin._asdict().items() if value} for origin in origins],
        "images": list(images.values()),
    }
    text = json.dumps(content, indent=1, default=str)
    if len(text) > MAX_TEXT_BYTES:
        raise ValueError(
            f"Cannot write {path}: pasted images take it past {MAX_TEXT_BYTES >> 20} MB. Open them as files."
        )
    with replacing(path) as file:
        file.write(text.encode())


def load_project(path: Path) -> Project:
    text = read_text(path)
    try:
        content = json.loads(text)
        if not isinstance(content, dict) or content.get("format") != PROJECT_FORMAT:
            raise ValueError("it is not an LBP Studio project.")
        if isinstance(content.get("version"), int) and content["version"] > FORMAT_VERSION:
            raise ValueError(f"a newer LBP Studio wrote it, in format {content['version']}. Update to open it.")
        return _project(_File.model_validate(content), path.resolve().parent)
    except json.JSONDecodeError as error:
        cause = f"it is damaged or cut short ({error})."
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"it is damaged at {'.'.join(map(str, first['loc']))}: {first['msg']}."
    except (ValueError, EOFError, RecursionError, OverflowError) as error:
        cause = str(error)
    raise ValueError(f"Cannot open {path}: {cause}")


def _without_blanks(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None and value != ""}


def _encoded(pixels: object) -> str:
    stream = io.BytesIO()
    np.save(stream, np.asarray(pixels), allow_pickle=False)
    return base64.b64encode(stream.getvalue()).decode()


def _project(file: _File, folder: Path) -> Project:
    def absolute(path: str) -> Path:
        return Path(os.path.normpath(folder / path))

    def region_of(shape: _Frame | _Polygon | _Shape | _Brush | _Labelled) -> regions.Region:
        if isinstance(shape, _Frame):
            return (regions.Ellipse if shape.kind == "ellipse" else regions.Rectangle)(
                shape.x, shape.y, shape.width, shape.height
            )
        if isinstance(shape, _Shape):
            rings = ([np.array(ring.replace(",", " ").split(), float) for ring in part] for part in shape.parts)
            return regions.Shape([ring.reshape(-1, 2) for ring in part] for part in rings)
        if isinstance(shape, _Brush):
            return regions.Brush(tuple(regions.Stroke(*stroke) for stroke in shape.strokes))
        return (
            regions.Polygon(shape.corners)
            if isinstance(shape, _Polygon)
            else regions.Labelled(absolute(shape.path), shape.value)
        )

    images: list[Entry] = []
    drawn: list[Entry] = []
    classed: list[tuple[Entry, _Classed]] = []
    for image in file.images:
        if image.path is None and image.pixels is None:
            raise ValueError(f"its image {image.name!r} has no path.")
        source = (
            absolute(image.path)
            if image.path is not None
            else np.load(io.BytesIO(base64.b64decode(image.pixels or "")), allow_pickle=False)
        )
        if image.origin is not None and image.origin >= len(file.origins):
            raise ValueError(f"its image {image.name!r} has an origin that is not among the origins.")
        mask = str(absolute(image.mask)) if image.mask else None
        given = image.model_dump(include={*_Preparation.model_fields, "page", "group"})
        entry = Entry(
            Volume(source, mask, **given, **vars(image.volume)) if image.volume else Sample(source, mask, **given),
            image.name,
            columns=image.columns,
            paired_mask=absolute(image.paired_mask) if image.paired_mask else None,
            origin=Origin() if image.origin is None else file.origins[image.origin],
        )
        images += [entry] if image.listed else []
        classed.append((entry, image))
        for region in image.regions:
            drawn.append(replace(entry.amended(mask=region_of(region.shape)), region=len(drawn) + 1, title=region.name))
            classed.append((drawn[-1], region))
    ranked = sorted(
        (stored.reference, n) for n, (_, stored) in enumerate(classed) if stored.reference is not None and stored.label
    )
    settings, operator = settings_from_json(file.settings), settings_from_json(file.operator or file.settings)
    operator.patterns  # noqa: B018  (only LBP descriptors have label maps to show)
    return Project(
        tuple({entry.identity: entry for entry in images}.values()),
        tuple(drawn),
        tuple(LabelledImage(classed[n][0], classed[n][1].label) for _, n in ranked),
        {entry.identity: stored.label for entry, stored in classed},
        file.colors,
        settings,
        file.preparation.model_dump(exclude_unset=True),
        file.window,
        file.evaluation,
        tuple(map(absolute, file.class_lists)),
        operator=operator,
        smallest=file.smallest,
        label_names=file.label_names,
        measuring=Measuring.from_json(file.measuring),
    ).with_one_spelling()
