"""How long an arm takes to stop. Every distance in the interlock starts from this."""

from hrc_cell.cell.load import Cell
from hrc_cell.robot.braking import braking_time


def stopping_time(cell: Cell, speed_scale: float = 1.0) -> float:
    """From the servo's first braking command until the arm is at rest, in s, at most.

    That is the braking time from `speed_scale` times the joints' speed limits, and the driver's
    delay. If the measured stopping time is longer, the difference is added at every speed.
    """
    servo, period = cell.arm.servo, cell.robot.period
    measured_delay = (servo.stopping_time or 0.0) - braking_time(cell.limits, period)
    return braking_time(cell.limits, period, speed_scale) + max(servo.driver_delay, measured_delay)


def longest_stopping_time(cell: Cell) -> float:
    """From full speed, of whichever arm or feeder in the cell takes longest."""
    feeders = [feeder.stopping_time for feeder in cell.settings.feeders.values()]
    return max([*map(stopping_time, cell.views), *feeders])
