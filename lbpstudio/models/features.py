"""`TextureFeatures`, and the scikit-learn parameters that reach into a descriptor."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from lbpstudio.images.sample import ImageLike, as_samples, common_pixel_size
from lbpstudio.models.settings import PRESETS
from lbpstudio.patterns.bins import column_names
from lbpstudio.patterns.descriptor import PatternExtractor
from lbpstudio.runtime.arrays import Array

_NESTED = "descriptor__"


class ImageEstimator(BaseEstimator):  # type: ignore[misc]
    """Takes lists of images. `descriptor__radius` and the like replace the frozen descriptor, in each of its terms."""

    descriptor: PatternExtractor | None

    def chosen_descriptor(self) -> PatternExtractor:
        descriptor = PRESETS["default"].settings.descriptor if self.descriptor is None else self.descriptor
        if not isinstance(descriptor, PatternExtractor):
            raise ValueError(f"descriptor must be a Descriptor, such as Descriptor('lbp'), not {descriptor!r}.")
        return descriptor

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        parameters: dict[str, Any] = super().get_params(deep)
        if deep and isinstance(self.descriptor, PatternExtractor | None):
            parameters |= {_NESTED + name: value for name, value in self.chosen_descriptor().terms[0].settings.items()}
        return parameters

    def set_params(self, **parameters: Any) -> Self:
        super().set_params(**{name: value for name, value in parameters.items() if not name.startswith(_NESTED)})
        if changes := {
            name.removeprefix(_NESTED): value for name, value in parameters.items() if name.startswith(_NESTED)
        }:
            self.descriptor = self.chosen_descriptor().replace(**changes)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.string = False, True
        return tags


class TextureFeatures(TransformerMixin, ImageEstimator):  # type: ignore[misc]
    """Turns a list of images into one histogram a row. `fit` learns the descriptor's needs and the pixel size."""

    def __init__(self, descriptor: PatternExtractor | None = None) -> None:
        self.descriptor = descriptor

    def fit(self, X: Iterable[ImageLike], y: object = None) -> Self:
        samples, descriptor = as_samples(X), self.chosen_descriptor()
        self.pixel_size_ = common_pixel_size(samples)
        self.channels_ = samples[0].channels if samples else (None,)
        self.descriptor_ = descriptor.fit([sample.at_pixel_size(self.pixel_size_) for sample in samples])
        return self

    def transform(self, X: Iterable[ImageLike]) -> Array:
        check_is_fitted(self)
        return self.descriptor_.histograms([sample.at_pixel_size(self.pixel_size_) for sample in as_samples(X)])

    def get_feature_names_out(self, input_features: object = None) -> Array:
        check_is_fitted(self)
        return np.array(column_names(self.descriptor_.plan, self.channels_), object)
