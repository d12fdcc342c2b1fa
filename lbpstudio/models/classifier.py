"""`TextureClassifier`: a model as a scikit-learn estimator."""

import os
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from lbpstudio.features.extractor import Extractor
from lbpstudio.images.sample import ImageLike, as_sample, as_samples
from lbpstudio.models.features import ImageEstimator
from lbpstudio.models.labels import as_labels
from lbpstudio.models.model import Model, Verdict, check_neighbor_count
from lbpstudio.models.settings import PRESETS, ScaleWarning, Settings
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.checks import one_of

if TYPE_CHECKING:
    from lbpstudio.models.maps.texture_map import TextureMap
    from lbpstudio.models.scores import Evaluation

_HELD = "A radius did not fit an image and was held at the limit. explain() tells which, in comparison.held."


class TextureClassifier(ClassifierMixin, ImageEstimator):  # type: ignore[misc]
    """Classify images by their texture, from reference images of each class.

    Images are arrays, paths or `Sample` objects of any sizes. A query is brought to the references' channels and pixel
    size. A fitted classifier holds arrays only, so it keeps working when the references' files move.

    Parameters
    ----------
    descriptor : Extractor, optional
        What gives an image's features. The default is the four-radius CLBP of the presets.
    distance : str, default "chi2"
        The distance between histograms. The manual's reference page lists the choices.
    k : int, default 1
        How many nearest references vote. A tie goes to the tied class with the nearest member.
    scale : {"fixed", "adaptive", "augmented", "varied", "per-pixel"}, default "fixed"
        How to cope with changes of magnification and, with "varied", of light.
    scale_method : {"peak", "centroid"}, default "peak"
        How the adaptive method estimates an image's scale.
    base_radius : float, optional
        The adaptive method's radius at a class's base scale. By default it is the descriptor's first radius, or the
        paper's 3 if the descriptor has the single radius 1.
    rule : {"neighbors", "auto", "logistic", "svm"} or scikit-learn classifier, default "neighbors"
        What decides. A trained rule sees the square roots of the features.
    color : Extractor, optional
        Further features, which are used if all the references have color. A grey query is then judged without them.
    brightness : bool, default False
        Whether to add a lightly weighted `BrightnessHistogram`.
    false_alarm_rate : float, default 0.05
        At most about this share of images like the references are flagged as unlike every reference.

    Attributes
    ----------
    classes_ : ndarray
        The sorted classes.
    descriptor_ : Extractor
        The descriptor, with what it learned from the references.
    test_score_ : dict or None
        Of a classifier that `load` opened: the score that its file records.

    References
    ----------
    S. Hegenbart and A. Uhl, "A scale-adaptive extension to methods based on LBP using scale-normalized Laplacian of
    Gaussian extrema in scale-space", ICASSP 2014.

    Examples
    --------
    >>> files = ["photographs/brick.png", "photographs/grass.png"]
    >>> model = TextureClassifier.preset().fit(files, ["brick", "grass"])
    >>> model.predict([read_image("photographs/grass.png")[:200, :200]]).tolist()
    ['grass']
    """

    def __init__(
        self,
        descriptor: Extractor | None = None,
        distance: str = "chi2",
        k: int = 1,
        scale: str = "fixed",
        scale_method: str = "peak",
        base_radius: float | None = None,
        rule: Any = "neighbors",
        color: Extractor | None = None,
        brightness: bool = False,
        false_alarm_rate: float = 0.05,
    ) -> None:
        self.descriptor = descriptor
        self.distance = distance
        self.k = k
        self.scale = scale
        self.scale_method = scale_method
        self.base_radius = base_radius
        self.rule = rule
        self.color = color
        self.brightness = brightness
        self.false_alarm_rate = false_alarm_rate

    @classmethod
    def preset(cls, name: str = "default") -> Self:
        """Make a classifier with ready-made settings, whose answers do not depend on bit depth.

        Parameters
        ----------
        name : str, default "default"
            The preset. The manual's reference page lists them.

        Returns
        -------
        TextureClassifier
            A classifier that is yet to be fitted.
        """
        return cls(**vars(PRESETS[one_of("preset", name, PRESETS)].settings))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Open a model file. That runs no code, and needs none of the references' images.

        Parameters
        ----------
        path : path
            A file that `save`, `lbpstudio train` or the window wrote.

        Returns
        -------
        TextureClassifier
            The fitted classifier.
        """
        from lbpstudio.models.model_file import load_model

        model = load_model(Path(path))
        return cls(**vars(model.settings))._holding(model)

    def save(self, path: str | os.PathLike[str], evaluation: "Evaluation | None" = None) -> None:
        """Write the fitted classifier as a model file, which holds no pixels and no names of files.

        Parameters
        ----------
        path : path
            The file. By custom its name ends in `.lbpmodel`.
        evaluation : Evaluation, optional
            What `evaluate` gave for these settings. The file then records that score.
        """
        from lbpstudio.models.model_file import save_model

        model = self._model()
        save_model(replace(model, test=evaluation.record) if evaluation else model, Path(path))

    def _holding(self, model: Model) -> Self:
        self.model_, self.classes_, self.test_score_ = model, model.classes, model.test
        self.descriptor_ = model.matcher.settings.descriptor
        return self

    def _model(self) -> Model:
        """With the parameters that can be changed without fitting again."""
        check_is_fitted(self)
        settings = self.model_.settings
        settings = replace(settings, false_alarm_rate=self.false_alarm_rate, k=self.k if settings.votes else 1)
        return replace(self.model_, settings=settings)

    @property
    def settings(self) -> Settings:
        """The parameters as one checked and frozen value, which the workflows take."""
        return Settings(self._extractor(), *(getattr(self, field.name) for field in fields(Settings)[1:]))

    def fit(self, X: Iterable[ImageLike], y: Iterable[Any]) -> Self:
        """Learn from reference images.

        Parameters
        ----------
        X : iterable of array, path or Sample
            The references.
        y : iterable
            Each reference's class.

        Returns
        -------
        TextureClassifier
            This classifier.
        """
        references = as_samples(X)
        classes, numbers = np.unique(as_labels(y, len(references)), return_inverse=True)  # in scikit-learn's order
        self._holding(Model.fit(self.settings, references, classes, numbers))
        for note in self.model_.matcher.notes if self.scale == "adaptive" else ():
            warnings.warn(note, ScaleWarning, stacklevel=2)
        return self

    def explain(self, X: Iterable[ImageLike]) -> Iterator[Verdict]:
        """Classify images, and give the evidence for each answer.

        Parameters
        ----------
        X : iterable of array, path or Sample
            The images.

        Yields
        ------
        Verdict
            Its `winner` is a position in `classes_`. It also has `probabilities`, `novelty`, and `unlike`, which says
            whether the image is unlike every reference.
        """
        for verdict in self._model().explain(as_samples(X)):
            if verdict.radius_held:
                warnings.warn(_HELD, ScaleWarning, stacklevel=2)
            yield verdict

    def predict(self, X: Iterable[ImageLike]) -> Array:
        """Classify images.

        Parameters
        ----------
        X : iterable of array, path or Sample
            The images.

        Returns
        -------
        ndarray
            Each image's class.
        """
        winners = [verdict.winner for verdict in self.explain(X)]
        return np.asarray(self.classes_[winners])

    def predict_proba(self, X: Iterable[ImageLike]) -> Array:
        """Estimate how likely each class is, given that an image belongs to one of them.

        The scores are calibrated on references that are held out in turn, together with their groups.

        Parameters
        ----------
        X : iterable of array, path or Sample
            The images.

        Returns
        -------
        ndarray
            A row for each image and a column for each of `classes_`.

        References
        ----------
        C. Guo, G. Pleiss, Y. Sun and K. Weinberger, "On calibration of modern neural networks", ICML 2017.
        """
        return np.reshape([verdict.probabilities for verdict in self.explain(X)], (-1, len(self.classes_)))

    def novelty(self, X: Iterable[ImageLike]) -> Array:
        """Score how unlike every reference each image is. It works with a single class too.

        Parameters
        ----------
        X : iterable of array, path or Sample
            The images.

        Returns
        -------
        ndarray
            A score for each image. Those above 1 are flagged; `false_alarm_rate` sets that threshold.
        """
        return np.array([verdict.novelty for verdict in self.explain(X)])

    def class_distances(self, X: Iterable[ImageLike]) -> Array:
        """Measure how far each image is from the nearest reference of each class.

        Parameters
        ----------
        X : iterable of array, path or Sample
            The images.

        Returns
        -------
        ndarray
            A row for each image and a column for each of `classes_`.
        """
        return np.reshape([verdict.class_distances for verdict in self.explain(X)], (-1, len(self.classes_)))

    def kneighbors(self, X: Iterable[ImageLike], n_neighbors: int | None = None) -> tuple[Array, Array]:
        """Find each image's nearest references, nearest first.

        Parameters
        ----------
        X : iterable of array, path or Sample
            The images.
        n_neighbors : int, optional
            How many to find; `k` by default.

        Returns
        -------
        distances : ndarray
            A row for each image.
        positions : ndarray
            The references' positions in the list that was fitted.
        """
        check_is_fitted(self)
        references = len(self.model_.matcher.class_numbers)
        count = check_neighbor_count(self.k if n_neighbors is None else n_neighbors, references)
        distances, positions = [], []
        for verdict in self.explain(X):
            positions.append(verdict.ranking(count))
            distances.append(verdict.comparison.distances[positions[-1]])
        return np.reshape(distances, (-1, count)), np.array(positions, np.intp).reshape(-1, count)

    def segment(self, image: ImageLike, window: int | None = None) -> Array:
        """Give each pixel the class of the texture around it.

        The first call trains a pixel model on the references, which may be whole images, regions or brush strokes. In
        an image that was painted on, painted pixels keep their class.

        Parameters
        ----------
        image : array, path or Sample
            The image to map.
        window : int, optional
            The side of the largest area over which texture is pooled, in pixels; 96 by default. Smaller areas count
            too. It is rounded to 12 times a power of two.

        Returns
        -------
        ndarray
            Positions in `classes_`, in the image's shape, with -1 for pixels that were left out.
        """
        return self.texture_map(image, window).labels

    def texture_map(self, image: ImageLike, window: int | None = None) -> "TextureMap":
        """Map an image as `segment` does, and give the evidence.

        Parameters
        ----------
        image : array, path or Sample
            The image to map.
        window : int, optional
            As in `segment`.

        Returns
        -------
        TextureMap
            The `labels`, their `confidence`, the places that are `unlike` every class, and the classes' `areas`.
        """
        check_is_fitted(self)
        return self.model_.texture_map(as_sample(image), window)
