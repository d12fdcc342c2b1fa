"""The tabs that take a study apart."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import numpy as np
from PySide6.QtWidgets import QApplication, QTextBrowser

from lbpstudio.experiments.evaluate import Study
from lbpstudio.gui.classify.gallery import class_colors, following_grid, sections_of
from lbpstudio.gui.classify.study_views import ConfusionView, SetMap
from lbpstudio.gui.figures import Figure
from lbpstudio.gui.tables import Column, RowsModel, sortable, table_view
from lbpstudio.gui.theme.palettes import pen
from lbpstudio.gui.views.base import Services, View
from lbpstudio.gui.widgets import button, caption, configured, row
from lbpstudio.gui.widgets.plots import Plot
from lbpstudio.workspace.scoring import Scoring

_CURVES_NAMED = 16


class StudyTab(View):
    """It is filled when it comes into view."""

    def __init__(self, services: Services, title: str, padded: bool = True) -> None:
        super().__init__(services, title, padded)
        self.scoring: Scoring | None = None
        self._stale = True

    @property
    def study(self) -> Study | None:
        return self.scoring.study if self.scoring else None

    def present(self, scoring: Scoring | None) -> None:
        self.scoring, self._stale = scoring, True
        if self.isVisible():
            self.showEvent(None)

    def showEvent(self, event: object) -> None:
        if self._stale:
            self._stale = False
            self.notice.say("")
            self.show_empty("" if self.study else "This appears as soon as there is a score above.")
            if self.study:
                self.fill(self.study)

    def fill(self, study: Study) -> None:
        raise NotImplementedError


class Mistakes(StudyTab):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Mistakes", padded=False)
        self.title_line.hide()
        self.grid = following_grid(services, "Mistakes by class")
        self.column.addWidget(self.grid)

    def fill(self, study: Study) -> None:
        entries = [study.images[n].entry for n in study.evaluation.mistakes]
        self.grid.present(sections_of(self.workspace, entries, self.scoring, whole=False))
        self.show_empty("" if entries else "No mistakes: every tested image got its own class.")


class Confusions(StudyTab):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "What each class was called")
        self.matrix, self.grid = ConfusionView(), following_grid(services, "The images of the chosen cell")
        self.matrix.chosen.connect(self._show_cell)
        self.grid.setFixedHeight(100)
        self.grid.ground = "card"
        self.column.addWidget(self.matrix, 1)
        self.column.addWidget(self.grid)

    def fill(self, study: Study) -> None:
        self.matrix.present(chart := study.confusion)
        self.notice.say("Click a cell for its images.", False)
        wrong = chart.counts * ~np.eye(len(chart.counts), dtype=bool)
        self.matrix.choose(divmod(int((wrong if wrong.any() else chart.counts).argmax()), len(wrong)))

    def _show_cell(self, true: int, predicted: int) -> None:
        assert self.study is not None
        evaluation = self.study.evaluation
        chosen = np.flatnonzero(evaluation.scored & (evaluation.truth == true) & (evaluation.predicted == predicted))
        self.grid.present(
            sections_of(self.workspace, [self.study.images[n].entry for n in chosen], self.scoring, False)
        )

    def figure(self) -> Figure | None:
        return self.study.confusion if self.study else None


class CurvesTab(StudyTab):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Each class against the rest (ROC)")
        self.roc, self.by_k = Plot("False positive rate", "True positive rate"), Plot("k", "Accuracy (%)")
        self.roc.legend_corner = (-4, -4)
        self.column.addLayout(plots := row())
        plots.addWidget(self.roc, 3)
        plots.addWidget(self.by_k, 2)

    def fill(self, study: Study) -> None:
        labels = list(map(str, study.evaluation.roc_curves))
        colors = class_colors(self.workspace, labels)
        self.roc.clear()
        lines = [
            (self.roc.plot(x, y, pen=pen(colors[label], 2)), name)
            for label, (name, (x, y)) in zip(labels, study.roc_chart.series.items(), strict=True)
        ]
        self.roc.name_items(lines if len(lines) <= _CURVES_NAMED else [])
        self.roc.frame((-0.02, 1.02), (-0.02, 1.02))
        votes = study.evaluation.settings.votes
        self.by_k.setVisible(votes)
        self.by_k.draw_lines(study.k_chart if votes else None)
        beside = " Beside it, the accuracy if k references vote." if votes else ""
        self.notice.say(f"The legend gives the area under each curve.{beside}", False)

    def figure(self) -> Figure | None:
        if self.study is None:
            return None
        return self.study.k_chart if self.by_k.underMouse() else self.study.roc_chart


class _Figures(StudyTab):
    def __init__(self, services: Services, title: str, columns: list[Column[Sequence[Any]]]) -> None:
        super().__init__(services, title)
        self.model = RowsModel(self, columns)
        self.column.addWidget(sortable(table_view(self.model, title)), 1)


class ByClass(_Figures):
    def __init__(self, services: Services) -> None:
        styles = {"Class": "", "Images": "", "Precision": ".1%", "Recall": ".1%", "F1": ".3f", "AUC": ".3f"}
        columns = [
            Column[Sequence[Any]](title, itemgetter(n), style=style) for n, (title, style) in enumerate(styles.items())
        ]
        super().__init__(services, "Results by class", columns)
        words = (
            "Precision: the share of those called this class that are of it. Recall: the share of the class that was "
            "found. F1: their harmonic mean. AUC: the area under the ROC curve."
        )
        self.column.addWidget(caption(words, wrap=True))

    def fill(self, study: Study) -> None:
        self.model.fill(list(study.class_table.rows))
        evaluation = study.evaluation
        self.notice.say(f"Balanced accuracy {evaluation.balanced_accuracy:.1%} · kappa {evaluation.kappa:.2f}", False)


class ByGroup(_Figures):
    def __init__(self, services: Services) -> None:
        columns = [Column[Sequence[Any]](title, itemgetter(n)) for n, title in enumerate(("Group", "Images", "Right"))]
        columns += [Column("Class", lambda cells: cells[3] or "several"), Column("Mostly called", itemgetter(4))]
        super().__init__(services, "Results by patient, slide or specimen", columns)

    def fill(self, study: Study) -> None:
        self.model.fill(rows := list(study.group_table.rows))
        self.show_empty("" if rows else "There are no groups yet. Point at them under “Classes and groups…” above.")


class Methods(StudyTab):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "A paragraph for your paper")
        self.text = configured(QTextBrowser(), accessibleName="Methods")
        self.copy = button(
            "Copy", "Copy the paragraph", lambda: QApplication.clipboard().setText(self.text.toPlainText()), "link"
        )
        self.export = button(
            "Export the report…", "A web page, with its figures and tables beside it", self._export, "link"
        )
        self.header.addWidget(self.copy)
        self.header.addWidget(self.export)
        self.column.addWidget(self.text)

    def _export(self) -> None:
        if self.study:
            self.services.exporter.study(self.study)

    def fill(self, study: Study) -> None:
        self.text.setPlainText(study.methods)


class Overview(StudyTab):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Map of the set")
        self.set_map = SetMap(services.thumbnails)
        self.set_map.chosen.connect(lambda entries: self.workspace.show(entries[0]))
        self.column.addWidget(self.set_map)

    def fill(self, study: Study) -> None:
        labels = list(study.map_chart.classes)
        colors = {name: color for name, color in class_colors(self.workspace, labels).items() if name in labels}
        self.set_map.present([study.images[n].entry for n in study.mapped], study.points, labels, colors)
        self.notice.say("Images of like texture lie close together. Click a dot to see its image.", False)

    def figure(self) -> Figure | None:
        return self.study.map_chart if self.study else None
