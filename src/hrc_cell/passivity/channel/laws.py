"""The force that each side wants on one port, and the damper within it, before the ledger's say."""

from hrc_cell.compiling import Record, part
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
from hrc_cell.passivity.connectors import pcdc_flow

_UNBENDING_TIME = 0.05
_TAUT = 0.3
"""Of the unfelt force: the spring pulls with at least this much while it has slack."""
_HARVEST = 4.0
"""The leader's damping rises by this many times itself while the follower's reserve is empty."""
_SHORTAGE_TIME = 0.2
_FILTER = 0.05
"""Of the round trip: the leader smooths the force by this much more."""
_BRAKE_STIFFNESS = 3.0
_BRAKE_DAMPING = 1.3
"""Times the stiffness and the delay. From 1 on, a delayed spring is passive with it."""
_USUAL, _UNREST = 1.5, 4.0
"""A force is recent for this many delays. Its change counts for this many of a brake's lags."""


@part
def pace(side: Record, dt: float) -> float:
    """The share of the way to the newest packet's value that is due in this step."""
    return float(dt / max(side.behind + dt, side.smoothing / 2))


@part
def couple(side: Record, index: int, dt: float) -> tuple[Vector, Vector]:
    """The follower's spring and damper, to the leader's pose made smooth.

    The spring goes by positions, so what the ledger holds back is only late: no drift stays once
    there is energy to remove it. The PCDC's correction bends the spring, and fades.
    """
    gains, port = side.gains[index], side.ports[index]
    move(side.easing, index, times(pace(side, dt), between(side.easing, side.goal, index)))
    advance = times(dt / (side.smoothing + dt), between(side.target, side.easing, index))
    move(side.target, index, advance)
    for axis in range(3):
        pcdc, moved = side.pcdcs[3 * index + axis], port.moved[axis]
        pcdc.impedance = gains.stiffness * dt  # Or an idle axis flutters, ever more strongly.
        bent = pcdc_flow(pcdc, moved, -port.wrench[axis], dt) * dt - moved
        port.bend[axis] = (port.bend[axis] + bent) / (1 + dt / _UNBENDING_TIME)
    stretch = plus(between(side.now, side.target, index), -1.0, get(port.bend))
    spring = _yielding(side, index, stretch, advance)
    put(port.report, spring)
    if port.slack > 0 and dot(advance, stretch) < 0:  # Backing off takes up the slack first.
        advance = plus(advance, -dot(advance, stretch) * port.slack / length(stretch) ** 3, stretch)
    damper = times(-gains.damping, get(port.velocity))
    return plus(plus(spring, gains.damping / dt, advance), 1.0, damper), damper


@part
def _yielding(side: Record, index: int, stretch: Vector, advance: Vector) -> Vector:
    """The spring's force. It slips rather than rise far above what the operator feels.

    So a hand that has run on for a round trip does not slam the follower into a wall. The slack is
    taken up as the leader backs off or the follower moves on, and all of it before the force ends.
    """
    gains, port, size = side.gains[index], side.ports[index], length(stretch)
    if side.guarded and size > 0:
        most = max(gains.unfelt + 2 * length(get(side.peer.effort[index])), port.spring)
        if port.slack > 0:
            port.slack /= 1 + max(-dot(advance, stretch), 0.0) / size**2
            port.slack -= dot(get(port.moved), stretch) / (2 * size)
        slack = max(port.slack, size - min(most, gains.limit) / gains.stiffness)
        loosest = size - _TAUT * gains.unfelt / gains.stiffness
        port.slack = max(min(slack, loosest), 0.0)
        port.loose = 1.0 if 0 < loosest <= slack else port.slack / size
    else:
        port.slack = port.loose = 0.0
    port.spring = min(gains.stiffness * max(size - port.slack, 0.0), gains.limit)
    return times(port.spring / size, stretch) if size > 0 else ZERO


@part
def reflect(side: Record, index: int, dt: float) -> tuple[Vector, Vector]:
    """The follower's force on the leader, with two brakes that make up for its lateness.

    A brake is a damper behind a spring, so that a light device can render it, beside a small plain
    one. Its bound adapts: it is never more than the force that could set the hand swinging.
    """
    gains, port, peer = side.gains[index], side.ports[index], side.peer
    smoothing = side.smoothing + _FILTER * side.round_trip
    delay = side.round_trip + side.buffer + side.smoothing + 2 * smoothing
    rate = dt / (smoothing + dt)
    for axis in range(3):
        port.easing[axis] += rate * (-peer.effort[index, axis] - port.easing[axis])
        port.felt[axis] += rate * (port.easing[axis] - port.felt[axis])
        port.usual[axis] += dt / (_USUAL * delay + dt) * (port.felt[axis] - port.usual[axis])
    if side.guarded:
        port.shortage += (peer.shortage[index] - port.shortage) * dt / (_SHORTAGE_TIME + dt)
        port.loose += (peer.loose[index] - port.loose) * dt / (_SHORTAGE_TIME + dt)
    force = get(port.felt)
    damper = times(-gains.leader_damping * (1 + _HARVEST * port.shortage), get(port.velocity))
    if side.guarded and length(force) > 0:
        way, lasting = times(1 / length(force), force), _BRAKE_DAMPING * delay / _BRAKE_STIFFNESS
        damper = plus(damper, _brake_along(side, index, way, lasting, dt), way)
        damper = plus(damper, 1.0, _brake_across(side, index, way, lasting, dt))
        force = plus(plus(force, port.brake, way), 1.0, get(port.sideways))
    return plus(force, 1.0, damper), damper


@part
def _brake_along(side: Record, index: int, way: Vector, lasting: float, dt: float) -> float:
    """Sets `brake`, and returns the plain damper's force.

    Together they never exceed the force, so they never pull the hand into a wall. The hand may
    advance as fast as the follower does, unless energy is short.
    """
    gains, port, peer = side.gains[index], side.ports[index], side.peer
    most, push = length(get(port.felt)), -dot(get(port.moved), way)
    followed = -dot(get(peer.twist[index]), way) * dt
    push -= (1 - port.shortage) * max(min(followed, push), 0.0)
    brake = port.brake + _BRAKE_STIFFNESS * gains.stiffness * push
    lasting *= 1 - port.loose if brake < 0 else 1.0
    port.brake = min(max(brake * lasting / (lasting + dt), -most), most)
    return float(min(max(port.brake + gains.damping / 2 * push / dt, -most), most) - port.brake)


@part
def _brake_across(side: Record, index: int, way: Vector, lasting: float, dt: float) -> Vector:
    """Likewise for `sideways`, within the force's recent change: a steady one slides freely."""
    gains, port = side.gains[index], side.ports[index]
    change = length(_across(plus(get(port.felt), -1.0, get(port.usual)), way))
    port.unrest = max(port.unrest / (1 + dt / (_UNREST * lasting)), 2 * change)
    most = port.unrest = min(port.unrest, length(get(port.felt)))
    slide = _across(get(port.moved), way)
    followed = dot(get(side.peer.twist[index]), slide) * dt / (dot(slide, slide) + TINY)
    slide = times(1 - (1 - port.shortage) * min(max(followed, 0.0), 1.0), slide)
    brake = plus(_across(get(port.sideways), way), -_BRAKE_STIFFNESS * gains.stiffness, slide)
    brake = within(times(lasting / (lasting + dt), brake), most)
    put(port.sideways, brake)
    return plus(within(plus(brake, -gains.damping / (2 * dt), slide), most), -1.0, brake)


@part
def _across(vector: Vector, way: Vector) -> Vector:
    return plus(vector, -dot(vector, way), way)
