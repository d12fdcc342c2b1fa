"""The chips that workspaces share. Each keeps its words up to date."""

from collections.abc import Callable
from functools import partial

from lbpstudio.features.color import WithColor
from lbpstudio.gui import names
from lbpstudio.gui.views.base import Services
from lbpstudio.gui.views.class_card import Matching
from lbpstudio.gui.views.operator import OperatorView, RecipeView
from lbpstudio.gui.views.perturb import PerturbationCard
from lbpstudio.gui.views.prepare import Preparation
from lbpstudio.gui.views.regions import Regions
from lbpstudio.gui.widgets import Chip
from lbpstudio.images.perturbation import Perturbation
from lbpstudio.workspace.slide_views import resolution_words
from lbpstudio.workspace.state import Change, Workspace


def following(services: Services, changes: Change, chip: Chip, words: Callable[[], str]) -> Chip:
    services.workspace.listen(changes, lambda: chip.say(words()))
    chip.say(words())
    return chip


def preparation_words(workspace: Workspace, without_channel: str) -> str:
    sample = workspace.current.sample if workspace.current else None
    channels = sample.channels if sample else (None,)
    words = " + ".join(
        f"channel {name}" if isinstance(name, int) else "DAB" if name == "dab" else name or "grey" for name in channels
    )
    words = without_channel if channels == (None,) else words
    facts = (resolution_words(sample), "cropped" if sample.crop else "") if sample else ()
    return " · ".join(filter(None, [words[:1].upper() + words[1:], *facts]))


def preparation_chip(services: Services, of_recipe: bool = False, of_map: bool = False) -> Chip:
    """A map uses an image's color as well, and the recipe may. An operator never does."""
    workspace = services.workspace

    def words() -> str:
        may_use_color = of_map or (of_recipe and isinstance(workspace.settings.extractor, WithColor))
        return preparation_words(workspace, "color, if any" if may_use_color else "grey")

    chip = Chip("What is analyzed", partial(Preparation, services))
    return following(services, Change.CURRENT | Change.MODEL, chip, words)


def regions_chip(services: Services) -> Chip:
    def words() -> str:
        region, total = services.workspace.region, len(services.workspace.regions_on_show)
        return region.title if region else f"Whole image · regions: {total}" if total else "Whole image"

    return following(services, Change.SUBJECT | Change.REGIONS, Chip("Regions", partial(Regions, services)), words)


def operator_chip(services: Services) -> Chip:
    chip = Chip("The operator", partial(OperatorView, services))
    return following(services, Change.OPERATOR, chip, lambda: names.of_descriptor(services.workspace.descriptor))


def recipe_chip(services: Services) -> Chip:
    chip = Chip("The recipe", partial(RecipeView, services))
    return following(services, Change.MODEL, chip, lambda: names.of_recipe(services.workspace.settings))


def matching_chip(services: Services) -> Chip:
    chip = Chip("How images are matched", partial(Matching, services))
    return following(services, Change.MATCHING, chip, lambda: names.of_matching(services.workspace.operator))


def perturbation_chip(services: Services) -> Chip:
    """There only while the image is disturbed."""
    workspace = services.workspace
    chip = Chip("The disturbance", partial(PerturbationCard, services), lambda: workspace.perturb(Perturbation()))
    if not workspace.perturbation:
        chip.hide()
    workspace.listen(Change.SHOWN, lambda: chip.setVisible(bool(workspace.perturbation)))
    return following(services, Change.SHOWN, chip, lambda: names.of_perturbation(workspace.perturbation))
