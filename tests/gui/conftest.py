import gc

import pytest
from PySide6.QtCore import QEvent, QSettings

from lbpstudio.gui.window import MainWindow
from tests.gui.driver import Driver


@pytest.fixture
def app(qtbot, qapp, tmp_path):
    window = MainWindow(QSettings(str(tmp_path / "preferences.ini"), QSettings.Format.IniFormat))
    window.showNormal()
    window.resize(1366, 740)
    qtbot.waitExposed(window)
    yield Driver(window, qtbot)
    window.close()
    assert window.runner.pool.activeThreadCount() == 0
    window.deleteLater()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()


@pytest.fixture
def photo_app(app):
    app.click(app.window.welcome.photographs)
    return app
