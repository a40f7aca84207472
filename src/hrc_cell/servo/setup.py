"""Builds the servo's configuration from a cell."""

import secrets
from functools import partial
from typing import Any

from hrc_cell.cell.load import Cell
from hrc_cell.cell.teleop import roles_of
from hrc_cell.control.arm import arm_setup
from hrc_cell.drivers.hookup import hookup
from hrc_cell.drivers.kinds import make_driver
from hrc_cell.safety.claims.body import Body
from hrc_cell.servo.config import ServoConfig
from hrc_cell.servo.loop import ServoSetup
from hrc_cell.servo.reservation import Sharing
from hrc_cell.servo.room.rules import rules_of


def servo_config(cell: Cell) -> ServoConfig:
    """The part of the cell that the core needs."""
    servo, roles = cell.arm.servo, list(roles_of(cell.settings.teleop, cell.limbs))
    return ServoConfig(
        limits=cell.limits,
        period=cell.robot.period,
        lease=cell.settings.safety.lease,
        longest_gap=servo.longest_gap,
        following_error=servo.following_error,
        following_lag=servo.following_lag,
        room=rules_of(cell),
        urdf=cell.urdf,
        stations=cell.settings.stations,
        arms=[arm_setup(cell, limb) for limb in cell.limbs if cell.arm.cartesian],
        stream_timeout=servo.stream_timeout,
        sharing=Sharing(Body(cell).levers.max(axis=0).tolist(), len(cell.limbs))
        if cell.others
        else None,
        teleop=partial(_warm_up, cell.settings.teleop, roles, cell.robot.period) if roles else None,
    )


def _warm_up(settings: Any, roles: list[str], period: float) -> None:
    from hrc_cell.servo import teleop  # noqa: F401 (so that no cycle has to import it)
    from hrc_cell.teleop.partners import warm_up

    for role in roles:
        warm_up(settings, role, period)


def servo_setup(cell: Cell, namespace: str) -> ServoSetup:
    """For a new servo process, with an identity that no earlier permit can match."""
    driver = partial(make_driver, hookup(cell, namespace))
    chains = {limb.name: cell.indices(limb.joints) for limb in cell.limbs}
    identity, torques = 1 + secrets.randbelow(2**32 - 1), cell.robot.torque_control
    return ServoSetup(servo_config(cell), identity, driver, chains, cell.wrench_source, torques)
