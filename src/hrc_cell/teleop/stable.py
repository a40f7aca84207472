"""Where our arms are known to be stable. `benchmarks/_teleop_arms.py` draws the map."""

from collections.abc import Iterator

from hrc_cell.cell.teleop import ROLES, Coupling, Side, Teleop
from hrc_cell.settings import Settings
from hrc_cell.teleop.words import OF_THE_NODES

LONGEST_ROUND_TRIP = 1.0


def doubts(settings: Teleop | None, round_trip: float) -> list[str]:
    """A warning for each setting that is outside the map."""
    if settings is None:
        return []
    coupling, found = settings.coupling, list[str]()
    for role in ROLES:
        if (side := getattr(settings, role)) and side.arm:
            found += _beyond(role, side, Side(), mass=-1, damping=-1)
    if settings.follower and settings.follower.max_speed > (usual := Side().max_speed):
        found.append(f"'teleop.follower.max_speed' is above {usual:g}")
    if not settings.virtual:
        found += _beyond(
            "coupling", coupling, Coupling(), stiffness=1, damping=-1, leader_damping=-1
        )
        if coupling.motion_scale * coupling.force_scale > 1:
            found.append("'motion_scale' times 'force_scale' is above 1")
        if coupling.method != "tdpa":
            found.append(f"'teleop.coupling.method' is {coupling.method}")
        if round_trip > LONGEST_ROUND_TRIP + OF_THE_NODES:
            found.append(f"the round trip is above {LONGEST_ROUND_TRIP:g} s")
    return [f"{what}, which is outside the map of stable settings." for what in found]


def _beyond(name: str, given: Settings, usual: Settings, **signs: int) -> Iterator[str]:
    """The map covers the defaults. A sign is the direction in which a pair leaves it."""
    for key, sign in signs.items():
        pair, bounds = getattr(given, key), getattr(usual, key)
        if any(sign * (value - bound) > 0 for value, bound in zip(pair, bounds, strict=True)):
            yield f"'teleop.{name}.{key}' is {'above' if sign > 0 else 'below'} {list(bounds)}"
