"""The simulated payload: on the floor, between the plates, or on the robots. Compiled."""

import math

from hrc_cell.cell.polygons import Array
from hrc_cell.compiling import Record, Records
from hrc_cell.mechanisms.transport.compiling import part
from hrc_cell.mechanisms.transport.plane import length
from hrc_cell.mechanisms.transport.world import LANDED, plate, ray

Vector = tuple[float, float, float]
_FLOOR_FRICTION, _FALL, _PROJECTIONS = 0.4, 0.03, 40
_GROUNDED = 1e-3
"""m: while the plates are lower than this, the floor bears the payload and holds it in place."""


@part
def _press(w: Record, b: Record, outline: Array) -> None:
    c, n, gap = math.cos(b.theta), math.sin(b.theta), math.inf
    if w.exists and not b.gone and (b.lift < LANDED or b.bears):
        for k in range(len(outline)):
            gap = min(
                gap,
                ray(b.x - w.radius * c, b.y - w.radius * n, c, n, outline[k - 1], outline[k])
                - w.radius,
            )
    b.press = w.stiffness * max(plate(w, b)[0] - gap, 0.0)
    b.bears, b.facing_x, b.facing_y = b.press > 0, c, n
    b.plate_x, b.plate_y = b.x + min(gap, 9) * c - w.x, b.y + min(gap, 9) * n - w.y


@part
def _solved(
    aa: float, ab: float, ac: float, bb: float, bc: float, cc: float, lack: Vector
) -> Vector:
    """Of a symmetric system."""
    ia, ib, ic = bb * cc - bc * bc, ac * bc - ab * cc, ab * bc - ac * bb
    size, mixed, (a, b, c) = aa * ia + ab * ib + ac * ic, ab * ac - aa * bc, lack
    second, third = (
        ib * a + (aa * cc - ac * ac) * b + mixed * c,
        ic * a + mixed * b + (aa * bb - ab * ab) * c,
    )
    return (ia * a + ib * b + ic * c) / size, second / size, third / size


@part
def _balance(w: Record, bases: Records) -> float:
    """The payload gives way on the plates, as on equal springs, until the forces on it balance.

    Returns the N and N m that were lacking.
    """
    count, xx, yy, xy, sum_x, sum_y, up = 1e-6, 1e-6, 1e-6, 0.0, 0.0, 0.0, w.weight
    tilt_x = tilt_y = push_x = push_y = twist = 0.0
    for i in range(len(bases)):
        b = bases[i]
        if b.bears:
            x, y, c, n = b.plate_x, b.plate_y, b.facing_x, b.facing_y
            count, sum_x, sum_y, xx, xy, yy = (
                count + 1,
                sum_x + x,
                sum_y + y,
                xx + x * x,
                xy + x * y,
                yy + y * y,
            )
            up, tilt_x, tilt_y = up - b.load, tilt_x - x * b.load, tilt_y - y * b.load
            along_x, along_y = c * b.press - n * b.shear, n * b.press + c * b.shear
            push_x, push_y, twist = (
                push_x + along_x,
                push_y + along_y,
                twist + x * along_y - y * along_x,
            )
    sink, lean_x, lean_y = _solved(count, sum_x, sum_y, xx, xy, yy, (up, tilt_x, tilt_y))
    go_x, go_y, turn = _solved(count, 0.0, -sum_y, count, sum_x, xx + yy, (push_x, push_y, twist))
    w.x, w.y, w.theta = (
        w.x + go_x / w.stiffness,
        w.y + go_y / w.stiffness,
        w.theta + turn / w.stiffness,
    )
    for i in range(len(bases)):
        b = bases[i]
        if b.bears:
            x, y = go_x - turn * b.plate_y, go_y + turn * b.plate_x
            b.load += sink + lean_x * b.plate_x + lean_y * b.plate_y
            b.press = max(b.press - x * b.facing_x - y * b.facing_y, 0.0)
            b.shear -= y * b.facing_x - x * b.facing_y
    return float(abs(up) + length(tilt_x, tilt_y) + length(push_x, push_y) + abs(twist))


@part
def _holds(w: Record, bases: Records) -> bool:
    """Whether forces within the plates' cones of friction balance the weight and the squeeze."""
    for n in range(_PROJECTIONS):
        lack = _balance(w, bases)
        for i in range(len(bases)):
            b = bases[i]
            kept = min(w.friction * b.press / max(length(b.load, b.shear), 1e-9), 1.0)
            b.load, b.shear = kept * b.load, kept * b.shear
        if n and lack < 0.01 * w.weight:
            return True
    return False


@part
def grip(w: Record, bases: Records, outline: Array, rise: float) -> None:
    """The payload is on the floor or between the plates, whose mean height changed by `rise`."""
    push_x, push_y, height, ahead, lowest, count = 0.0, 0.0, 0.0, 0.0, 1.0, 0
    for i in range(len(bases)):
        b = bases[i]
        _press(w, b, outline)
        push_x, push_y = push_x + b.press * math.cos(b.theta), push_y + b.press * math.sin(b.theta)
        if b.bears:
            count, lowest = count + 1, min(lowest, b.lift)
            ahead, height = max(ahead, plate(w, b)[0]), max(height, plate(w, b)[1])
    under = w.platform if w.z > w.platform / 2 and 0 < ahead < w.radius else 0.0
    x, y, theta = w.x, w.y, w.theta
    if (w.z > 0 or rise > 1e-6) and count > 1 and _holds(w, bases):
        w.z = max(w.z + rise, under)
        if height < _GROUNDED:
            w.x, w.y, w.theta = x, y, theta
    else:
        w.drops += w.z > under + _FALL
        w.x, w.y, w.theta, w.z = x, y, theta, under
    for i in range(len(bases)):
        b = bases[i]
        if not b.bears or height < _GROUNDED or (w.z == 0 and rise < -1e-6):
            b.load = b.shear = 0.0
        c, n = math.cos(w.theta), math.sin(w.theta)
        b.offset_x, b.offset_y = (
            c * (b.x - w.x) + n * (b.y - w.y),
            c * (b.y - w.y) - n * (b.x - w.x),
        )
    w.landed = under > 0 and lowest >= LANDED
    excess = length(push_x, push_y) - _FLOOR_FRICTION * w.weight
    if w.z == 0 and count < 3 and excess > 0:
        slide = excess / w.stiffness / count / length(push_x, push_y)
        w.x, w.y = w.x + slide * push_x, w.y + slide * push_y


@part
def ride(w: Record, bases: Records) -> None:
    """The landed payload goes where it fits its robots best. What is left, they slide under it."""
    x = y = u = v = dot = cross = count = 0.0
    for i in range(len(bases)):
        b = bases[i]
        if b.bears:
            x, y, u, v, count = x + b.x, y + b.y, u + b.offset_x, v + b.offset_y, count + 1
            dot, cross = (
                dot + b.offset_x * b.x + b.offset_y * b.y,
                cross + b.offset_x * b.y - b.offset_y * b.x,
            )
            w.landed = w.landed and b.lift >= LANDED - 0.0002
    w.theta = math.atan2(cross - (u * y - v * x) / count, dot - (u * x + v * y) / count)
    c, n = math.cos(w.theta), math.sin(w.theta)
    w.x, w.y = (x - c * u + n * v) / count, (y - n * u - c * v) / count
    for i in range(len(bases)):
        b = bases[i]
        if b.bears:
            x, y = w.x + c * b.offset_x - n * b.offset_y, w.y + n * b.offset_x + c * b.offset_y
            w.formation_error = max(w.formation_error, length(b.x - x, b.y - y))
