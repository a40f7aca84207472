"""What `hrc doctor` asks of the controller. The same is asked before each start."""

import time
from collections.abc import Iterator, Sequence
from importlib.util import find_spec

from hrc_cell.cell.load import Cell
from hrc_cell.drivers.base import Order
from hrc_cell.drivers.hookup import Hookup
from hrc_cell.drivers.kinds import Finding, failure
from hrc_cell.drivers.rtde import modes, protocol, services
from hrc_cell.drivers.rtde.protocol import State
from hrc_cell.drivers.rtde.stream import PATIENCE, Stream
from hrc_cell.errors import HrcError
from hrc_cell.robot.ur_kinematics import SAME_MODEL

NO_LIBRARY = (
    "the driver needs ur_rtde, the extra 'ur' of hrc_cell; "
    "install it with: pip install 'ur-rtde>=1.6.5,<1.7'"
)
_OLDEST = {3: (3, 11), 5: (5, 6)}
_SAME_ARM = 1e-5
_READ_IT = "run 'hrc robot calibration', and name its file in 'rtde.calibration'"


class Dashboard:
    """The driver's `Panel`. It never unlocks a protective stop, and never powers the arm on."""

    def __init__(self, hookup: Hookup) -> None:
        self._hookup = hookup

    def status(self) -> str:
        """The state tells all."""
        return ""

    def carry_out(self, order: Order) -> Sequence[float]:
        """End the robot's program; for `start`, only if ours could then take its place."""
        if order.verb == "start":
            for finding in findings(self._hookup):
                if finding.verdict == "failed":
                    raise HrcError(f"{finding.found}; {finding.fix}")
        services.stop_program(self._hookup.robot_ip)
        return ()

    def close(self) -> None:
        """No connection is kept."""


def has_library() -> bool:
    """Without loading it."""
    return find_spec("rtde_control") is not None


def findings(hookup: Hookup) -> Iterator[Finding]:
    """Up to the first service that does not answer."""
    cell, address = hookup.cell, hookup.robot_ip
    if not has_library():
        yield _failed("ur_rtde", NO_LIBRARY)
    try:
        version, state = _glimpse(hookup)
        name = f"PolyScope {'.'.join(map(str, version))}"
        if version < (oldest := _OLDEST[version[0]]):
            yield Finding(
                "controller", "failed", name, f"update to {oldest[0]}.{oldest[1]} or later"
            )
            return
        yield Finding("controller", "ok", f"{name}, at {1 / cell.robot.period:g} Hz")
        yield _mode(state)
        yield _program(state)
        yield _payload(cell, state)
        if version[0] == 5:
            yield _remote_control(address)
        yield _calibration(cell, address)
    except HrcError as error:
        yield _failed("connection", str(error))


def _failed(check: str, text: str) -> Finding:
    return failure(check, text, "see the log on the pendant")


def _glimpse(hookup: Hookup) -> tuple[tuple[int, ...], State]:
    series = hookup.cell.arm.rtde.series_of(hookup.cell.robot)
    stream = Stream(hookup.robot_ip, series, switches=False)
    deadline = time.monotonic() + PATIENCE
    try:
        if stream.open(PATIENCE) and (states := stream.read(max(deadline - time.monotonic(), 0))):
            return stream.version, states[-1]
    finally:
        stream.close()
    raise HrcError(stream.trouble)


def _mode(state: State) -> Finding:
    if reason := modes.hindrance(state):
        return _failed("mode", reason)
    limits = "reduced" if state.safety == modes.REDUCED else "normal"
    return Finding("mode", "ok", f"running, {limits} limits, slider at {100 * state.slider:.0f} %")


def _program(state: State) -> Finding:
    if state.runtime == protocol.STOPPED:
        return Finding("program", "ok", "none is running")
    fix = "unless it is this cell's, 'hrc robot start' will end it"
    return Finding("program", "warning", "one is running or paused", fix)


def _payload(cell: Cell, state: State) -> Finding:
    tool = cell.limbs[0].tool
    mass = tool.load[0] if tool else 0.0
    found = f"{state.payload:.2f} kg on the pendant, {mass:.2f} kg in the cell file"
    if abs(state.payload - mass) <= 0.1 + 0.05 * mass:
        return Finding("payload", "ok", found)
    misread = cell.wrench_source and tool and tool.sensor.compensated
    fix = "make them agree: the robot's collision detection and force go by the pendant's"
    return Finding("payload", "failed" if misread else "warning", found, fix)


def _remote_control(address: str) -> Finding:
    if services.dashboard(address, "is in remote control") == "true":
        return Finding("remote control", "ok", "on")
    fix = "choose Remote Control at the top right of the pendant"
    return Finding("remote control", "failed", "the robot is in local control", fix)


def _calibration(cell: Cell, address: str) -> Finding:
    apart = services.read_table(address).distance(cell.arm.rtde.table(cell.robot))
    off = f"its flange is up to {1e3 * apart:.2f} mm from where the cell has it"
    if apart > SAME_MODEL:
        found = f"this arm is no {cell.robot.name}: {off}"
        return Finding("calibration", "failed", found, "mend 'robot' or 'robot_ip'")
    if not cell.arm.rtde.calibration:
        return Finding("calibration", "warning", f"the cell has none for this arm: {off}", _READ_IT)
    if apart > _SAME_ARM:
        found = f"this arm's calibration differs from the cell's: {off}"
        return Finding("calibration", "failed", found, _READ_IT)
    return Finding("calibration", "ok", "the cell's is this arm's")
