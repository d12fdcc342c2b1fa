"""What is open, what is selected, and how it is to be analyzed."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from enum import Enum, Flag, auto
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from lbpstudio.images.perturbation import Perturbation
from lbpstudio.models.settings import Settings
from lbpstudio.patterns.extractor import PatternExtractor
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.project.project import Project
from lbpstudio.runtime.cache import ResultCache
from lbpstudio.workspace.views import first_map

if TYPE_CHECKING:
    from lbpstudio.models.model import Model

_UNDO_STEPS = 100


class Step(Enum):
    """A kind of step that can be undone. Its value is its name in the Edit menu."""

    OPEN = "opening"
    OPEN_PAGES = "opening pages"
    TURN_PAGE = "change of page"
    CLOSE = "closing images"
    RELINK = "relinking"
    CLASSES = "classes"
    COLOR = "color"
    PREPARE = "preparation"
    ADD_REFERENCES = "adding references"
    REMOVE_REFERENCES = "removing references"
    ADD_REGION = "adding a region"
    CHANGE_REGION = "changing a region"
    REMOVE_REGION = "removing a region"
    PAINT = "brush stroke"
    REMOVE_CLASS = "removing a class"
    RECIPE = "change of recipe"
    OPERATOR = "change of operator"
    WINDOW = "window size"
    SPECKS = "removal of specks"
    SPLITTER = "evaluation"
    MEASURING = "choice in Measure"
    LESSON = "lesson step"


_HANDWORK = (Step.CLASSES, Step.PREPARE)  # these count as unsaved work


class Change(Flag):
    IMAGES = auto()
    REGIONS = auto()
    CLASSES = auto()  # the known classes of images and regions, and their colors
    REFERENCES = auto()
    OPERATOR = auto()  # its descriptor
    MATCHING = auto()  # the rest of the operator, or whether the class card uses the recipe instead
    DESCRIPTOR = auto()  # of the recipe
    CLASSIFIER = auto()  # distance, k and the handling of scale
    MODEL_FILE = auto()
    WINDOW = auto()  # or the size of specks
    LABEL_NAMES = auto()
    SPLITTER = auto()
    MEASURING = auto()
    CURRENT = auto()  # the image on show
    SHOWN = auto()  # the current image or its perturbation
    SUBJECT = auto()  # the shown image or the selected region
    SELECTION = auto()
    PART = auto()
    BINS = auto()
    PINNED = auto()
    HISTORY = auto()  # the project, or where it is saved
    MODEL = DESCRIPTOR | CLASSIFIER | REFERENCES


class Side(NamedTuple):
    """One side of a comparison."""

    entry: Entry
    descriptor: PatternExtractor
    part: int


class Pinned(NamedTuple):
    """Side A of a comparison. What is None follows side B, without its perturbation."""

    entry: Entry | None = None
    descriptor: PatternExtractor | None = None
    part: int = 0


class ModelFile(NamedTuple):
    path: Path
    model: "Model"


class Workspace:
    """Changed only through its methods, on one thread. Its values are immutable and can be handed to jobs."""

    def __init__(self) -> None:
        self.project = self._saved = Project()
        self._handmade = False  # whether there are unsaved corrections, or recovered work
        self.generation = 0  # counts the projects that were started
        self.path: Path | None = None
        self.current: Entry | None = None
        self.region: Entry | None = None  # the selected one, of the current image
        self.shown: Entry | None = None  # the current image, perturbed
        self.selection: tuple[Entry, ...] = ()
        self.perturbation = Perturbation()
        self.part = 0  # the position, among the descriptor's parts, of the one on show
        self.bins: frozenset[int] = frozenset()  # the labels of that part that are lit
        self.pinned = Pinned()
        self.class_by_recipe = False  # whether the class of the image on show comes from the recipe
        self.model_file: ModelFile | None = None  # while one is open, Classify uses it instead of the recipe
        self.cache = ResultCache()
        self.past: deque[tuple[Step, Project]] = deque(maxlen=_UNDO_STEPS)
        self.future: list[tuple[Step, Project]] = []
        self._gesture: Hashable = None
        self._listeners: list[tuple[Change, Callable[[], None]]] = []

    def listen(self, changes: Change, listener: Callable[[], None]) -> None:
        self._listeners.append((changes, listener))

    def _announce(self, change: Change) -> None:
        if change & Change.CURRENT:
            change |= Change.SHOWN
        if change & Change.SHOWN:
            change |= Change.SUBJECT
            self.shown = self.current
            if self.current and self.perturbation and self.current.sample.dimensions == 2:
                self.shown = self.current.amended(perturbation=self.perturbation)
        for changes, listener in list(self._listeners):
            if change & changes:
                listener()

    @property
    def images(self) -> tuple[Entry, ...]:
        return self.project.images

    @property
    def references(self) -> tuple[LabelledImage, ...]:
        return self.project.references

    @property
    def settings(self) -> Settings:
        return self.project.settings

    @property
    def operator(self) -> Settings:
        return self.project.operator

    @property
    def descriptor(self) -> PatternExtractor:
        """The one whose label maps are on show."""
        return self.operator.patterns

    @property
    def class_settings(self) -> Settings:
        return self.settings if self.class_by_recipe else self.operator

    @property
    def subject(self) -> Entry | None:
        """What the histogram, the scale and the classification are of."""
        return self.shown if self.perturbation else self.region or self.current

    @property
    def regions_on_show(self) -> list[Entry]:
        return [region for region in self.project.regions if self.current and region.image == self.current.image]

    def class_of(self, entry: Entry) -> str:
        return self.project.class_of(entry)

    # The project and its history

    @property
    def unsaved(self) -> bool:
        """Before the first save, opening images and changing settings do not count as unsaved work."""
        now, then = self.project, self._saved
        if self._handmade or self.path is not None or now is then:
            return self._handmade or now is not then
        pasted = any(entry.sample.path is None for entry in now.images)
        return pasted or (now.references, now.regions) != (then.references, then.regions)

    def start(self, project: Project, path: Path | None = None, saved: bool = True) -> None:
        """Replace the project, and clear the undo history."""
        self.past.clear()
        self.future.clear()
        self.path, self._saved, self._gesture = path, project, None
        self._handmade, self.generation = not saved, self.generation + 1
        self.current, self.region, self.pinned, self.perturbation = None, None, Pinned(), Perturbation()
        self._install(project, project.images[0] if project.images else None, Change.CURRENT | Change.PINNED)
        self.use_model(None)

    def mark_saved(self, project: Project, path: Path | None) -> None:
        self._saved, self.path, self._handmade = project, path, False
        self._announce(Change.HISTORY)

    def commit(self, step: Step, project: Project, show: Entry | None = None, gesture: Hashable = None) -> None:
        """One step that can be undone. Commits in a row with the same `gesture`, such as a drag's, are one step."""
        if project != self.project:
            if gesture is None or gesture != self._gesture:
                self.past.append((step, self.project))
            self.future.clear()
            self._gesture, self._handmade = gesture, self._handmade or step in _HANDWORK
            self._install(project, show)
        elif show is not None:
            self.show(show)

    def complete(self, project: Project, show: Entry) -> None:
        """Add to the last step what it had to leave open."""
        self._install(project, show)

    def undo(self) -> None:
        self._travel(self.past, self.future)

    def redo(self) -> None:
        self._travel(self.future, self.past)

    def _travel(self, source: "deque[tuple[Step, Project]] | list[tuple[Step, Project]]", target: Any) -> None:
        if source:
            step, project = source.pop()
            target.append((step, self.project))
            self._gesture = None
            self._install(project, None if self.images or not project.images else project.images[0])

    def _install(self, project: Project, show: Entry | None, change: Change = Change.HISTORY) -> None:
        old, self.project = self.project, project
        for flag, differs in (
            (Change.HISTORY, True),
            (Change.IMAGES, old.images != project.images),
            (Change.REGIONS, old.regions != project.regions),
            (Change.REFERENCES, old.references != project.references),
            (Change.CLASSES, old.classes is not project.classes or old.colors != project.colors),
            (Change.WINDOW, (old.window, old.smallest) != (project.window, project.smallest)),
            (Change.LABEL_NAMES, old.label_names != project.label_names),
            (Change.SPLITTER, old.splitter != project.splitter),
            (Change.MEASURING, old.measuring != project.measuring),
            (Change.DESCRIPTOR, old.settings.descriptor != self.settings.descriptor),
            (Change.CLASSIFIER, replace(old.settings, descriptor=self.settings.descriptor) != self.settings),
            (Change.OPERATOR, old.operator.descriptor != self.operator.descriptor),
            (Change.MATCHING, replace(old.operator, descriptor=self.operator.descriptor) != self.operator),
        ):
            change |= flag if differs else Change(0)
        if change & Change.OPERATOR:
            before, after = (
                [part for _, part in settings.patterns.plan.parts.values()]
                for settings in (old.operator, self.operator)
            )
            if [part.name for part in before] != [part.name for part in after]:
                self.part = first_map(self.descriptor)
            if before != after:
                self.bins, change = frozenset(), change | Change.BINS
        if change & Change.IMAGES and self.selection:
            chosen = {entry.identity for entry in self.selection}
            self.selection = tuple(entry for entry in self.images if entry.identity in chosen)
            change |= Change.SELECTION
        wanted = show or self.region or self.current
        if show is not None or change & (Change.IMAGES | Change.REGIONS | Change.REFERENCES):
            change |= self._focus(wanted, old)
        self._announce(change)

    def _focus(self, wanted: Entry | None, old: Project) -> Change:
        """Point at this entry as the project now has it, or at its neighbor in the list if it is gone."""
        current = region = None
        if wanted is not None:
            region = next((entry for entry in self.project.regions if entry.identity == wanted.identity), None)
            whole = (
                *([self.current] if self.current and old.images is self.images and self.current in self.images else []),
                *self.images,
                *(entry for entry, _ in self.references),
            )
            current = next((entry for entry in whole if entry.image == wanted.image and not entry.region), None)
            if current is None and region is not None:
                current = Entry(replace(region.sample, mask=None), region.name)
            if current is None and self.images:
                position = next((n for n, entry in enumerate(old.images) if entry.image == wanted.image), 0)
                current = self.images[min(position, len(self.images) - 1)]
        change = Change(0)
        if current is not self.current:
            change = Change.CURRENT
        elif region is not self.region:
            change = Change.SUBJECT
        self.current, self.region = current, region
        return change

    # What is on show

    def show(self, entry: Entry | None) -> None:
        """An image, or a region with its image."""
        self._announce(self._focus(entry, self.project))

    def select(self, entries: Iterable[Entry]) -> None:
        if (entries := tuple(entries)) != self.selection:
            self.selection = entries
            self._announce(Change.SELECTION)

    def perturb(self, perturbation: Perturbation) -> None:
        if perturbation != self.perturbation:
            self.perturbation = perturbation
            self._announce(Change.SHOWN)

    def show_part(self, position: int) -> None:
        self.part, self.bins = min(position, len(self.descriptor.parts) - 1), frozenset()
        self._announce(Change.PART | Change.BINS)

    def light(self, bins: Iterable[int]) -> None:
        self.bins = frozenset(bins)
        self._announce(Change.BINS)

    @property
    def sides(self) -> tuple[Side, Side] | None:
        """A and B."""
        if self.subject is None or self.current is None:
            return None
        entry, descriptor, part = self.pinned
        first = Side(entry or self.current, self.descriptor, self.part)
        if descriptor is not None:
            first = Side(first.entry, descriptor, min(part, len(descriptor.parts) - 1))
        return first, Side(self.subject, self.descriptor, self.part)

    def pin(self) -> None:
        """Make side A what is on show."""
        self.set_pinned(entry=self.subject, descriptor=self.descriptor, part=self.part)

    def set_pinned(self, **changes: Any) -> None:
        self.pinned = self.pinned._replace(**changes)
        self._announce(Change.PINNED)

    def classify_by_recipe(self, by_recipe: bool) -> None:
        self.class_by_recipe = by_recipe
        self._announce(Change.MATCHING)

    # Settings

    def configure(self, **changes: Any) -> None:
        """Change fields of the recipe."""
        self.commit(
            Step.RECIPE, replace(self.project, settings=replace(self.settings, **changes)), gesture=tuple(changes)
        )

    def adopt(self, settings: Settings) -> None:
        self.commit(Step.RECIPE, replace(self.project, settings=settings))

    def use_model(self, model_file: ModelFile | None) -> None:
        if model_file is not self.model_file:
            self.model_file = model_file
            self._announce(Change.MODEL_FILE)

    def configure_operator(self, **changes: Any) -> None:
        project = replace(self.project, operator=replace(self.operator, **changes))
        self.commit(Step.OPERATOR, project, gesture=(Step.OPERATOR, *changes))

    def adopt_operator(self, settings: Settings) -> None:
        self.commit(Step.OPERATOR, replace(self.project, operator=settings))

    def set_window(self, side: int | None) -> None:
        self.commit(Step.WINDOW, replace(self.project, window=side), gesture="window")

    def set_smallest(self, pixels: int) -> None:
        self.commit(Step.SPECKS, replace(self.project, smallest=pixels), gesture="smallest")

    def set_measuring(self, **changes: Any) -> None:
        project = replace(self.project, measuring=self.project.measuring._replace(**changes))
        self.commit(Step.MEASURING, project, gesture=(Step.MEASURING, *changes))

    def set_splitter(self, **changes: Any) -> None:
        self.commit(
            Step.SPLITTER,
            replace(self.project, splitter=self.project.splitter._replace(**changes)),
            gesture=tuple(changes),
        )
