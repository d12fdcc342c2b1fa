import threading

import pytest
from PySide6.QtCore import QThread

from lbpstudio.gui.jobs import JobRunner
from lbpstudio.runtime.cache import ResultCache
from lbpstudio.runtime.tasks import check_cancelled


def until_cancelled():
    while True:
        check_cancelled()
        threading.Event().wait(0.001)


@pytest.fixture
def runner(qapp):
    runner = JobRunner(ResultCache(10**6))
    yield runner
    runner.close()


def test_the_running_job_is_painted_and_only_the_newest_follows(qtbot, runner, monkeypatch):
    monkeypatch.setattr("lbpstudio.gui.jobs._PATIENCE_MS", 10**6)
    channel, gate, delivered = runner.channel(), threading.Event(), []
    channel.finished.connect(lambda result: delivered.append((result, channel.busy)))
    channel.request(lambda: gate.wait() and 0)
    for n in range(1, 9):
        channel.request(lambda n=n: n)
    gate.set()
    qtbot.waitUntil(lambda: not runner.busy)
    assert delivered == [(0, True), (8, False)]


def test_a_slow_outdated_job_gives_way(qtbot, runner):
    channel = runner.channel()
    channel.request(until_cancelled)
    with qtbot.waitSignal(channel.finished) as finished:
        channel.request(threading.get_ident)
    assert finished.args != [threading.get_ident()]


def test_long_jobs_leave_room_for_a_quick_one_and_close_cleanly(qtbot, runner):
    for _ in range(6):
        runner.channel().request(until_cancelled)
    quick = runner.channel()
    with qtbot.waitSignal(quick.finished):
        quick.request(list)
    runner.close()
    assert runner.pool.activeThreadCount() == 0


def test_a_job_that_waits_its_turn_is_replaced_by_a_newer_and_is_not_lost_on_closing(runner, monkeypatch):
    monkeypatch.setattr("lbpstudio.gui.jobs._TURN_SECONDS", 10**6)
    for _ in range(QThread.idealThreadCount()):
        runner.channel().request(until_cancelled)
    channel, done = runner.channel(), []
    for n in range(3):
        channel.request(lambda n=n: done.append(n))
    assert (done, channel.busy) == ([], True)
    runner.close()
    assert done == [2]


def test_a_cancelled_panel_stays_stale_and_can_start_again(photo_app, monkeypatch):
    app, panel = photo_app, photo_app.viewer.map
    with monkeypatch.context() as patch:
        patch.setattr(panel, "work", lambda: until_cancelled)
        panel.refresh()
    app.wait(lambda: app.window.status.activity.text() == "Labelling…")
    assert app.window.status.cancel_button.isVisible()
    app.click(app.window.status.cancel_button)
    assert panel.badge.isVisible()
    app.click(panel.retry)
    assert not panel.stale
    assert not panel.message
