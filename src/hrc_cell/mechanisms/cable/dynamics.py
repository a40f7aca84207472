"""Newton-Euler dynamics of the platform, compiled: equations 1 and 7 of Kumar et al.

    m dv/dt = sum(T_i u_i) + m g        I dw/dt = sum(T_i b_i x u_i) - w x I w

A state has 13 numbers: position, velocity, the quaternion, and the angular velocity w in the
platform's axes. The quaternion stands in for the paper's Euler angles, which are singular.
"""

import math

from hrc_cell.compiling import Record, Records, layout, part, records
from hrc_cell.mechanisms.cable.rig import GRAVITY, Rig
from hrc_cell.robot.frames import Array

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]
POSITION, VELOCITY, QUATERNION, SPIN = slice(0, 3), slice(3, 6), slice(6, 10), slice(10, 13)
_BODY = layout("", anchors=(4, 3), attachments=(4, 3), inertia=3)


def body_of(rig: Rig) -> Records:
    """For the functions below."""
    return records(_BODY, anchors=rig.anchors, attachments=rig.attachments, inertia=rig.inertia)


@part
def quaternion_at(values: Array, at: int) -> Quaternion:
    """Four of them, normalised."""
    x, y, z, w = values[at], values[at + 1], values[at + 2], values[at + 3]
    size = math.sqrt(x * x + y * y + z * z + w * w)
    return x / size, y / size, z / size, w / size


@part
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@part
def _product(a: Quaternion, b: Quaternion) -> Quaternion:
    return (
        a[3] * b[0] + a[0] * b[3] + a[1] * b[2] - a[2] * b[1],
        a[3] * b[1] + a[1] * b[3] + a[2] * b[0] - a[0] * b[2],
        a[3] * b[2] + a[2] * b[3] + a[0] * b[1] - a[1] * b[0],
        a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2],
    )


@part
def _rotated(q: Quaternion, v: Vector) -> Vector:
    x, y, z, _ = _product(_product(q, (v[0], v[1], v[2], 0.0)), (-q[0], -q[1], -q[2], q[3]))
    return x, y, z


@part
def turn_between(a: Quaternion, b: Quaternion) -> Vector:
    """The rotation vector from a to b, in a's axes."""
    x, y, z, w = _product((-a[0], -a[1], -a[2], a[3]), b)
    sine = max(math.sqrt(x * x + y * y + z * z), 1e-12)
    scale = math.copysign(2 * math.atan2(sine, abs(w)) / sine, w)
    return scale * x, scale * y, scale * z


@part
def turn(state: Array, by: Vector) -> None:
    """Turn the platform by a rotation vector in its own axes."""
    angle = max(math.sqrt(by[0] * by[0] + by[1] * by[1] + by[2] * by[2]), 1e-12)
    scale = math.sin(angle / 2) / angle
    step = scale * by[0], scale * by[1], scale * by[2], math.cos(angle / 2)
    state[6], state[7], state[8], state[9] = _product(quaternion_at(state, 6), step)


@part
def pull(body: Record, state: Array, cable: int) -> tuple[Vector, Vector, float]:
    """The force (world) and moment (platform) of 1 N in that cable, and its length."""
    q, anchor, held = quaternion_at(state, 6), body.anchors[cable], body.attachments[cable]
    arm = held[0], held[1], held[2]
    x, y, z = _rotated(q, arm)
    x, y, z = anchor[0] - state[0] - x, anchor[1] - state[1] - y, anchor[2] - state[2] - z
    length = max(math.sqrt(x * x + y * y + z * z), 1e-9)
    force = x / length, y / length, z / length
    return force, _cross(arm, _rotated((-q[0], -q[1], -q[2], q[3]), force)), length


@part
def drift(state: Array, dt: float) -> None:
    """Move on at constant speeds. Half a drift, a kick and half a drift add no damping."""
    for axis in range(3):
        state[axis] += dt * state[3 + axis]
    turn(state, (dt * state[10], dt * state[11], dt * state[12]))


@part
def kick(body: Record, state: Array, tensions: Array, mass: float, dt: float) -> None:
    """Change the speeds. A cable only pulls: a tension below zero does nothing."""
    inertia = body.inertia
    x, y, z = state[10], state[11], state[12]
    state[5] -= dt * GRAVITY
    for cable in range(4):
        force, moment, _ = pull(body, state, cable)
        impulse = dt * max(tensions[cable], 0.0) / mass
        for axis in range(3):
            state[3 + axis] += impulse * force[axis]
            state[10 + axis] += impulse * moment[axis] / inertia[axis]
    x, y, z = (x + state[10]) / 2, (y + state[11]) / 2, (z + state[12]) / 2
    gyroscopic = _cross((x, y, z), (inertia[0] * x, inertia[1] * y, inertia[2] * z))
    for axis in range(3):
        state[10 + axis] -= dt * gyroscopic[axis] / inertia[axis]
