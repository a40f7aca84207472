"""The arrays that the compiled laws work on."""

from hrc_cell.compiling import layout

X, Y, HEADING, LIFT, PRESS, LOAD, POSE_TIME, LIFT_TIME, SCAN_TIME = range(9)
"""The columns of what is sensed: the pose; the lifter's share of its swing; the N on its plate,
across and upward; and when each kind of message was last heard."""
SENSED = 9
SPEED, TURN, RAISE = range(3)
"""The columns of the command: m/s, rad/s, and the lifter's share."""

REST, ROUTE, LANE, SWING, SQUEEZE, HOIST, CARRY = range(7)
"""Kinds of leg: stand; follow routes; drive straight; move the lifters alone; press on the
payload; raise or lower it; carry it."""
RUNNING, DONE, ABORTED, BLOCKED, STUCK, ASTRAY, UNTOUCHED, SLIPPING, DROPPED, BROKEN = range(10)
"""How a leg ends."""

GROUP = layout(
    "radius track wheel_speed wheel_acceleration speed carry_speed lift_time plate_stiffness gain "
    "sigma clearance formation_limit silence bar start_angle swing field_x field_y "
    "kind outcome culprit clock duration idle mark still moving late "
    "lift goal weight rate ramp segment share steering travelled free error"
)
"""Settings; then the leg's progress. `rate` is of the lifters' share, or of the screw's."""
ROBOT = layout(
    "present active arrived progress end spacing free heading lane_x lane_y "
    "squeeze squeezed offset_x offset_y x y theta speed turn "
    "seen_x seen_y seen_theta sent sent_turn"
)
"""A lane runs through its point along `heading`, which for a carrier is in the payload's frame.
`seen` is where it was last seen to move, and `sent` how far it has been told to go since."""
