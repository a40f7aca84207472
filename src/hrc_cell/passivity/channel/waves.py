"""Wave variables, after Niemeyer and Slotine: the alternative to the laws of `laws.py`."""

import math

from hrc_cell.compiling import Record, part
from hrc_cell.passivity.channel.laws import pace
from hrc_cell.passivity.channel.ledger import cover
from hrc_cell.passivity.channel.poses import (
    TINY,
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

_DRIFT_TIME = 2.0
"""s, plus five round trips."""


@part
def scatter(side: Record, index: int, dt: float) -> tuple[Vector, Vector]:
    """Wave variables, alike on both sides: a spring and a damper to a point that the waves move.

    Packets have the wave's integral and its energy. What has arrived is played out no faster than
    its energy allows, so the integral, and with it the position, survives loss and jitter.
    """
    gains, port, peer = side.gains[index], side.ports[index], side.peer
    root, stiffness = math.sqrt(2 * gains.impedance), 2 * gains.stiffness
    waiting = plus(get(peer.effort[index]), -1.0, get(port.wave_in))
    smoothing = side.smoothing + side.wave_filter * side.round_trip + dt
    due = plus(get(port.easing), pace(side, dt), plus(waiting, -1.0, get(port.easing)))
    arriving = within(times(1 / smoothing, due), 2 * port.line / (length(waiting) + TINY))
    arriving = within(arriving, math.sqrt(2 * port.line / dt))
    left = max(port.line - dot(arriving, arriving) * dt / 2, 0.0)
    left = min(left, 2 * dot(waiting, waiting) / smoothing)
    port.reserve += port.line - left
    port.line = left
    put(port.wave_in, plus(get(port.wave_in), dt, arriving))
    put(port.easing, plus(due, -dt, arriving))

    here = side.shown if side.leader else side.now
    velocity = get(port.velocity) if side.live or not side.leader else ZERO
    damper = times(-gains.damping, velocity)
    held = plus(damper, stiffness, between(here, side.target, index))
    speed = plus(times(root, arriving), -1.0, held)
    resistance = (1 + side.matching) * gains.impedance
    speed = times(1 / (resistance + gains.damping + stiffness * dt / 2), speed)
    force = plus(times(root, arriving), -resistance, speed)
    leaving = plus(times(root, speed), -1.0, arriving)
    spare = max(port.reserve - cover(gains, length(force), dt), 0.0)
    leaving = within(leaving, math.sqrt(spare / dt))
    port.reserve -= dot(leaving, leaving) * dt / 2
    port.sent += dot(leaving, leaving) * dt / 2
    put(port.wave_out, plus(get(port.wave_out), dt, leaving))
    move(side.target, index, times(dt, speed))
    if not side.leader:  # Turns do not add up as their integrals do, and waves may be cut short.
        give = 2 / stiffness + (side.round_trip / 2 + side.behind + smoothing) / gains.impedance
        drift = plus(between(here, side.goal, index), -give, force)
        drift = within(drift, spare / (length(force) + TINY))
        move(side.target, index, times(dt / (_DRIFT_TIME + 5 * side.round_trip), drift))
    return force, damper
