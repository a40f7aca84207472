"""For ur5_pick.xml: go down, grip, and come back, smoothly enough for the gate."""

from hrc_link import Link

DOWN = {"shoulder_lift_joint": 0.0372, "elbow_joint": 0.302, "wrist_1_joint": -0.3392}
GRIP_TIME = 0.8


def eased(share: float) -> float:
    """From 0 to 1, with no step in speed or acceleration."""
    s = min(max(share, 0.0), 1.0)
    return s**3 * (10 - 15 * s + 6 * s**2)


link = Link()
move_time, reach, grip = (link.parameters[name] for name in ("move_time", "reach", "grip"))
start = None
for time, read in link:
    start = start or read
    share = reach * (eased(time / move_time) - eased((time - GRIP_TIME) / move_time - 1))
    demands = {joint: start[f"{joint}.position"] + share * way for joint, way in DOWN.items()}
    link.send(demands | {"GRIP": 2 * grip if time > move_time else -2.0})
