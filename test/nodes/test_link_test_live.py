"""The link test moves only a ready arm, only when told to, and leaves it stopped if cut short."""

import json
import signal
from pathlib import Path

import numpy as np
import pytest

from cells import changed
from hrc_cell.cli.robot_link_test import _simulated
from hrc_cell.errors import RefusedError
from hrc_cell.identify.link_test.path import plan_test
from hrc_cell.nodes.link_test import LinkTest
from live import PATIENT, hrc, launched

SHORT = ("robot", "link-test", "--move-mm", 0, 0, -10, "--json")


def test_in_a_running_cell(tmp_path):
    cell = changed("open_floor", robot="yumi", **PATIENT)
    with launched(tmp_path, cell) as live:
        namespace, before = live.client.node.get_namespace(), live.joints()
        command = *SHORT, "--running", "--namespace", namespace, "--arm", "right"
        limb = cell.limb("left")
        test = LinkTest(live.client, cell, limb)
        with pytest.raises(RefusedError, match="reset"):
            test.resting_pose()
        live.state_is("latched")

        live.client.reset_simulation()
        declined = hrc(*command, input="n\n", cwd=tmp_path)
        assert declined.returncode == 1
        assert "The right arm will move" in declined.stderr
        assert "10 mm, DOWN" in declined.stderr
        assert live.joints() == pytest.approx(before, abs=1e-3)
        assert not list(tmp_path.glob("runs/link_test*"))

        done = hrc(*command, input="y\n", cwd=tmp_path)
        result = json.loads(done.stdout)
        assert (result["completed"], result["simulated"], result["arm"]) == (True, True, "right")
        assert (result["has_torques"], result["corner_error_mm"] < 1) == (False, True)
        assert "gives no joint torques" in " ".join(done.stderr.split())
        assert done.returncode == (not result["passed"])
        assert all(Path(result[file]).stat().st_size for file in ("table", "picture"))

        plan = plan_test(cell, limb, test.resting_pose(), (0.1, 0, 0), 0.015)
        with pytest.raises(RefusedError, match="has moved"):
            test.play(plan._replace(start=plan.start + 0.01), lambda _: None)

        sent = []

        def interrupt(done):
            if done > 0.1 and not sent:
                sent.append(done)
                signal.raise_signal(signal.SIGINT)

        with pytest.raises(KeyboardInterrupt):
            test.play(plan, interrupt)
        live.state_is("latched", "safety/stop")
        live.client.reset_simulation()
        start = test.resting_pose()
        assert np.abs(start - plan.start).max() > 1e-3


def test_a_pause_ends_the_test_so_that_the_arm_does_not_go_on_by_itself(tmp_path):
    cell = changed("wire_bench", wire=None, **PATIENT)
    with launched(tmp_path, cell) as live:
        test = LinkTest(live.client, cell, cell.limb())
        live.client.reset_simulation()
        plan = plan_test(cell, cell.limb(), test.resting_pose(), (0, 0, 0.2), 0.005)
        asked = []
        run = test.play(plan, lambda _: asked or asked.append(live.client.trigger("sim/walk_in")))
        assert "protective field" in run.ending
        live.state_is("latched", "safety/stop")


def test_a_rehearsal_takes_the_address_out_of_a_real_cell(tmp_path):
    real = {"arms__0__driver": "rsi", "arms__0__robot_ip": "127.86.0.2"}
    cell = changed("open_floor", robot="kr6", **real, **PATIENT)
    (tmp_path / "real.yaml").write_text(cell.to_yaml())
    arm = _simulated(str(tmp_path / "real.yaml"), "", "").arm
    assert (arm.driver, arm.simulated, arm.robot_ip) == ("rsi", True, "")
    assert _simulated("", "", "egm").wrench_source == "motor_torque"
    done = hrc(*SHORT, "--cell", "real.yaml", "--driver", "sim", cwd=tmp_path)
    result = json.loads(done.stdout)
    assert (result["simulated"], result["driver"], result["completed"]) == (True, "sim", True)
    assert "SIMULATED" in done.stderr
    assert "simulated" in Path(result["picture"]).parent.name
