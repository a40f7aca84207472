from types import SimpleNamespace

import pytest

from hrc_cell.servo.plug import Plug


def news_after_waiting(seconds):
    driver = SimpleNamespace(connect=lambda _: True, read=lambda _: None, answers=list)
    driver.speed, driver.trouble = 1.0, "the cable is out"
    plug = Plug(driver, None, iter([5.0, 5.0 + seconds]).__next__)
    assert plug.read(0.06) is None
    return plug.news()[0][0]


@pytest.mark.parametrize("seconds", [0.0, 0.061])
def test_a_wait_that_ends_in_time_blames_the_robot(seconds):
    assert news_after_waiting(seconds) == "the cable is out"


def test_a_wait_that_ends_late_names_the_pc():
    assert news_after_waiting(0.101).endswith("this PC has stalled: the servo woke 41 ms late")
