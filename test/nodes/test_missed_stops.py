from types import SimpleNamespace

import pytest

from hrc_cell.nodes import missed_stops


@pytest.fixture
def hear(monkeypatch):
    """Gives a heartbeat after a pause, to a listener that has counted `stops`."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(missed_stops, "time", clock)
    missed = missed_stops.MissedStops()

    def hear(count, *, after=0.02, latched=False, stops=0, servo=1):
        clock.now += after
        beat = SimpleNamespace(servo_id=servo, latch_count=count, latched=latched)
        return missed.take(beat, stops), missed.up_to_date

    assert hear(1) == (False, True)
    return hear


@pytest.mark.parametrize("news", [{"count": 2}, {"count": 1, "servo": 2}])
def test_a_stop_during_a_freeze_is_found_once_and_before_the_task_may_go_on(hear, news):
    assert hear(1, after=5) == (False, False)  # It has waited in the socket.
    assert hear(**news) == (True, False)
    assert [hear(**news, stops=1) for _ in range(2)] == [(False, False), (False, True)]


def test_a_freeze_with_no_stop_and_a_stop_that_was_seen_count_for_nothing(hear):
    assert not hear(1, after=5)[0]
    assert not hear(2, latched=True, stops=1)[0]
    assert not hear(2, stops=1)[0]
    assert not hear(3, stops=1)[0]
