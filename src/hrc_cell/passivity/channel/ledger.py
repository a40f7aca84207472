"""The passivity observer and controller of one port of one side.

The observer's `reserve` is the work that came in at the physical port, plus the energy that the
other side says it has sent, less what was sent to it. Energy leaves a reserve before a packet tells
of it, and packets tell totals. So whatever happens to them, the two reserves never hold more than
the two physical ports have taken in, and the channel is passive while neither is overdrawn.

The controller sees to that before the fact: it lets through only a force that the reserve could
keep up as a spring would, until it is spent. That bound follows the energy smoothly, and nothing
is divided by a velocity.
"""

import math

from hrc_cell.compiling import Record, part
from hrc_cell.passivity.channel.poses import TINY, Vector, dot, get, length, plus, times, within

COVER = 4.0
"""The stiffness of that spring, over the coupling's."""
_SEED = 1e-4
"""m or rad. A damper may always use the coupling's force at this stretch, or none could start."""
_SHARING_TIME = 0.02
_LEADERS_PART = 0.1
"""Of the reserve. The leader passes on the rest."""


@part
def cover(gains: Record, force: float, dt: float) -> float:
    """The energy that lets a force of this size through, at rest."""
    return float(force * (force / (2 * COVER * gains.stiffness) + gains.jolt * dt**2 / 2))


@part
def allowed(gains: Record, port: Record, force: Vector, damper: Vector, dt: float) -> Vector:
    """As much of a force as the reserve covers, plus a damper, which must oppose the motion.

    The margin is for the way that the body may go, with the force, before the next sample.
    """
    energy, velocity = max(port.reserve, 0.0), get(port.velocity)
    margin = gains.jolt * dt**2 / 2
    damper = within(damper, max(energy / (margin + length(velocity) * dt), _SEED * gains.stiffness))
    margin += 2 * dt * max(dot(force, velocity), 0.0) / (length(force) + TINY)
    root = math.sqrt(margin**2 + 2 * energy / (COVER * gains.stiffness))
    return within(plus(within(force, 2 * energy / (margin + root)), 1.0, damper), gains.limit)


@part
def nearest(gains: Record, port: Record, wanted: Vector, damper: Vector, dt: float) -> Vector:
    """The allowed force nearest to `wanted`, with only as much of the damper as helps."""
    useful = min(max(dot(wanted, damper) / (dot(damper, damper) + TINY), 0.0), 1.0)
    return allowed(gains, port, plus(wanted, -useful, damper), times(useful, damper), dt)


@part
def trickle(side: Record, port: Record, dt: float) -> None:
    """Energy arrives in lumps, which would be felt as knocks while it is short."""
    amount = port.line * dt / (2 * side.smoothing + dt)
    port.line -= amount
    port.reserve += amount


@part
def share(side: Record, index: int, force: float, dt: float) -> None:
    """Send the other side what it lacks, while a force of this size passes between them.

    When energy is short both end up with the same, and so with the same force.
    """
    gains, port, peer = side.gains[index], side.ports[index], side.peer
    theirs = peer.reserve[index] + port.sent - peer.received[index]
    leaders = cover(gains, 2 * force, dt) + _LEADERS_PART * gains.reserve
    gift = (port.reserve - max(theirs, 0.0)) / 2
    gift = max(gift, port.reserve - leaders) if side.leader else min(gift, leaders - theirs)
    gift = max(min(gift, port.reserve), 0.0) * dt / (_SHARING_TIME + dt)
    port.reserve -= gift
    port.sent += gift


@part
def spill(gains: Record, port: Record, force: float, dt: float) -> None:
    """Drop what is beyond the reserve, so that a calm hour cannot pay for a wild second."""
    needed = cover(gains, force, dt)
    port.reserve = min(port.reserve, cover(gains, 2 * force, dt) + 1.5 * gains.reserve)
    port.shortage = min(max(1 - (port.reserve - needed) / gains.reserve, 0.0), 1.0)
