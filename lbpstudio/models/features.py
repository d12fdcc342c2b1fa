"""`TextureFeatures`, and the scikit-learn parameters that reach into a descriptor."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from lbpstudio.features.extractor import Extractor, terms_of, with_each_term
from lbpstudio.features.measures import Measures
from lbpstudio.features.scaled import unscaled
from lbpstudio.images.sample import ImageLike, as_samples
from lbpstudio.models.input_spec import InputSpec
from lbpstudio.models.settings import COMPLETED, Settings
from lbpstudio.patterns.descriptor import Descriptor
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.checks import one_of

_NESTED = "descriptor__"


def _settings_of(term: Extractor) -> dict[str, Any]:
    return term.settings if isinstance(term, Descriptor | Measures) else {}


def _replaced(extractor: Extractor, changes: dict[str, Any]) -> Extractor:
    """Each setting changed in the terms that have it."""
    known = {name: None for term in terms_of(extractor) for name in _settings_of(term)}
    for name in changes:
        one_of("setting", name, known)

    def changed(term: Extractor) -> Extractor:
        chosen = {name: value for name, value in changes.items() if name in _settings_of(term)}
        return term.replace(**chosen) if chosen and isinstance(term, Descriptor | Measures) else term

    return with_each_term(extractor, changed)


class ImageEstimator(BaseEstimator):  # type: ignore[misc]
    """Takes lists of images. `descriptor__radius` and the like replace the frozen descriptor, in each of its terms."""

    descriptor: Extractor | None

    def _extractor(self) -> Extractor:
        return COMPLETED if self.descriptor is None else self.descriptor

    def _nested_parameters(self) -> dict[str, Any]:
        """The settings on which all terms agree, so that setting them again changes nothing."""
        terms = [_settings_of(term) for term in terms_of(unscaled(self._extractor()))]
        return {
            name: value
            for settings in terms
            for name, value in settings.items()
            if all(other.get(name, value) == value for other in terms)
        }

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Get the parameters, with the descriptor's settings as `descriptor__radius` and so on.

        Parameters
        ----------
        deep : bool, default True
            Whether to include the descriptor's settings.

        Returns
        -------
        dict
            Each parameter's value.
        """
        parameters: dict[str, Any] = super().get_params(deep)
        return parameters | {_NESTED + name: value for name, value in self._nested_parameters().items() if deep}

    def set_params(self, **parameters: Any) -> Self:
        """Set parameters. `descriptor__radius` and the like change every term of the descriptor.

        Parameters
        ----------
        **parameters
            The new values.

        Returns
        -------
        estimator
            This estimator.
        """
        nested = {name.removeprefix(_NESTED): value for name, value in parameters.items() if name.startswith(_NESTED)}
        super().set_params(**{name: value for name, value in parameters.items() if not name.startswith(_NESTED)})
        current = self._nested_parameters()
        if any(name not in current or not np.array_equal(current[name], value) for name, value in nested.items()):
            self.descriptor = _replaced(unscaled(Settings(self._extractor()).descriptor), nested)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.string = False, True
        return tags


class TextureFeatures(TransformerMixin, ImageEstimator):  # type: ignore[misc]
    """Turn a list of images into a table of features, as a step of a scikit-learn pipeline.

    Parameters
    ----------
    descriptor : Extractor, optional
        What gives an image's features. The default is the four-radius CLBP of the presets.

    Attributes
    ----------
    descriptor_ : Extractor
        The descriptor, with what it learned in `fit`.

    Examples
    --------
    >>> TextureFeatures(Descriptor()).fit_transform(["photographs/brick.png", "photographs/grass.png"]).shape
    (2, 10)
    """

    def __init__(self, descriptor: Extractor | None = None) -> None:
        self.descriptor = descriptor

    def fit(self, X: Iterable[ImageLike], y: object = None) -> Self:
        """Learn the images' channels, bit depth and pixel size, and whatever the descriptor needs.

        Parameters
        ----------
        X : iterable of array, path or Sample
            The images.
        y : sequence, optional
            The images' classes. If one class is blank, blank areas are not left out.

        Returns
        -------
        TextureFeatures
            This transformer.
        """
        samples, extractor = as_samples(X), unscaled(Settings(self._extractor()).descriptor)
        self.spec_ = InputSpec.of(samples, extractor, np.asarray(() if y is None else y).ravel())
        self.descriptor_ = extractor.fit(map(self.spec_.convert, samples))
        return self

    def transform(self, X: Iterable[ImageLike]) -> Array:
        """Compute the features of images, after bringing them to the kind that was fitted.

        Parameters
        ----------
        X : iterable of array, path or Sample
            The images.

        Returns
        -------
        ndarray
            One row for each image.
        """
        check_is_fitted(self)
        return self.descriptor_.transform(map(self.spec_.convert, as_samples(X)))

    def fit_transform(self, X: Iterable[ImageLike], y: object = None) -> Array:
        """Fit to images and compute their features.

        Parameters
        ----------
        X : iterable of array, path or Sample
            The images. A generator is read once.
        y : sequence, optional
            The images' classes. If one class is blank, blank areas are not left out.

        Returns
        -------
        ndarray
            One row for each image.
        """
        samples = as_samples(X)
        return self.fit(samples, y).transform(samples)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Name the columns that `transform` gives.

        Parameters
        ----------
        input_features : object, optional
            Ignored.

        Returns
        -------
        ndarray
            One name for each column.
        """
        check_is_fitted(self)
        return np.array(self.descriptor_.feature_names(self.spec_.channels), object)
