"""Where our arms are known to be stable. `benchmarks/_teleop_arms.py` draws the map."""

from hrc_cell.cell.teleop import ROLES, Side, Teleop

LONGEST_ROUND_TRIP = 1.0
STIFFEST = (1000.0, 20.0)
"""N/m and N m/rad, of the coupling."""
_OF_THE_NODES = 0.1
"""s that the nodes may add to a round trip."""


def doubts(settings: Teleop | None, round_trip: float) -> list[str]:
    """A warning for each setting that is outside the map."""
    if settings is None:
        return []
    coupling, usual, found = settings.coupling, Side(), []
    for role in ROLES:
        side = getattr(settings, role)
        for key in ("mass", "damping") if side and side.arm else ():
            least = getattr(usual, key)
            if any(a < b for a, b in zip(getattr(side, key), least, strict=True)):
                found.append(f"'teleop.{role}.{key}' is below {list(least)}")
    if not settings.world:
        if any(a > b for a, b in zip(coupling.stiffness, STIFFEST, strict=True)):
            found.append(f"'teleop.coupling.stiffness' is above {list(STIFFEST)}")
        if coupling.motion_scale * coupling.force_scale > 1:
            found.append("'motion_scale' times 'force_scale' is above 1")
        if coupling.method != "tdpa":
            found.append(f"'teleop.coupling.method' is {coupling.method}")
        if round_trip > LONGEST_ROUND_TRIP + _OF_THE_NODES:
            found.append(f"the round trip is above {LONGEST_ROUND_TRIP:g} s")
    return [f"{what}, which is outside the map of stable settings." for what in found]
