"""Settings as plain JSON values, written out in full."""

from dataclasses import fields
from typing import Any

from lbpstudio.features.extractor import Extractor, Sum
from lbpstudio.models.settings import Settings
from lbpstudio.patterns.descriptor import Descriptor, PatternExtractor
from lbpstudio.patterns.options import OPTIONS
from lbpstudio.runtime.checks import one_of


def descriptor_to_json(descriptor: Extractor) -> dict[str, Any]:
    if isinstance(descriptor, Sum):
        return {"sum": [descriptor_to_json(descriptor.left), descriptor_to_json(descriptor.right)]}
    if not isinstance(descriptor, Descriptor):
        raise ValueError(f"{descriptor!r} is not one of LBP Studio's extractors, so it cannot be saved.")
    return {name: value for name, value in descriptor.settings.items() if value is not None}


def descriptor_from_json(values: object) -> PatternExtractor:
    match values:
        case {"sum": [left, right]}:
            return descriptor_from_json(left) + descriptor_from_json(right)
        case dict():
            names = [option.name for option in OPTIONS]
            return Descriptor(**{one_of("descriptor setting", name, names): value for name, value in values.items()})
    raise ValueError(f'A descriptor is written like {{"variant": "lbp", "radius": 2}}, not as {values!r}.')


def settings_to_json(settings: Settings) -> dict[str, Any]:
    values = {field.name: getattr(settings, field.name) for field in fields(settings)}
    return values | {"descriptor": descriptor_to_json(settings.descriptor)}


def settings_from_json(values: dict[str, Any]) -> Settings:
    for name in values:
        one_of("setting", name, [field.name for field in fields(Settings)])
    others = dict(values)
    return Settings(descriptor_from_json(others.pop("descriptor", None)), **others)
