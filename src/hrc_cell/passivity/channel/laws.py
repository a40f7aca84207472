"""The force that each side wants on one port, and the damper within it, before the ledger's say."""

import math

from hrc_cell.compiling import Record, part
from hrc_cell.passivity.channel.ledger import cover
from hrc_cell.passivity.channel.poses import (
    ZERO,
    Vector,
    between,
    dot,
    get,
    length,
    move,
    plus,
    put,
    times,
    within,
)
from hrc_cell.passivity.connectors import pcdc_flow

_UNBENDING_TIME = 0.05
_HARVEST = 4.0
"""The leader's damping rises by this many times itself while the follower's reserve is empty."""
_SHORTAGE_TIME = 0.2
_FILTER = 0.05
"""Of the round trip: the leader smooths the force by this much more."""
_BRAKE_STIFFNESS = 3.0
_BRAKE_DAMPING = 1.3
"""Times the stiffness and the delay. From 1 on, a delayed spring is passive with it."""
_WAVE_DRIFT_TIME = 2.0


@part
def couple(side: Record, index: int, dt: float) -> tuple[Vector, Vector]:
    """The follower's spring and damper, to the leader's pose made smooth.

    The spring goes by positions, so what the ledger holds back is only late: no drift stays once
    there is energy to remove it. The PCDC's correction bends the spring, and fades.
    """
    gains, port = side.gains[index], side.ports[index]
    rate = dt / (side.smoothing + dt)
    move(side.easing, index, times(rate, between(side.easing, side.goal, index)))
    advance = times(rate, between(side.target, side.easing, index))
    move(side.target, index, advance)
    for axis in range(3):
        pcdc, moved = side.pcdcs[3 * index + axis], port.moved[axis]
        bent = pcdc_flow(pcdc, moved, -port.wrench[axis], dt) * dt - moved
        port.bend[axis] = (port.bend[axis] + bent) / (1 + dt / _UNBENDING_TIME)
    stretch = plus(between(side.now, side.target, index), -1.0, get(port.bend))
    spring = within(times(gains.stiffness, stretch), gains.limit)
    damper = times(-gains.damping, get(port.velocity))
    return plus(plus(spring, gains.damping / dt, advance), 1.0, damper), damper


@part
def reflect(side: Record, index: int, dt: float) -> tuple[Vector, Vector]:
    """The follower's force on the leader, with a brake along it that makes up for its lateness.

    The brake is a damper behind a spring, so that a light device can render it. Its bound adapts:
    it is never more than the force itself, so it is gone in free motion and never pulls the hand
    into a wall. It lets the hand advance as fast as the follower does, unless energy is short.
    """
    gains, port, peer = side.gains[index], side.ports[index], side.peer
    smoothing = side.smoothing + _FILTER * side.round_trip
    rate = dt / (smoothing + dt)
    for axis in range(3):
        heard = -peer.effort[index, axis] if side.live or side.presence else 0.0
        port.easing[axis] += rate * (heard - port.easing[axis])
        port.felt[axis] += rate * (port.easing[axis] - port.felt[axis])
    felt = get(port.felt)
    size = length(felt)
    if side.guarded:
        port.shortage += (peer.shortage[index] - port.shortage) * dt / (_SHORTAGE_TIME + dt)
    if side.guarded and size > 0:
        push = -dot(get(port.moved), felt) / size
        followed = -dot(get(peer.twist[index]), felt) / size * dt
        push -= (1 - port.shortage) * max(min(followed, push), 0.0)
        delay = side.round_trip + 2 * (side.smoothing + smoothing)
        brake = port.brake + _BRAKE_STIFFNESS * gains.stiffness * push
        brake /= 1 + dt * _BRAKE_STIFFNESS / (_BRAKE_DAMPING * delay)
        port.brake = min(max(brake, -size), size)
        felt = times(1 + port.brake / size, felt)
    damper = times(-gains.leader_damping * (1 + _HARVEST * port.shortage), get(port.velocity))
    return plus(felt, 1.0, damper), damper


@part
def scatter(side: Record, index: int, dt: float) -> tuple[Vector, Vector]:
    """Wave variables, alike on both sides: a spring and a damper to a point that the waves move.

    Packets have the wave's integral and its energy. What has arrived is played out no faster than
    its energy allows, so the integral, and with it the position, survives loss and jitter.
    """
    gains, port, peer = side.gains[index], side.ports[index], side.peer
    root, stiffness = math.sqrt(2 * gains.impedance), 2 * gains.stiffness
    waiting = plus(get(peer.effort[index]), -1.0, get(port.wave_in))
    smoothing = side.smoothing + dt
    arriving = within(times(1 / smoothing, waiting), 2 * port.line / (length(waiting) + 1e-300))
    arriving = within(arriving, math.sqrt(2 * port.line / dt))
    left = min(max(port.line - dot(arriving, arriving) * dt / 2, 0.0), dot(waiting, waiting) / dt)
    left = min(left, 2 * dot(waiting, waiting) / smoothing)
    port.reserve += port.line - left
    port.line = left
    put(port.wave_in, plus(get(port.wave_in), dt, arriving))

    here = side.shown if side.leader else side.now
    velocity = get(port.velocity) if side.live or not side.leader else ZERO
    damper = times(-gains.damping, velocity)
    held = plus(damper, stiffness, between(here, side.target, index))
    speed = plus(times(root, arriving), -1.0, held)
    speed = times(1 / (gains.impedance + gains.damping + stiffness * dt / 2), speed)
    force = plus(times(root, arriving), -gains.impedance, speed)
    leaving = plus(times(root, speed), -1.0, arriving)
    spare = max(port.reserve - cover(gains, length(force), dt), 0.0)
    leaving = within(leaving, math.sqrt(spare / dt))
    port.reserve -= dot(leaving, leaving) * dt / 2
    port.sent += dot(leaving, leaving) * dt / 2
    put(port.wave_out, plus(get(port.wave_out), dt, leaving))
    move(side.target, index, times(dt, speed))
    if not side.leader:  # Turns do not add up as their integrals do, and waves may be cut short.
        give = 2 / stiffness + (side.round_trip / 2 + smoothing) / gains.impedance
        drift = plus(between(here, side.goal, index), -give, force)
        drift = within(drift, spare / (length(force) + gains.stiffness * length(drift) + 1e-300))
        move(side.target, index, times(dt / _WAVE_DRIFT_TIME, drift))
    return force, damper
