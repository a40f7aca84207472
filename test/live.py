"""A cell that `hrc launch` has started, and a client of it. Tests wait for conditions."""

import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import numpy as np
import psutil
from control_msgs.action import FollowJointTrajectory
from sensor_msgs.msg import JointState

from hrc_cell.msg import SafetyState, SimTruth, StepLog
from hrc_cell.nodes import convert
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.runtime import LATCHED, LOG

HRC = [sys.executable, "-m", "hrc_cell.cli"]
PATIENCE = 60.0
PATIENT = {"safety__lease": 0.5, "arms__0__servo__longest_gap": 0.1, "arms__0__cartesian": False}
_numbers = count()


class Live:
    def __init__(self, client, launcher, log):
        self.client, self.launcher, self.log = client, launcher, log
        self.steps, self._actions = [], {}
        client.watch(JointState, "joint_states")
        client.watch(SimTruth, "sim/truth")
        client.watch(SafetyState, "safety/state", LATCHED)
        client.watch(StepLog, "arm/steps", LOG, self.steps.append)

    def until(self, condition, what="the cell"):
        try:
            self.client.wait(condition, what, PATIENCE)
        except Exception as error:
            raise AssertionError(f"{error}\n{self.log.read_text()[-3000:]}") from error

    def latest(self, topic):
        self.until(lambda: topic in self.client.latest, topic)
        return self.client.latest[topic]

    def fresh(self, topic, messages=2):
        """Let that many messages come, and return the last."""
        for _ in range(messages):
            old = self.latest(topic)
            self.until(lambda: self.client.latest[topic] is not old, topic)  # noqa: B023
        return self.latest(topic)

    def joints(self):
        state = self.fresh("joint_states")
        return dict(zip(state.name, state.position, strict=True))

    def state_is(self, state, reason=""):
        self.until(
            lambda: (s := self.latest("safety/state")).state == state and reason in s.reason,
            f"{state}: {reason}",
        )

    def send(self, waypoints, arm="arm", feedback=None, **fields):
        """Returns the goal's handle."""
        if arm not in self._actions:
            name = f"{arm}/follow_joint_trajectory"
            self._actions[arm] = self.client.action(FollowJointTrajectory, name)
        self.until(self._actions[arm].server_is_ready)
        trajectory = (
            waypoints if hasattr(waypoints, "points") else convert.joint_trajectory(waypoints)
        )
        goal = FollowJointTrajectory.Goal(trajectory=trajectory, **fields)
        sent = self._actions[arm].send_goal_async(goal, feedback)
        self.until(sent.done)
        return sent.result()

    def result(self, handle):
        answer = handle.get_result_async()
        self.until(answer.done)
        return answer.result().status, answer.result().result

    def moves(self):
        self.until(lambda: self.latest("sim/truth").ring_speed > 0.01, "a moving arm")

    def stands(self, reports=25):
        """The arm comes to rest, and stays there for that many of the simulator's reports."""
        self.until(lambda: self.fresh("sim/truth").ring_speed < 2e-4, "a resting arm")
        assert max(self.fresh("sim/truth", 1).ring_speed for _ in range(reports)) < 2e-3

    def column(self, name):
        logs = list(self.steps)
        return np.concatenate(
            [log.values[log.columns.index(name) :: len(log.columns)] for log in logs]
        )

    def process(self, module):
        members = psutil.Process(self.launcher.pid).children(recursive=True)
        return next(
            p for p in members if p.status() != "zombie" and f"hrc_cell.{module}" in p.cmdline()
        )


def patient(data):
    """A cell file's content, with the longer times that a loaded machine needs."""
    data["safety"]["lease"] = 0.5
    for arm in data["arms"]:
        arm["servo"] = arm.get("servo", {}) | {"longest_gap": 0.1}
    for group in ("scanners", "emergency_stops", "enabling_switches", "reset_buttons"):
        for device in data["safety"].get(group, []):
            device["timeout"] = 1.0
    return data


def ends(process):
    """Whether a process that is not our child ends by itself. If not, it is killed."""
    deadline = time.monotonic() + PATIENCE
    with suppress(psutil.NoSuchProcess):
        while process.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                process.kill()
                return False
            time.sleep(0.02)
    return True


def until_it_holds(reset, attempt):
    """A loaded machine may latch the cell at any time, which is no fault of what is tested."""
    for _ in range(10):
        reset()
        if outcome := attempt():
            return outcome
    raise AssertionError("the cell latched in every attempt")


@contextmanager
def launched(folder, cell=None, *arguments):
    namespace, log = f"test_{psutil.Process().pid}_{next(_numbers)}", folder / "nodes.log"
    if cell is not None:
        (folder / "cell.yaml").write_text(cell.to_yaml())
        arguments += (f"cell:={folder / 'cell.yaml'}",)
    if not any(argument.startswith("record_to:=") for argument in arguments):
        arguments += (f"record_to:={folder / 'runs'}",)  # Every fault leaves a bag.
    with log.open("wb") as output, CellClient(namespace) as client:
        launcher = subprocess.Popen(
            [*HRC, "launch", "cell", f"namespace:={namespace}", *arguments],
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            yield Live(client, launcher, log)
        finally:
            launcher.send_signal(signal.SIGINT)
            launcher.wait()


def hrc(*arguments, **options):
    """Never runs in the checkout, where a cell's faults would leave bags."""
    with tempfile.TemporaryDirectory() as elsewhere:
        if Path.cwd().is_relative_to(Path(__file__).parents[1]):
            options.setdefault("cwd", elsewhere)
        return subprocess.run(
            [*HRC, *map(str, arguments)], capture_output=True, text=True, check=False, **options
        )
