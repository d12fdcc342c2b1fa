import gc

import pytest
from PySide6.QtCore import QEvent, QSettings

from lbpstudio.gui.window import MainWindow
from lbpstudio.models.settings import PRESETS
from lbpstudio.runtime.cache import ResultCache
from lbpstudio.workspace import edits
from tests.gui.driver import Driver


@pytest.fixture(scope="session")
def shared_cache():
    """So that the samples are described once, and not for each test."""
    return ResultCache()


@pytest.fixture
def launch(qtbot, qapp, tmp_path, shared_cache, monkeypatch):
    monkeypatch.setattr("lbpstudio.workspace.state.ResultCache", lambda: shared_cache)
    windows = []
    gc.freeze()  # or each collection would go through all the libraries' objects

    def start():
        window = MainWindow(
            QSettings(str(tmp_path / "preferences.ini"), QSettings.Format.IniFormat), tmp_path / "recovery"
        )
        windows.append(window)
        window.showNormal()
        window.resize(1366, 768)
        qtbot.waitExposed(window)
        return Driver(window, qtbot)

    yield start
    for window in windows:
        window.workspace.mark_saved(window.workspace.project, None)
        window.close()
        assert window.runner.pool.activeThreadCount() == 0
        window.deleteLater()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    gc.unfreeze()


@pytest.fixture
def app(launch):
    return launch()


@pytest.fixture
def photo_app(app):
    app.click(app.window.page.samples_shown["photographs"])
    return app


@pytest.fixture
def tissue_app(app):
    """Each class's first two tiles are references. The recipe is the quick one."""
    app.workspace.adopt(PRESETS["fast"].settings)
    app.click(app.window.page.samples_shown["tissue"])
    workspace = app.workspace
    edits.add_references(workspace, [tile for tile in workspace.project.labelled if "-3" not in tile.entry.name])
    workspace.mark_saved(workspace.project, None)
    app.bring_up("viewer")
    return app
