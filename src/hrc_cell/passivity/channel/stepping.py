"""One servo cycle of one side, in six axes."""

import math

from hrc_cell.compiling import Record, Records, part
from hrc_cell.passivity.channel import laws, ledger
from hrc_cell.passivity.channel.layouts import BAD_READING, ENDED, ENGAGED, IDLE, SILENT, compiled
from hrc_cell.passivity.channel.poses import (
    ZERO,
    Vector,
    between,
    copy,
    dot,
    get,
    length,
    move,
    plus,
    put,
    read,
    times,
    within,
)
from hrc_cell.passivity.channel.waves import scatter
from hrc_cell.passivity.connectors import hold_tick, pcdc_hold
from hrc_cell.robot.frames import Array

_HUGE = 1e6
_BUFFER_TIME = 0.3
"""s. On average over this, a side plays poses and waves `buffer` seconds `behind` the newest, so
that it moves evenly however they arrive."""


@compiled
def step(sides: Records, pose: Array, twist: Array, dt: float, held: bool, clutch: bool) -> None:
    """Set the side's `wrench`, from a 4x4 pose and a twist that were read `dt` after the last."""
    side: Record = sides[0]
    if side.phase == IDLE:
        return
    if not _readable(pose, twist, dt):
        side.phase, side.reason = ENDED, BAD_READING
        side.live = side.presence = side.placed = 0.0
        for axis in range(6):
            side.wrench[axis] = side.ports[axis // 3].wrench[axis % 3] = 0.0
        return
    read(side.now, pose)
    if not side.placed:
        side.placed = 1.0
        copy(side.last, side.now)
        _stay(side)
    was_live = side.live
    _switch(side, dt, held, clutch)
    for index in range(2):
        gains, port = side.gains[index], side.ports[index]
        moved = times(gains.motion, between(side.last, side.now, index))
        put(port.moved, moved)
        for axis in range(3):
            port.velocity[axis] = gains.motion * twist[3 * index + axis]
        work = -dot(get(port.wrench), moved)
        port.work += work
        port.reserve += work
        if (was_live and side.live) or not side.leader:
            move(side.shown, index, moved)
        put(port.wrench, _lead(side, index, dt) if side.leader else _follow(side, index, dt))
        for axis in range(3):
            side.wrench[3 * index + axis] = gains.force * port.wrench[axis]
    copy(side.last, side.now)


@part
def _readable(pose: Array, twist: Array, dt: float) -> bool:
    total = 0.0
    for index in range(6):
        total += abs(twist[index]) + abs(pose[index % 3, 3])
    for row in range(3):
        square = pose[row, 0] ** 2 + pose[row, 1] ** 2 + pose[row, 2] ** 2
        total += 0.0 if abs(square - 1) < 1e-2 else math.inf
    return total < _HUGE and 1e-9 < dt < _HUGE


@part
def _switch(side: Record, dt: float, held: bool, clutch: bool) -> None:
    side.clock += dt
    side.silence += dt
    side.behind += (side.buffer - side.behind) * dt / (_BUFFER_TIME + dt) - dt
    side.behind = max(side.behind, 0.0)
    if side.phase == ENGAGED and side.silence > side.timeout:
        side.phase, side.reason = ENDED, SILENT
    live = side.phase == ENGAGED and held and side.peer.ready > 0 and not (clutch and side.leader)
    if side.live and not live and not side.leader:
        _stay(side)
    side.held, side.live = 1.0 * held, 1.0 * live
    side.presence = min(max(side.presence + (dt if live else -dt) / side.fade, 0.0), 1.0)


@part
def _stay(side: Record) -> None:
    """The follower forgets where it was going, and so stops and unloads."""
    copy(side.goal, side.now)
    copy(side.easing, side.now)
    copy(side.target, side.shown if side.leader else side.now)


@part
def _lead(side: Record, index: int, dt: float) -> Vector:
    gains, port = side.gains[index], side.ports[index]
    if side.waves:
        wanted, damper = scatter(side, index, dt)
        if side.phase != ENGAGED:  # The last wave would end at once; the force is to fade.
            wanted, damper = get(port.felt), ZERO
        put(port.felt, wanted)
        ledger.spill(gains, port, length(wanted), dt)
    else:
        wanted, damper = laws.reflect(side, index, dt)
        ledger.trickle(side, port, dt)
        if side.phase == ENGAGED:
            ledger.share(side, index, length(get(port.felt)), dt)
    wanted, damper = times(side.presence, wanted), times(side.presence, damper)
    if not side.guarded:
        force = within(wanted, gains.limit)
    elif side.waves:
        force = ledger.nearest(gains, port, within(wanted, gains.limit), damper, dt)
    else:
        force = ledger.allowed(gains, port, plus(wanted, -1.0, damper), damper, dt)
    put(port.report, force)
    return force


@part
def _follow(side: Record, index: int, dt: float) -> Vector:
    gains, port = side.gains[index], side.ports[index]
    waves = side.waves and side.guarded and side.live
    if waves:
        wanted, damper = scatter(side, index, dt)
    else:
        wanted, damper = laws.couple(side, index, dt)
        put(port.wave_in, get(side.peer.effort[index]))
        put(port.easing, ZERO)
        ledger.trickle(side, port, dt)
    put(port.offset, between(side.now, side.goal, index))
    force = within(wanted, gains.limit)
    if not side.guarded:
        port.reserve = gains.reserve
    elif side.live and not waves:
        ledger.share(side, index, length(get(port.wrench)), dt)
    ledger.spill(gains, port, length(force), dt)
    if side.guarded:
        force = ledger.nearest(gains, port, force, damper, dt)
        put(port.report, ledger.allowed(gains, port, get(port.report), ZERO, dt))
    for axis in range(3):
        if not waves:
            pcdc_hold(side.pcdcs[3 * index + axis], -force[axis], dt)
        hold_tick(side.holds[3 * index + axis], port.report[axis], dt)
    return force
