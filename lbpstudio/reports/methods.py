"""A paragraph that says how a result was obtained, for the methods section of a paper."""

from lbpstudio import __version__
from lbpstudio.features.color import BrightnessHistogram, ColorHistogram
from lbpstudio.features.extractor import Extractor, Sum
from lbpstudio.features.measures import Measures
from lbpstudio.features.scaled import Scaled, as_histogram
from lbpstudio.models.scores import Evaluation
from lbpstudio.models.settings import Settings
from lbpstudio.models.statistics.design import PERMUTATIONS
from lbpstudio.models.statistics.groups import GroupTest
from lbpstudio.models.statistics.regression import INNER_FOLDS, Prediction
from lbpstudio.patterns.descriptor import Descriptor
from lbpstudio.patterns.opponent import OpponentPatterns
from lbpstudio.patterns.variants import VARIANTS

_SCALES = {
    "fixed": "",
    "adaptive": "The radii followed each image's estimated scale (Hegenbart and Uhl 2014).",
    "augmented": "Each reference was also described zoomed, blurred and turned.",
    "varied": "Each reference was also described zoomed, blurred, turned and under simulated changes of light.",
    "per-pixel": "Each pixel's radius was its own strongest scale (after Li et al. 2012).",
}
_HISTOGRAMS = {ColorHistogram: "a histogram of color", BrightnessHistogram: "a histogram of relative brightness"}
_RULES = {
    "auto": "the nearest class subspace (after Oja 1983) blended with ridge regression (Hoerl and Kennard 1970), on "
    "the features' whitened square roots",
    "logistic": "logistic regression on the features' square roots (scikit-learn; Pedregosa et al. 2011)",
    "svm": "a linear support vector machine (Cortes and Vapnik 1995; scikit-learn) on the features' square roots",
}


def methods_paragraph(evaluation: Evaluation) -> str:
    settings, scored = evaluation.settings, int(evaluation.scored.sum())
    together = "Images of one group, parts of one file" if evaluation.grouped else "Parts of one file"
    sentences = [
        _opening(as_histogram(settings.extractor if settings.scale != "per-pixel" else settings.descriptor)),
        _SCALES[settings.scale],
        f"Images were assigned to {len(evaluation.classes)} classes by {_rule(settings)}.",
        f"Accuracy was measured on {scored:,} images {_testing(evaluation)}.",
        f"{together} and copies of one picture were never on both sides of a split, and everything that is learned was "
        "learned from the training side alone.",
        "The 95% interval is Wilson's (1927), on the effective number of independent images (Kish 1965). Agreement "
        "beyond chance is Cohen's kappa (1960), and each ROC curve sets one class against the rest.",
    ]
    return " ".join(filter(None, sentences))


def comparison_methods(test: GroupTest, extractor: Extractor, preparation: str, seed: int, part: str) -> str:
    """`preparation` says what was done to the images, and what counted as a specimen. `part` is what was described."""
    sentences = [
        _opening(extractor, part),
        preparation,
        f"Features were averaged over each specimen's {part}s in a condition.",
    ]
    if design := test.design:
        shuffles = (
            f"all {design.arrangements:,} permutations"
            if design.exact
            else f"{PERMUTATIONS:,} random permutations (seed {seed})"
        )
        among = "within each specimen" if design.paired.any() else "among the specimens"
        if design.paired.any() and not design.paired.all():
            among = "within each paired specimen and among the unpaired ones"
        sentences += [
            f"The {test.means.values.shape[1] - len(test.undefined):,} features were standardized, and the conditions "
            "were compared by a permutational multivariate analysis of variance, with Brown and Forsythe's (1974) "
            f"statistic for unequal spread (after Anderson et al. 2017) and {shuffles} of the conditions {among}. "
            "The larger of the p-values with and without an adjustment for its degrees of freedom is reported.",
            "The effect size is ε² (Kelley 1935), with an approximate 95% interval from the noncentral F distribution.",
            "Single features were tested on the same permutations, with the family-wise error rate held at 5% by the "
            "step-down method of Westfall and Young (1993), and the larger of the p-values with and without variances "
            "moderated across features is reported. Their 95% t intervals are not corrected.",
        ]
    if test.pairs:
        correction = "Shaffer's (1986) form of Holm's (1979) method" if design else "Holm's (1979) method"
        sentences.append(f"Each pair of conditions had a permutation test of its own, corrected by {correction}.")
    if not design and not test.pairs:
        sentences.append("No test was possible.")
    sentences.append("Specimens are shown on principal components that were found without regard to the conditions.")
    return " ".join(sentences)


def regression_methods(
    prediction: Prediction, extractor: Extractor, preparation: str, name: str, seed: int, part: str
) -> str:
    learned = " The descriptor's bins were learned from all images, without regard to the values."
    return (
        f"{_opening(extractor, part)} {preparation} Features were averaged over each specimen's {part}s of one "
        f"value. The value of “{name}” was predicted by ridge regression (Hoerl and Kennard 1970) in "
        f"{prediction.folds.max() + 1}-fold cross-validation by specimen (seed {seed}). Within each training set, the "
        f"features were standardized and the penalty was chosen by an inner {INNER_FOLDS}-fold cross-validation; the "
        "training mean was predicted unless the best penalty beat it by a standard error. R² is one minus the squared "
        "error of the held-out predictions over the variance of the values, with each specimen weighing the same."
    ) + (learned if _has_learned(extractor) else "")


def _has_learned(extractor: Extractor) -> bool:
    if isinstance(extractor, Sum):
        return _has_learned(extractor.left) or _has_learned(extractor.right)
    return isinstance(extractor, Descriptor) and extractor.replace().needs_fit


def _opening(extractor: Extractor, part: str = "image") -> str:
    features = "; ".join(_phrases(extractor))
    return f"Texture was analyzed with LBP Studio {__version__}. Each {part} was described by {features}."


def _phrases(extractor: Extractor) -> list[str]:
    if isinstance(extractor, Sum):
        return _phrases(extractor.left) + _phrases(extractor.right)
    if isinstance(extractor, OpponentPatterns):
        return [f"{phrase} on the opponent color channels" for phrase in _phrases(extractor.descriptor)]
    if isinstance(extractor, Scaled):
        scaled = "each scaled by its mean and deviation among the references"
        return [f"{phrase}, {scaled}" for phrase in _phrases(extractor.extractor)]
    if isinstance(extractor, Measures):
        return [extractor.method]
    if not isinstance(extractor, Descriptor):
        return [_HISTOGRAMS.get(type(extractor), repr(extractor))]
    variant, radii = VARIANTS[extractor.variant], ", ".join(f"{radius:g}" for radius in extractor.radii)
    details = [f"P = {extractor.points}", f"R = {radii}", f"mapping {extractor.mapping}"]
    if extractor.mapping == "hf":
        details[-1] = "Fourier features after Ahonen et al. 2009"
    if extractor.components:
        details.append(f"parts {', '.join(extractor.components)}")
    if extractor.threshold:
        details.append(f"threshold {extractor.threshold:g}")
    if extractor.contrast:
        details.append(f"with the contrast measure {extractor.contrast}")
    if extractor.smooth:
        details.append("Gaussian support")
    return [f"histograms of the operator “{variant.title}” ({variant.citation}; {', '.join(details)})"]


def _rule(settings: Settings) -> str:
    if not isinstance(settings.rule, str):
        return f"{settings.rule!r} of scikit-learn (Pedregosa et al. 2011), on the features' square roots"
    if settings.votes:
        voters = "the nearest reference" if settings.k == 1 else f"a vote of the {settings.k} nearest references"
        return f"{voters} under the {settings.distance} distance"
    return _RULES[settings.rule]


def _testing(evaluation: Evaluation) -> str:
    if evaluation.method == "test set":
        return f"of a test set, with {(~evaluation.tested).sum():,} others as the references"
    kind = "leave-one-out" if evaluation.method == "leave-one-out" else f"stratified {evaluation.folds.max() + 1}-fold"
    return f"by {kind} cross-validation"
