import numpy as np

from cells import changed, shipped
from hrc_cell.safety.hosts import Hosts, fingerprints
from hrc_cell.safety.stalls import BACKLOG, StallWatch


def test_a_host_that_is_missing_silent_or_just_back_is_a_fault():
    settings = shipped().settings
    hosts, same = Hosts(settings, ["wire_loop", "recorder"]), fingerprints(settings)

    def report(begin, end):
        for now in np.arange(begin, end, 0.05):
            hosts.take(now, ["wire_loop", "recorder", "view"], same)
        return hosts.fault(end)

    hosts.take(0.0, ["wire_loop"], same)
    assert "no host has launched recorder" in hosts.fault(0.0)
    assert report(0, 1) == hosts.fault(1.4) == ""
    assert hosts.fault(1.5) == "the host of wire_loop is silent"
    assert "just come back" in report(9, 8.9 + BACKLOG)
    assert report(8.9 + BACKLOG, 9.1 + BACKLOG) == ""


def test_hosts_must_have_the_same_settings_but_not_the_same_folders(tmp_path):
    def with_photo(folder, **more):
        (photo := tmp_path / folder / "wire.png").parent.mkdir(exist_ok=True)
        photo.touch()
        return changed(sim__wire={"photo": photo, "mm_per_px": 0.5}, **more).settings

    hosts = Hosts(with_photo("a"), ["controller"])
    hosts.take(0.0, ["controller"], fingerprints(with_photo("b")))
    assert hosts.fault(0.0) == ""
    hosts.take(0.1, ["controller"], fingerprints(with_photo("a", safety__lease=0.5)))
    assert "other settings under 'safety'" in hosts.fault(0.1)


def test_a_stall_shows_before_the_loop_turns_again_and_for_as_long_as_dds_may_resend():
    stalls = StallWatch()
    assert not stalls.catches_up(5.0)
    stalls.turn(5.0)
    assert (stalls.catches_up(5.9), stalls.catches_up(7.0)) == (False, True)
    seen = []
    for now in (7.0 + 0.5 * turn for turn in range(10)):
        stalls.turn(now)
        seen.append(stalls.catches_up(now))
    assert seen == 8 * [True] + 2 * [False]
