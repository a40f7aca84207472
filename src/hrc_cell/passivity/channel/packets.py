"""What the two sides tell each other.

Each engagement of a side has a session number. A waiting side repeats the last one that it heard,
and engages on a packet that repeats its own, which no older packet can. From then on it takes only
newer packets of that pair of sessions.
"""

from hrc_cell.compiling import Record, Records, part
from hrc_cell.passivity.channel.layouts import (
    ENDED,
    ENGAGED,
    OTHER_TERMS,
    PEER_ENDED,
    VERSION,
    WAITING,
    compiled,
)
from hrc_cell.passivity.channel.poses import between, copy, get, length, move, put
from hrc_cell.passivity.connectors import hold_sample
from hrc_cell.robot.frames import Array

_HUGE = 2.0**53
_LONGEST = 10.0
"""s: of a round trip, and between two packets."""
_MOST_MISSED = 100_000
_FASTEST = 20.0
"""m/s, in the follower's units."""
_STRONGEST = 1e4
"""N, N m, W, and the size of a wave."""


@compiled
def send(sides: Records, packets: Records) -> None:
    """Write the side's next packet."""
    side: Record = sides[0]
    packet: Record = packets[0]
    peer, period = side.peer, side.clock - side.sent_at
    side.sequence += 1
    side.sent_at = side.clock
    packet.version, packet.leader, packet.terms = VERSION, side.leader, side.terms
    packet.session, packet.peer_session, packet.sequence = side.session, peer.session, side.sequence
    packet.phase = side.phase
    packet.ready = side.held if side.phase == ENGAGED else 0.0
    packet.clock, packet.echo = side.clock, peer.clock + side.silence
    copy(packet.pose, side.shown)
    for index in range(2):
        port = side.ports[index]
        put(packet.effort[index], get(port.wave_out if side.waves else port.report))
        for axis in range(3 if period > 0 and not (side.leader or side.waves) else 0):
            hold, speed = side.holds[3 * index + axis], peer.twist[index, axis]
            packet.effort[index, axis] = hold_sample(hold, port.report[axis], speed, period)
        put(packet.twist[index], get(port.velocity))
        packet.sent[index], packet.received[index] = port.sent, port.received
        packet.reserve[index], packet.shortage[index] = port.reserve + port.line, port.shortage
        packet.loose[index] = 0.0 if side.leader else port.loose


@compiled
def receive(sides: Records, packets: Records, numbers: Array) -> bool:
    """Take a packet in, if it is sound and new. `numbers` is the same packet as plain floats."""
    side: Record = sides[0]
    packet: Record = packets[0]
    peer = side.peer
    sound = packet.version == VERSION and packet.leader == 1 - side.leader
    for number in numbers:
        sound = sound and abs(number) <= _HUGE
    if not sound:
        side.refused += 1
        return False
    if side.phase == WAITING:
        if not _greet(side, packet):
            return False
    elif side.phase != ENGAGED or not (
        packet.session == peer.session
        and packet.peer_session == side.session
        and packet.sequence > peer.sequence
    ):
        return False
    if not _plausible(side, packet):
        side.refused += 1
        return False
    _accept(side, packet)
    return True


@part
def _greet(side: Record, packet: Record) -> bool:
    """Whether the packet answers this side's session."""
    answers = packet.peer_session == side.session
    if packet.phase != WAITING and not (packet.phase == ENGAGED and answers):
        return False
    if packet.terms != side.terms:
        side.reason = OTHER_TERMS
        return False
    side.peer.session, side.peer.clock = packet.session, packet.clock
    side.reason = side.silence = 0.0
    return bool(answers)


@part
def _plausible(side: Record, packet: Record) -> bool:
    peer, pose, first = side.peer, packet.pose, side.phase == WAITING
    passed = _LONGEST if first else packet.clock - peer.clock
    good = 0 <= passed <= _LONGEST and abs(side.clock - packet.echo) <= _LONGEST
    good = good and (first or packet.sequence - peer.sequence <= _MOST_MISSED)
    good = good and abs(pose[3] ** 2 + pose[4] ** 2 + pose[5] ** 2 + pose[6] ** 2 - 1) < 1e-6
    passed += 0.02
    good = good and length(between(peer.pose, pose, 0)) <= _FASTEST * passed
    for index in range(2):
        effort = length(get(packet.effort[index]))
        if side.waves:
            effort = abs(effort - length(get(peer.effort[index]))) / passed
        good = good and max(effort, length(get(packet.twist[index]))) <= _STRONGEST
        good = good and 0 <= packet.sent[index] - peer.sent[index] <= _STRONGEST * passed
        good = good and 0 <= packet.received[index] <= side.ports[index].sent
        good = good and 0 <= packet.shortage[index] <= 1 and 0 <= packet.loose[index] <= 1
    return bool(good)


@part
def _accept(side: Record, packet: Record) -> None:
    peer = side.peer
    weight = 1.0 if side.phase == WAITING else 0.02
    side.round_trip += weight * (max(side.clock - packet.echo, 0.0) - side.round_trip)
    side.behind += packet.clock - peer.clock
    side.phase, side.silence = ENGAGED, 0.0
    if packet.phase == ENDED:
        side.phase, side.reason = ENDED, PEER_ENDED
    for index in range(2):
        port = side.ports[index]
        if side.held and packet.ready > 0:
            move(side.goal, index, between(peer.pose, packet.pose, index))
        port.line += packet.sent[index] - port.received
        port.received = peer.sent[index] = packet.sent[index]
        peer.received[index], peer.reserve[index] = packet.received[index], packet.reserve[index]
        peer.shortage[index], peer.loose[index] = packet.shortage[index], packet.loose[index]
        put(peer.twist[index], get(packet.twist[index]))
        put(peer.effort[index], get(packet.effort[index]))
    copy(peer.pose, packet.pose)
    peer.sequence, peer.clock, peer.ready = packet.sequence, packet.clock, packet.ready
