"""The simulator's records, and what its compiled parts share.

They share no law and no chart with the controller. `w` is the world's record, and `b` a base's.
"""

import math

from hrc_cell.cell.polygons import Array
from hrc_cell.compiling import Record, layout
from hrc_cell.mechanisms.transport.compiling import part

WORLD = layout(
    "radius track platform stiffness friction traction braking watchdog pivot bar start_angle "
    "swing slip position_error heading_error range_error force_error "
    "time draw weight x y theta z landed exists slack touching "
    "collisions drops least_gap formation_error wheel_speed wheel_acceleration"
)
BASE = layout(
    "x y theta left right lift lag heard want_left want_right want_lift gain_left gain_right "
    "slip_left slip_right error_x error_y error_theta load_error dead mute gone slack touching "
    "press load shear plate_x plate_y facing_x facing_y bears under offset_x offset_y"
)
"""A `dead` base stands, and a `mute` one sends nothing. `slack` is how far it is free."""
LANDED = 0.999
"""The share of the swing at which the payload lies on the robots."""


@part
def normal(w: Record, pool: Array) -> float:
    """The next of a pool of standard normal numbers."""
    w.draw += 1
    return float(pool[int(w.draw) % len(pool)])


@part
def ray(x: float, y: float, c: float, n: float, start: Array, end: Array) -> float:
    """The distance along a unit vector to a segment."""
    run_x, run_y, to_x, to_y = end[0] - start[0], end[1] - start[1], start[0] - x, start[1] - y
    across = c * run_y - n * run_x
    distance, share = (to_x * run_y - to_y * run_x) / across, (to_x * n - to_y * c) / across
    return float(distance) if distance > 0 and 0 <= share <= 1 else math.inf


@part
def plate(w: Record, b: Record) -> tuple[float, float]:
    """How far a base's plate is ahead of its centre, and how far it has risen."""
    angle = w.start_angle + b.lift * w.swing
    return w.pivot + w.bar * math.cos(angle), w.bar * (math.sin(angle) - math.sin(w.start_angle))
