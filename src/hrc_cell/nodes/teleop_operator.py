"""The `teleop_operator` node: a script that leads a simulated teleoperation, round and round."""

import sys

from hrc_cell.cell.teleop import ROLES
from hrc_cell.errors import HrcError, InputError
from hrc_cell.launching.teleop import teleop_of, unfit_for_a_script
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.haptics_script import attend
from hrc_cell.nodes.runtime import CellNode, run_node
from hrc_cell.nodes.teleop_script import Script
from hrc_cell.sim.operator import routine


class _EndedError(Exception):
    pass


class OperatorNode(CellNode):
    """It engages once. When the session ends, for whatever reason, it lets go and leaves."""

    def __init__(self) -> None:
        super().__init__("teleop_operator")
        roles = [role for role in ROLES if getattr(teleop_of(self.cell), role)]
        if unfit := unfit_for_a_script(self.cell, roles):
            raise InputError(f"{unfit}.")
        self.start_thread(self._work)

    def _tend(self) -> None:
        if self.ending.is_set():
            raise _EndedError

    def _work(self) -> None:
        try:
            with CellClient(self.get_namespace(), self._tend, "operator") as client:
                script = Script(client, self.cell)
                script.get_ready()  # Until a simulation has answered, it has nothing to let go of.
                with script.engaged():
                    haptics = teleop_of(self.cell).haptics
                    if haptics and haptics.lesson:
                        attend(script, haptics.lesson, self.cell.settings.sim.seed)
                    while script.perform(routine()):
                        pass
                    self.get_logger().info(f"the operator leaves: {script.leader.reason}")
        except _EndedError:
            return
        except HrcError as error:
            self.fail(error)
        self.ending.set()


def main() -> int:
    """Run the node."""
    return run_node(OperatorNode)


if __name__ == "__main__":
    sys.exit(main())
