"""The force that each side wants on one port, and the damper within it, before the ledger's say."""

from hrc_cell.compiling import Record, part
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
    if side.guarded and side.peer.haptic and size > 0:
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
    """The follower's force on the leader, with a brake along it that makes up for its lateness.

    The brake is a damper behind a spring, so that a light device can render it. Its bound adapts:
    it is never more than the force itself, so it is gone in free motion and never pulls the hand
    into a wall. It lets the hand advance as fast as the follower does, unless energy is short.
    """
    gains, port, peer = side.gains[index], side.ports[index], side.peer
    smoothing = side.smoothing + _FILTER * side.round_trip
    rate = dt / (smoothing + dt)
    for axis in range(3):
        heard = -peer.effort[index, axis]
        port.easing[axis] += rate * (heard - port.easing[axis])
        port.felt[axis] += rate * (port.easing[axis] - port.felt[axis])
    felt = get(port.felt)
    size = length(felt)
    if side.guarded:
        port.shortage += (peer.shortage[index] - port.shortage) * dt / (_SHORTAGE_TIME + dt)
    damper = times(-gains.leader_damping * (1 + _HARVEST * port.shortage), get(port.velocity))
    if side.guarded and size > 0:
        push = -dot(get(port.moved), felt) / size
        followed = -dot(get(peer.twist[index]), felt) / size * dt
        push -= (1 - port.shortage) * max(min(followed, push), 0.0)
        delay = side.round_trip + 2.5 * side.smoothing + 2 * smoothing
        brake = port.brake + _BRAKE_STIFFNESS * gains.stiffness * push
        lasting = _BRAKE_DAMPING * delay / _BRAKE_STIFFNESS
        lasting *= 1 - peer.loose[index] if brake < 0 else 1.0
        brake *= lasting / (lasting + dt)
        port.brake = min(max(brake, -size), size)
        brake = min(max(port.brake + gains.damping / 2 * push / dt, -size), size)
        damper = plus(damper, (brake - port.brake) / size, felt)
        felt = times(1 + port.brake / size, felt)
    return plus(felt, 1.0, damper), damper
