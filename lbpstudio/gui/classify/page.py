"""The images by class, one score, and the reason for each mistake."""

from functools import partial

from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from lbpstudio.gui import names
from lbpstudio.gui.classify.gallery import Gallery
from lbpstudio.gui.classify.improve import ImproveTab
from lbpstudio.gui.classify.new_images import NewImages
from lbpstudio.gui.classify.recipe import Recipe, Testing, testing_words
from lbpstudio.gui.classify.score import ScoreCard
from lbpstudio.gui.classify.tabs import ByClass, ByGroup, Confusions, CurvesTab, Methods, Mistakes, Overview, StudyTab
from lbpstudio.gui.classify.why import Why
from lbpstudio.gui.shell.page import Page
from lbpstudio.gui.views.base import Services, View
from lbpstudio.gui.views.chips import following, preparation_chip, preparation_words
from lbpstudio.gui.widgets import Chip, button, column, configured, plain_label, splitter
from lbpstudio.project.words import some
from lbpstudio.workspace.scoring import Scoring
from lbpstudio.workspace.state import Change


class ModelFacts(View):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "The open model")
        self.setMinimumWidth(420)
        self.column.addWidget(text := plain_label())
        self._text = text

    def showEvent(self, event: object) -> None:
        if (model_file := self.workspace.model_file) is not None:
            path, model = model_file
            lines = str(path), names.of_recipe(model.settings), f"Classes: {some(list(map(str, model.classes)), 20)}"
            self._text.setText("\n\n".join([*lines, model.test["summary"] if model.test else "It records no test."]))
            self.window().adjustSize()


class ClassifyPage(Page):
    id = "classify"
    without_images = (
        "With a folder for each class, you get a score and see the mistakes. A saved model can be dropped too."
    )
    samples = "tissue"

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        workspace, recipe = self.workspace, Chip("The recipe", partial(Recipe, services))
        self._opened: object = None  # the project, and whether a model stands in for its recipe
        self._first_mistake_for: object = None
        self.add_chips(
            preparation=preparation_chip(services, of_recipe=True),
            recipe=following(services, Change.MODEL, recipe, lambda: names.of_recipe(workspace.settings)),
            test=Chip("How it is tested", partial(Testing, services)),
            model=Chip("The open model", partial(ModelFacts, services), partial(workspace.use_model, None)),
        )
        self.improve_button = button("Improve", "Try other recipes against this one", self._improve, "accent")
        self.save_button = button(
            "Save model…",
            "A file that classifies new images by itself (Ctrl+Shift+M)",
            services.exporter.model,
            "primary",
        )
        self.put_away = button("Put the model away", "Go back to the recipe", partial(workspace.use_model, None))
        for tool in (self.improve_button, self.save_button, self.put_away):
            self.tools.addWidget(tool)

        self.score, self.why, self.gallery = ScoreCard(services), Why(services), Gallery(services)
        self.mistakes, self.confusion, self.curves = Mistakes(services), Confusions(services), CurvesTab(services)
        self.classes, self.groups, self.methods = ByClass(services), ByGroup(services), Methods(services)
        self.overview, self.new_images, self.search = Overview(services), NewImages(services), ImproveTab(services)
        self.tabs = configured(QTabBar(), accessibleName="Views of the result", expanding=False)
        self._views = QStackedWidget()
        for title, view in (
            ("Images", self.gallery),
            ("Mistakes", self.mistakes),
            ("Confusion", self.confusion),
            ("Curves", self.curves),
            ("Classes", self.classes),
            ("Groups", self.groups),
            ("Methods", self.methods),
            ("Overview", self.overview),
            ("New images", self.new_images),
            ("Improve", self.search),
        ):
            self.tabs.addTab(title)
            self._views.addWidget(view)
            if not isinstance(view, ImproveTab):
                self.score.scored.connect(view.present)
        self.tabs.currentChanged.connect(self._views.setCurrentIndex)
        self.score.scored.connect(self._scored)
        left = QWidget()
        left.setLayout(column(self.score, self.tabs, self._views, grow=self._views))
        self.set_body(splitter({left: 908, self.why: 366}))
        workspace.listen(Change.MODEL_FILE, self._check_empty)
        workspace.listen(Change.MODEL_FILE | Change.SPLITTER | Change.MODEL | Change.CURRENT, self._name_things)
        self._name_things()

    def _check_empty(self) -> None:
        super()._check_empty()
        if self.workspace.model_file is not None:
            self._stack.setCurrentIndex(0)

    def open_tab(self, view: QWidget) -> None:
        self.tabs.setCurrentIndex(self._views.indexOf(view))

    def _improve(self) -> None:
        self.open_tab(self.search)
        self.search.open("improve")
        if self.search.improve.settled and self.search.improve.result is None:
            self.search.improve.start()

    def _name_things(self) -> None:
        model_file, scoring, study = self.workspace.model_file, self.score.result, self.score.study
        for widget in (self.chips["recipe"], self.chips["test"], self.improve_button, self.save_button):
            widget.setVisible(model_file is None)
        for widget in (self.chips["model"], self.put_away):
            widget.setVisible(model_file is not None)
        if (arrow := self._chip_row.itemAt(self._chip_row.indexOf(self.chips["test"]) - 1)) and (
            sign := arrow.widget()
        ):
            sign.setVisible(model_file is None)
        self.chips["model"].say(f"Model: {model_file.path.name}" if model_file else "")
        kept = " · groups kept whole" if study and study.evaluation.grouped else ""
        self.chips["test"].say(testing_words(self.workspace) + kept)
        if scoring and (study or model_file):
            analyzed = "color" if scoring.in_color else "grey"
        else:
            analyzed = "color, if any" if self.workspace.settings.color else "grey"
        self.chips["preparation"].say(preparation_words(self.workspace, analyzed))
        for position in range(self.tabs.count()):
            if isinstance(self._views.widget(position), StudyTab | ImproveTab):
                self.tabs.setTabVisible(position, model_file is None)
        if self._opened != (opened := (self.workspace.generation, model_file is None)):
            self._opened = opened
            self.gallery.filter.clear()
            self.open_tab(self.gallery if model_file is None else self.new_images)
        has_classes = any(self.workspace.project.classes.values())
        for tool in (self.improve_button, self.save_button):
            tool.setEnabled(has_classes)

    def _scored(self, scoring: Scoring | None) -> None:
        study, workspace = scoring.study if scoring else None, self.workspace
        for view, title, count in (
            (self.mistakes, "Mistakes", len(study.evaluation.mistakes) if study else 0),
            (self.new_images, "New images", len(self.new_images.model.rows)),
        ):
            self.tabs.setTabText(self._views.indexOf(view), f"{title} ({count:,})" if count else title)
        self._name_things()
        self.why.present(scoring)
        # A set's first score opens on a mistake, unless the user has already turned to some image.
        if study and len(study.evaluation.mistakes) and self._first_mistake_for != workspace.generation:
            self._first_mistake_for = workspace.generation
            if workspace.images[:1] == (workspace.current,) and not (workspace.region or self.gallery.grid.selected):
                workspace.show(study.images[study.evaluation.mistakes[0]].entry)
                self.gallery.present(scoring)
                self.gallery.grid.reveal_cursor()
