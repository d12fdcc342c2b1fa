import dataclasses
import inspect
import pickle
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lbpstudio import Descriptor
from lbpstudio.patterns.engine.rules import RULES
from lbpstudio.patterns.options import OPTIONS, choices_of
from lbpstudio.patterns.variants import VARIANTS


def test_it_is_a_frozen_value(texture):
    descriptor = Descriptor("ltp", radius=[1, 2], contrast="var").fit([texture]) + Descriptor()
    copy = pickle.loads(pickle.dumps(descriptor))
    assert (copy, hash(copy)) == (descriptor, hash(descriptor))
    assert (copy.histogram(texture) == descriptor.histogram(texture)).all()
    assert Descriptor() == Descriptor("lbp", np.int64(8), (1.0,), "riu2", neighborhood="circle", threshold=0)
    with pytest.raises(dataclasses.FrozenInstanceError):
        Descriptor().points = 4


def test_declarations_are_complete():
    assert RULES.keys() == VARIANTS.keys()
    assert {option.name for option in OPTIONS} == {field.name for field in dataclasses.fields(Descriptor)} - {"learned"}


def test_the_docstring_names_every_setting_and_choice():
    _, *pieces = re.split(r"(?m)^(\w+) : ", inspect.getdoc(Descriptor).split("\nReferences\n")[0])
    documented = dict(zip(pieces[::2], pieces[1::2], strict=True))
    assert list(documented) == [field.name for field in dataclasses.fields(Descriptor)]
    for option in OPTIONS:
        assert set(re.findall(r'"([\w-]+)"', documented[option.name])) == set(choices_of(option)), option.name


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"variant": "lpb"}, "Unknown variant 'lpb'. Choose from lbp, "),
        ({"variant": ["lbp"]}, "Unknown variant"),
        ({"points": 33}, "points must be a whole number from 1 to 32"),
        ({"points": 8.5}, "whole number"),
        ({"points": True}, "whole number"),
        ({"radius": 0.4}, "from 0.5 to 64"),
        ({"radius": float("nan")}, "from 0.5 to 64"),
        ({"radius": "2"}, "must be a number"),
        ({"radius": ()}, "one number or up to"),
        ({"radius": (1, 1)}, "different ones"),
        ({"threshold": float("inf")}, "threshold must be a finite number"),
        ({"smooth": "no"}, "True or False"),
        ({"neighborhood": "square", "points": 16}, "has 8 neighbors"),
        ({"neighborhood": "square", "radius": 1.5}, "made of pixels"),
        ({"variant": "ni", "threshold": 3}, "threshold does not apply"),
        ({"variant": "ltp", "threshold": -1}, "non-negative"),
        ({"variant": "fuzzy", "threshold": 0}, "positive"),
        ({"variant": "fuzzy", "points": 16}, "cost doubles"),
        ({"variant": "centralized", "points": 7}, "must be even"),
        ({"variant": "centralized", "mapping": "riu2"}, "do not form a circle"),
        ({"variant": "clbp", "components": ("sine",)}, "Unknown part"),
        ({"variant": "clbp", "mapping": "dominant", "join": "joint"}, "maps a whole histogram"),
        ({"angle": 30}, "needs neighborhood='ellipse'"),
        ({"denoise": "median", "denoise_size": 4}, "must be odd"),
        ({"grid": 3}, r"\(rows, columns\)"),
    ],
)
def test_bad_settings_are_refused_with_the_reason(settings, message):
    with pytest.raises(ValueError, match=message):
        Descriptor(**settings)


@pytest.mark.parametrize("image", [np.zeros((9, 9, 3)), np.zeros(9), np.zeros((0, 9)), np.zeros((9, 9), complex), None])
def test_what_is_not_an_image_is_refused(image):
    with pytest.raises(ValueError, match="An image must"):
        Descriptor().labels(image)


def test_a_huge_histogram_is_refused_but_its_labels_are_given(texture):
    descriptor = Descriptor(points=24, mapping="none")
    with pytest.raises(ValueError, match=r"16,777,216 bins.*Use mapping riu2 or u2 or min"):
        descriptor.histogram(texture)
    assert descriptor.labels(texture).max() > 2**20
    with pytest.raises(ValueError, match="rank"):
        Descriptor("census", radius=2).histogram(texture)


@pytest.mark.parametrize("settings", [{"contrast": "ci"}, {"mapping": "dominant"}])
def test_a_learner_says_that_it_needs_references(texture, settings):
    with pytest.raises(ValueError, match=r"fit\(references\)"):
        Descriptor(**settings).histogram(texture)
    with pytest.raises(ValueError, match="no references"):
        Descriptor(**settings).fit([])


def test_fitting_again_forgets_the_first_references(texture):
    blank = Descriptor(contrast="var")
    assert blank.fit([texture]).fit([texture // 2]) == blank.fit([texture // 2]) != blank.fit([texture])


CHANGES = {
    "variant": "clbp",
    "neighborhood": "circle",
    "radius": 2.5,
    "points": 6,
    "cross_radius": 3,
    "angle": 20,
    "threshold": 9,
    "components": ("upper",),
    "mapping": "number",
    "join": "joint",
    "contrast": "ci",
    "contrast_bins": 5,
    "contrast_join": "concatenated",
    "smooth": True,
    "normalize": True,
    "relative_threshold": True,
    "denoise": "gaussian",
    "denoise_size": 5,
    "grid": (2, 1),
    "strict_mask": True,
}


@pytest.mark.parametrize("name", [option.name for option in OPTIONS])
def test_every_setting_changes_the_key_and_the_result(texture, name):
    before = Descriptor("ltp", radius=2, neighborhood="ellipse", contrast="var", denoise="median")
    after, mask = before.replace(**{name: CHANGES[name]}), np.tri(*texture.shape, 30)
    assert after != before
    assert not np.array_equal(*(descriptor.fit([texture]).histogram(texture, mask) for descriptor in (before, after)))


def test_replace_lets_other_settings_give_way():
    assert Descriptor().replace(variant="ltp") == Descriptor("ltp")
    assert Descriptor("ltp", threshold=9).replace(variant="fuzzy").threshold == 9
    assert Descriptor(points=24, radius=3).replace(variant="fuzzy") == Descriptor("fuzzy", 12, 3)
    assert Descriptor(points=16, radius=2.6).replace(neighborhood="square") == Descriptor(
        radius=3, neighborhood="square"
    )
    with pytest.raises(ValueError, match="cost doubles"):
        Descriptor("fuzzy").replace(points=24)


@given(st.data())
def test_whatever_the_controls_offer_works_and_prints_as_code(data):
    descriptor, image = Descriptor(), np.random.default_rng(0).integers(0, 256, (150, 150))
    for _ in range(8):
        option = data.draw(st.sampled_from(OPTIONS))
        if (domain := option.domain(descriptor.settings)) is not None:
            low = max(domain.low, -9)
            numbers = [domain.default, low, min(low + 6, domain.high)]
            choices = [True, False] if option.kind == "switch" else [(2, 3)] if option.kind == "pair" else numbers
            descriptor = descriptor.replace(
                **{option.name: data.draw(st.sampled_from(list(domain.choices or choices)))}
            )
    assert eval(repr(descriptor)) == descriptor
    if descriptor.plan.sections[-1].bins.stop <= 2**20:
        assert descriptor.fit([image]).histogram(image).sum() == pytest.approx(1)
