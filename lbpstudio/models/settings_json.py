"""Settings as plain JSON values, written out in full."""

import math
from dataclasses import fields, replace
from typing import Any

from lbpstudio.features.color import BrightnessHistogram, ColorHistogram
from lbpstudio.features.extractor import Extractor, Sum
from lbpstudio.features.first_order import FirstOrder
from lbpstudio.features.glcm import GLCM
from lbpstudio.features.scaled import Scaled
from lbpstudio.models.settings import Settings
from lbpstudio.patterns.descriptor import Descriptor
from lbpstudio.patterns.opponent import OpponentPatterns
from lbpstudio.patterns.options import OPTIONS
from lbpstudio.patterns.plan import Learned
from lbpstudio.runtime.checks import one_of, real_in


def extractor_to_json(extractor: Extractor, learned: bool = False) -> dict[str, Any]:
    """With `learned`, a descriptor's values include what it learned."""
    match extractor:
        case Sum(left, right, share):
            sides = {"sum": [extractor_to_json(left, learned), extractor_to_json(right, learned)]}
            return sides if share == 0.5 else {**sides, "share": share}
        case ColorHistogram():
            return {"color": "histogram"}
        case BrightnessHistogram():
            return {"color": "brightness"}
        case OpponentPatterns(descriptor):
            return {"color": "patterns", "descriptor": extractor_to_json(descriptor)}
        case GLCM():
            return {"glcm": extractor.settings}
        case FirstOrder():
            return {"first_order": {}}
        case Scaled(measures, means, deviations):
            scale = {"means": means, "deviations": deviations}
            return {"scaled": extractor_to_json(measures), **scale} if learned else extractor_to_json(measures)
        case Descriptor():
            values = extractor.settings | {"learned": extractor.learned if learned else None}
            return {name: value for name, value in values.items() if value is not None}
    raise ValueError(f"{extractor!r} is not one of LBP Studio's extractors, so it cannot be saved.")


def extractor_from_json(values: object) -> Extractor:
    match values:
        case {"sum": [left, right], **others}:
            share = real_in("share", others.get("share", 0.5), 0.001, 0.999)
            return replace(extractor_from_json(left) + extractor_from_json(right), share=share)
        case {"color": "histogram"}:
            return ColorHistogram()
        case {"color": "patterns", "descriptor": descriptor}:
            return OpponentPatterns(Settings(extractor_from_json(descriptor)).patterns)
        case {"color": "brightness"}:
            return BrightnessHistogram()
        case {"color": "patterns"}:
            return OpponentPatterns()
        case {"glcm": dict(settings)}:
            return GLCM().replace(**settings)
        case {"first_order": dict(settings)}:
            return FirstOrder().replace(**settings)
        case {"scaled": measures, "means": [*means], "deviations": [*deviations]}:
            scale = (
                tuple(real_in("scale", n, -math.inf, math.inf) for n in numbers) for numbers in (means, deviations)
            )
            return Scaled(extractor_from_json(measures), *scale)
        case {"learned": [*stages], **others} if all(isinstance(stage, list) and len(stage) == 3 for stage in stages):
            learned = tuple(Learned(tuple(edges), tuple(counts), gain) for edges, counts, gain in stages)
            return replace(_descriptor(others), learned=learned)
        case dict():
            return _descriptor(values)
    raise ValueError(f'A descriptor is written like {{"variant": "lbp", "radius": 2}}, not as {values!r}.')


def _descriptor(values: dict[Any, Any]) -> Descriptor:
    names = [option.name for option in OPTIONS]
    return Descriptor(**{one_of("descriptor setting", name, names): value for name, value in values.items()})


def settings_to_json(settings: Settings, learned: bool = False) -> dict[str, Any]:
    return {field.name: getattr(settings, field.name) for field in fields(settings)} | {
        "descriptor": extractor_to_json(settings.descriptor, learned),
        "color": settings.color and extractor_to_json(settings.color),
    }


def settings_from_json(values: dict[str, Any]) -> Settings:
    for name in values:
        one_of("setting", name, [field.name for field in fields(Settings)])
    others = dict(values)
    descriptor, color = extractor_from_json(others.pop("descriptor", None)), others.pop("color", None)
    return Settings(descriptor, color=None if color is None else extractor_from_json(color), **others)
