"""What the views show of a teleoperation: its state, the virtual world, and a device's point."""

from collections.abc import Sequence
from dataclasses import replace

from hrc_cell.cell.teleop import Teleop
from hrc_cell.robot.frames import transform
from hrc_cell.robot.tree import Shape

_POINT, _POINT_RADIUS = (0.95, 0.95, 0.95, 1.0), 0.01
Place = Sequence[float]


class Props:
    """The shapes that are in no URDF, in the world frame."""

    def __init__(self, settings: Teleop) -> None:
        self.shapes: list[Shape] = []
        if settings.world:
            from hrc_cell.teleop.partners import world_of

            self.shapes += world_of(settings.world, 0.001).shapes().values()
        self._balls = [i for i, shape in enumerate(self.shapes) if shape.kind == "sphere"]
        self._has_point = bool(settings.world and settings.leader and settings.leader.device)
        if self._has_point and settings.leader:
            origin = transform(settings.leader.origin.xyz)
            self.shapes.append(Shape("sphere", (_POINT_RADIUS,), origin, rgba=_POINT))

    def move(self, position: Place, places: Sequence[Place]) -> None:
        """As the leader's state has them."""
        moves = list(zip(self._balls, places, strict=False))
        for index, place in moves + [(-1, position)] * self._has_point:
            self.shapes[index] = replace(self.shapes[index], link_T_shape=transform(place))


def note(role: str, state: str, obstacle: str, reason: str) -> str:
    """One side in a sentence or two."""
    if state != "idle":
        return f"The {role} is {state}."
    now = f"cannot engage: {obstacle}" if obstacle else "is ready"
    return f"The {role} {now}." + f" The last session ended: {reason}." * bool(reason)
