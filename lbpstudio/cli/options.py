"""The options that commands share. Those of the descriptor come from its table of settings."""

import inspect
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import reduce
from operator import add
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from lbpstudio.features.extractor import Extractor
from lbpstudio.features.first_order import FirstOrder
from lbpstudio.features.glcm import AGGREGATIONS, GLCM
from lbpstudio.images.channels import CHANNEL_NAMES, parse_channels
from lbpstudio.images.stains import STAIN_NAMES
from lbpstudio.models.settings import COLOR, DISTANCES, PRESETS, SCALES, Settings
from lbpstudio.models.settings import RULES as DECISION_RULES
from lbpstudio.models.settings_json import extractor_from_json
from lbpstudio.patterns.descriptor import Descriptor
from lbpstudio.patterns.options import OPTIONS, Option, choices_of
from lbpstudio.project.choices import NONE
from lbpstudio.project.classes import RULES
from lbpstudio.runtime.checks import one_of
from lbpstudio.scale.levels import METHODS

Command = TypeVar("Command", bound=Callable[..., None])
Flags = Mapping[str, tuple[type, str]]  # each with its type and help
Given = Mapping[str, Any]

Paths = Annotated[list[Path], typer.Argument(help="Images, folders, class lists or a project.", show_default=False)]
ModelFile = Annotated[
    Path | None,
    typer.Option("--model", "-m", help="A file from `lbpstudio train`, in place of references and settings."),
]
References = Annotated[
    list[Path] | None,
    typer.Option(
        "--references",
        "-r",
        help="Class folders, files named after their class, a class list or a project. May be repeated. "
        "Put wildcards in quotes: 'images/*.000.tif'.",
    ),
]


def _flag(option: Option) -> tuple[type, str]:
    kind = {"switch": bool, "number": float}.get(option.kind, str)
    listing = {"numbers": " Such as 1,2,4.", "pair": " Such as 2,3.", "subset": " Such as sign,magnitude."}
    choices = f" One of {', '.join(choices_of(option))}." if option.kind.endswith("choice") else ""
    return kind, option.help + choices + listing.get(option.kind, "")


GROUPS: dict[str, Flags] = {
    "Descriptor": {
        "preset": (
            str,
            f"{', '.join(PRESETS)}. Without it, a project's settings, or default; but fast for features, and "
            "beside --distance, -k or --scale.",
        ),
        **{option.name: _flag(option) for option in OPTIONS},
        "descriptor": (str, 'A whole descriptor as JSON. `{"sum": [A, B]}` concatenates two.'),
        "color": (bool, "Add opponent-color patterns and a color histogram, as the default preset does."),
        "glcm": (bool, "Use the 25 co-occurrence features: alone, or beside a preset or descriptor that is named too."),
        "glcm_distances": (str, "How far apart a pair's pixels are. Such as 1,2,4. The default is 1."),
        "glcm_levels": (str, "The fixed number of grey-level bins, or none. The default is 32."),
        "glcm_bin_width": (float, "A fixed size of the bins, in place of their number."),
        "glcm_grey_range": (str, "Where the bins start and end, such as 0,4096. By default, at each row's extremes."),
        "glcm_aggregation": (str, f"How the directions are joined: {' or '.join(AGGREGATIONS)}."),
        "glcm_angles": (str, "The directions to use, of 0,45,90,135."),
        "glcm_dimensions": (float, "For volumes: 3, 2 (matrices for each slice) or 2.5 (the slices share them)."),
        "first_order": (bool, "Use the 18 statistics of intensity, alone or beside the others."),
        "grey": (bool, "Do without color."),
    },
    "Classifier": {
        "distance": (str, f"One of {', '.join(DISTANCES)}."),
        "k": (int, "How many nearest references vote."),
        "scale": (str, f"How to cope with magnification: {', '.join(SCALES)}."),
        "scale_method": (str, f"For adaptive: {' or '.join(METHODS)}."),
        "base_radius": (float, "For adaptive: the radius at a class's base scale."),
        "rule": (str, f"What decides: {', '.join(DECISION_RULES)}."),
        "false_alarm_rate": (float, "The share of ordinary images that may be flagged as unlike every reference."),
    },
    "Images": {
        "channel": (
            str,
            f"A number or {', '.join(CHANNEL_NAMES)}. Several, such as hematoxylin,eosin, are concatenated.",
        ),
        "stains": (
            str,
            "The colors of the stain channels: estimate (from each image), h&e, h-dab, or vectors such as "
            '"hematoxylin=0.65,0.70,0.29 dab=0.27,0.57,0.78".',
        ),
        "page": (str, "The page of every stack, from 0, or all."),
        "crop": (str, "Pixels to trim from every image: top,bottom,left,right."),
        "pixel_size": (float, "In µm, in place of what the files or the class list say."),
        "resolution": (float, "For slides, in µm a pixel. By default, the finest at which a whole slide is quick."),
        "keep_background": (bool, "Count information bars and large blank areas too."),
        "masks": (bool, "Count only the pixels within the masks that lie beside the images."),
        "classes_from": (
            str,
            f"Where the class is written: {', '.join(RULES)}, or the name of a list in the folder. Guessed by default.",
        ),
        "class_column": (str, "The heading of the class list's column of classes, or none."),
        "group_column": (str, "Likewise for the patients or specimens."),
        "mask_column": (str, "Likewise for the mask files."),
        "pixel_size_column": (str, "Likewise for the pixel sizes."),
        "group_folder": (int, "Take the group from a folder: 1 holds the file, 2 is above it."),
        "group_pattern": (str, "Take the group from the name, by a regular expression such as `patient(\\d+)`."),
    },
    "Volumes": {
        "volumes": (
            str,
            "Give each stack or DICOM series one row: planes (three orthogonal ones, and 3-D co-occurrences), slices "
            "(within the slices only), or none. By default, planes for DICOM, NIfTI and NRRD unless --page is given, "
            "and none for other stacks.",
        ),
    },
}
_TAKING_VOLUMES = ("features", "measure", "train", "classify", "evaluate", "compare")


def taking(*groups: str) -> Callable[[Command], Command]:
    """Give a command these groups of options in place of its `**given`."""

    def decorate(command: Command) -> Command:
        *declared, _ = inspect.signature(command).parameters.values()
        added = [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=None,
                annotation=Annotated[
                    kind | None,
                    typer.Option(
                        "--" + name.replace("_", "-"), *["-k"] * (name == "k"), help=text, rich_help_panel=group
                    ),
                ],
            )
            for group in ((*groups, "Volumes") if command.__name__ in _TAKING_VOLUMES else groups)
            for name, (kind, text) in GROUPS[group].items()
        ]
        vars(command)["__signature__"] = inspect.Signature([*declared, *added])
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in (*declared, *added)}
        return command

    return decorate


def words_of(text: str) -> list[Any]:
    """A comma-separated list, with numbers as numbers."""
    words = re.findall(r"[^,\s]+", text)
    return [
        int(word) if word.isdecimal() else float(word) if re.fullmatch(r"-?(\d*\.)?\d+(e-?\d+)?", word) else word
        for word in words
    ]


def reading_options(given: Given) -> dict[str, Any]:
    """The arguments of `read_dataset`. A command whose result depends on the images' classes gives `needs_classes`."""
    parsers = {"channel": parse_channels, "crop": words_of}
    options = {
        name: parsers[name](given[name]) if name in parsers else given[name]
        for name in GROUPS["Images"]
        if given.get(name) is not None
    }
    if "stains" in options and not any(name in str(options.get("channel")) for name in STAIN_NAMES):
        raise ValueError(f"--stains applies to a stain's channel. Choose one with --channel: {', '.join(STAIN_NAMES)}.")
    options["volumes"] = given.get("volumes", NONE)
    options["needs_classes"] = given.get("needs_classes", False)
    return options | {"skip_background": False} if options.pop("keep_background", False) else options


def _measures(given: Given) -> list[Extractor]:
    """Any of its settings asks for the co-occurrence features."""
    chosen = {name: given[f"glcm_{name}"] for name in GLCM().settings if given.get(f"glcm_{name}") is not None}
    for name in chosen.keys() & {"distances", "grey_range", "angles"}:
        chosen[name] = words_of(chosen[name])
    if isinstance(levels := chosen.get("levels"), str):
        chosen["levels"] = None if levels == "none" else int(levels) if levels.isdecimal() else levels
    measures: list[Extractor] = [GLCM(**chosen)] if chosen or given.get("glcm") else []
    return [*measures, FirstOrder()] if given.get("first_order") else measures


def settings_from(given: Given, stored: Settings | None, preset: str) -> Settings:
    """Descriptor options change a preset if one is named, and otherwise describe a new descriptor.

    `preset` is the command's own, for when neither the options nor a project say otherwise.
    """
    chosen: dict[str, Any] = {
        option.name: words_of(given[option.name])
        if option.kind in ("numbers", "pair", "subset")
        else given[option.name]
        for option in OPTIONS
        if given.get(option.name) is not None
    }
    measures, is_described = _measures(given), bool(chosen or given.get("descriptor"))
    if given.get("preset") is not None:
        base = PRESETS[one_of("preset", given["preset"], PRESETS)].settings
    else:
        if any(given.get(name) is not None for name in ("distance", "k", "scale", "scale_method", "base_radius")):
            preset = "fast"
        base = stored or (Settings(Descriptor()) if is_described or measures else PRESETS[preset].settings)
    descriptor = base.descriptor
    if given.get("descriptor"):
        try:
            descriptor = extractor_from_json(json.loads(given["descriptor"]))
        except json.JSONDecodeError as error:
            raise ValueError(f"--descriptor is not JSON: {error}.") from None
    if chosen and (given.get("preset") or given.get("descriptor")):
        descriptor = Settings(descriptor).patterns.replace(**chosen)
    elif chosen:
        descriptor = Descriptor(**chosen)
    if measures:
        descriptor = reduce(add, [descriptor, *measures] if is_described or given.get("preset") else measures)
    return replace(
        base,
        descriptor=descriptor,
        color=None if given.get("grey") else COLOR if given.get("color") else base.color,
        **{name: given[name] for name in GROUPS["Classifier"] if given.get(name) is not None},
    )
