"""Texture analysis with Local Binary Patterns."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lbpstudio.experiments.compare import compare_groups
    from lbpstudio.features.color import BrightnessHistogram, ColorHistogram
    from lbpstudio.features.extractor import Extractor, Sum
    from lbpstudio.features.first_order import FirstOrder
    from lbpstudio.features.glcm import GLCM
    from lbpstudio.images.perturbation import Perturbation
    from lbpstudio.images.reading import read_image
    from lbpstudio.images.sample import Sample
    from lbpstudio.images.volume import Volume
    from lbpstudio.models.classifier import TextureClassifier
    from lbpstudio.models.evaluation import evaluate
    from lbpstudio.models.features import TextureFeatures
    from lbpstudio.patterns.descriptor import Descriptor
    from lbpstudio.patterns.drop_in import local_binary_pattern
    from lbpstudio.patterns.opponent import OpponentPatterns
    from lbpstudio.project.dataset import Dataset
    from lbpstudio.project.reading import read_dataset
    from lbpstudio.scale.estimate import estimate_scale

__version__ = "0.1.0.dev0"
__all__ = [
    "GLCM",
    "BrightnessHistogram",
    "ColorHistogram",
    "Dataset",
    "Descriptor",
    "Extractor",
    "FirstOrder",
    "OpponentPatterns",
    "Perturbation",
    "Sample",
    "Sum",
    "TextureClassifier",
    "TextureFeatures",
    "Volume",
    "compare_groups",
    "estimate_scale",
    "evaluate",
    "local_binary_pattern",
    "read_dataset",
    "read_image",
]

# Loaded on first use: numba, SciPy and scikit-learn each take about as long to import as the window takes to open.
_HOMES = {
    "BrightnessHistogram": "features.color",
    "ColorHistogram": "features.color",
    "OpponentPatterns": "patterns.opponent",
    "Sum": "features.extractor",
    "Dataset": "project.dataset",
    "Extractor": "features.extractor",
    "FirstOrder": "features.first_order",
    "GLCM": "features.glcm",
    "read_dataset": "project.reading",
    "Descriptor": "patterns.descriptor",
    "Sample": "images.sample",
    "TextureClassifier": "models.classifier",
    "TextureFeatures": "models.features",
    "Perturbation": "images.perturbation",
    "Volume": "images.volume",
    "compare_groups": "experiments.compare",
    "evaluate": "models.evaluation",
    "estimate_scale": "scale.estimate",
    "local_binary_pattern": "patterns.drop_in",
    "read_image": "images.reading",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'lbpstudio' has no attribute {name!r}")
    return getattr(import_module(f"lbpstudio.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
