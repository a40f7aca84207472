"""Jobs that start jobs, on a clock with no cell behind it."""

import itertools
import math

import pytest

from hrc_cell.errors import CancelledError
from hrc_cell.scripting.jobs import Job, LockStep, cancel_all

pytestmark = pytest.mark.timeout(20)


@pytest.fixture
def clock():
    return LockStep(itertools.count().__next__, lambda: None)


def start(clock, work):
    return Job(clock, work, lambda: None)


def for_ever(clock):
    clock.wait(lambda: False, math.inf)


def test_a_cancel_reaches_past_a_job_that_has_ended(clock):
    inner = []

    def outer():
        start(clock, lambda: inner.append(start(clock, lambda: for_ever(clock)))).result()
        for_ever(clock)

    job = start(clock, outer)
    clock.wait(lambda: False, 20)
    job.cancel()
    assert (inner[0].cancelled, inner[0].done) == (True, True)


def test_a_cancelled_job_starts_nothing(clock):
    late, ran = [], []

    def outer():
        try:
            for_ever(clock)
        finally:
            late.append(start(clock, lambda: ran.append("a move")))

    job = start(clock, outer)
    clock.wait(lambda: False, 5)
    job.cancel()
    assert late[0].done
    with pytest.raises(CancelledError):
        late[0].result()
    assert not ran


def test_two_jobs_that_each_stop_all_do_not_wait_for_each_other(clock):
    def careful():
        try:
            for_ever(clock)
        finally:
            cancel_all(clock, list(clock.jobs))

    jobs = [start(clock, careful) for _ in range(2)]
    clock.wait(lambda: False, 5)
    jobs[0].cancelled = True
    assert clock.wait(lambda: all(job.done for job in jobs), 50)
