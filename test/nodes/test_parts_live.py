"""Loose parts in a live cell: its gripper, its service and its ground truth."""

import pytest

from hrc_cell.cell.load import build_cell
from hrc_cell.cell.schema import CellFile
from hrc_cell.client import connect
from hrc_cell.msg import SimPart, SimParts
from hrc_cell.nodes import convert
from hrc_cell.robot.frames import transform
from hrc_cell.srv import ChangeSimParts
from live import launched, patient
from loose import PARALLEL, TOP, bench, down

X, Y = 0.5, 0.1


def change(live, **fields):
    service = live.client.service("sim/change_parts", ChangeSimParts)
    live.until(service.service_is_ready)
    answer = service.call_async(ChangeSimParts.Request(**fields))
    live.until(answer.done)
    return answer.result()


def test_a_part_is_added_lifted_shaken_loose_and_removed(tmp_path):
    cell = build_cell(CellFile.model_validate(patient(bench(PARALLEL))), "bench")
    with launched(tmp_path, cell) as live:
        live.client.watch(SimParts, "sim/parts")
        block = SimPart(kind="block", pose=convert.pose(transform((X, Y, TOP + 0.005))))
        refused = change(live, add=[block, SimPart(kind="blok")])
        assert (refused.success, "nearest is 'block'" in refused.message) == (False, True)
        (number,) = change(live, add=[block]).numbers
        live.client.reset_simulation()
        with connect(live.client.node.get_namespace()) as client:
            arm = client.arm()
            arm.move(down(X, Y, 0.06))
            arm.move_linear(down(X, Y, 0.008))
            assert arm.grip(force=80).holds
            arm.move_linear(down(X, Y, 0.06))
            live.until(lambda: live.latest("sim/parts").parts[0].pose.position.z > TOP + 0.045)
            truth = live.latest("sim/parts")
            assert [(part.number, part.held_by) for part in truth.parts] == [(number, "arm")]
            assert truth.gaps[0] == pytest.approx(0.03, abs=0.001)
            assert (truth.strikes, round(truth.greatest_grip_force, -1)) == (0, 80)
            assert change(live, slip="arm").success
            live.until(lambda: not arm.read("DI0"))
        live.until(lambda: live.latest("sim/parts").parts[0].pose.position.z < TOP + 0.001)
        assert not change(live, slip="arm").success
        assert change(live, remove_all=True).success
        live.until(lambda: not live.latest("sim/parts").parts)
