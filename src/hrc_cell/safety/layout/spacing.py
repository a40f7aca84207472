"""Each device's distance from the arm's reach, against its minimum distance."""

from dataclasses import replace

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from hrc_cell.cell import polygons
from hrc_cell.cell.devices import Guard, Scanner
from hrc_cell.cell.load import Cell
from hrc_cell.cell.polygons import Array
from hrc_cell.cell.safety import Separation
from hrc_cell.safety import distances
from hrc_cell.safety.distances import Distance, Term
from hrc_cell.safety.layout.findings import Problem, Spacing, place
from hrc_cell.safety.layout.floor import Barrier, Floor, flood
from hrc_cell.safety.layout.reach import Reach, along
from hrc_cell.safety.stopping import longest_stopping_time

_SPACING = 0.002
"""m between the points at which an outline is judged."""
_BEHIND = "people meet another device first"


def spacings(cell: Cell, floor: Floor, reach: Reach) -> list[Spacing]:
    """One for each curtain, mat and field, measured where a person can come up to it."""
    areas = {station.name: station.area for station in cell.settings.stations}

    def measured(spacing: Spacing, points: Array) -> Spacing:
        if not len(points):
            return replace(spacing, remark=_BEHIND)
        if (ends := reach.nearest(points, areas.get(spacing.station))) is None:
            return replace(spacing, remark="the arm cannot reach its station")
        return replace(spacing, actual=float(np.linalg.norm(ends[0] - ends[1])), ends=ends)

    wanted = _requirements(cell)
    found = {b: measured(wanted[b.name], _approachable(b, floor)) for b in floor.barriers}
    failing = {barrier.station for barrier, spacing in found.items() if spacing.too_close}
    for barrier in floor.barriers:  # A device that is too close excuses no curtain behind it.
        if barrier.upright and found[barrier].remark == _BEHIND and {"", barrier.station} & failing:
            found[barrier] = measured(wanted[barrier.name], _outline(barrier))
    return list(found.values())


def too_close(spacing: Spacing, *, feeders: bool = False) -> Problem:
    """The problem of a device that fails, in a cell with or without `feeders`."""
    where = spacing.ends[0] if spacing.ends else np.zeros(2)
    name = spacing.name if spacing.kind == "curtain" else f"the edge of {spacing.name}"
    reach = "the arm's reach or a feeder's floor" if feeders else "the arm's reach"
    reach += f" in {spacing.station}" if spacing.station else ""
    how = "of the robot that takes longest" if feeders else "with a lower 'servo.speed_share'"
    short = f"{spacing.short_mm} mm" if spacing.actual else f"at least {spacing.short_mm} mm"
    return Problem(
        "too_close",
        (spacing.name,),
        f"{name} is {short} too close: at {place(where)} it is {spacing.actual_mm} "
        f"mm from {reach}, and needs {spacing.required_mm} mm. Move it out, or shorten the stop "
        f"{how}.",
        where,
    )


def _requirements(cell: Cell) -> dict[str, Spacing]:
    safety = cell.settings.safety
    longest = longest_stopping_time(cell)
    stop = Term("Ts", "stopping time", longest, "s", "from full speed", "computed")

    def whole_time(device: Scanner | Guard) -> float:
        return distances.reaction_time(device, safety) + stop.value

    def times(device: Scanner | Guard) -> tuple[Term, ...]:
        return (*distances.reaction_terms(device, safety), stop)

    def of_field(scanner: Scanner, separation: Separation | None) -> Distance:
        # A height at which the formula does not hold is a problem of its own.
        height = min(max(scanner.pose.xyz[2], 0.0), distances.HIGHEST_SCAN)
        plain = distances.scanner_distance(whole_time(scanner), height, tolerance=scanner.tolerance)
        return _separation(plain, separation) if separation else replace(plain, notes=())

    found = []
    for curtain in safety.curtains:
        need = distances.curtain_distance(whole_time(curtain), curtain.resolution)
        found.append(
            Spacing(curtain.name, "curtain", curtain.station, need, times(curtain), None, None)
        )
    for mat in safety.mats:
        need = distances.mat_distance(whole_time(mat), mat.step_height)
        found.append(Spacing(mat.name, "mat", mat.station, need, times(mat), None, None))
    if safety.protective_field:
        worst = max(safety.scanners, key=lambda scanner: of_field(scanner, None).value)
        name, need = "safety.protective_field", of_field(worst, None)
        found.append(Spacing(name, "protective_field", "", need, times(worst), None, None))
    if safety.separation:
        worst = max(safety.scanners, key=lambda scanner: of_field(scanner, safety.separation).value)
        need = of_field(worst, safety.separation)
        found.append(Spacing("safety.area", "separation", "", need, times(worst), None, None))
    return {spacing.name: spacing for spacing in found}


def _separation(plain: Distance, settings: Separation) -> Distance:
    """Counted from the whole reach, which already holds the arm's own travel."""
    k = Term("K", "approach speed", settings.person_speed, "m/s", "person_speed", "given")
    time, c, zd = plain.term("T"), plain.term("C"), replace(plain.term("Z"), symbol="Zd")
    zr = Term("Zr", "robot uncertainty", settings.robot_uncertainty, "m", "", "given")
    value = k.value * time.value + c.value + zd.value + zr.value
    return Distance(value, "S = K T + C + Zd + Zr", (k, time, plain.term("H"), c, zd, zr))


def _outline(barrier: Barrier) -> Array:
    return along(*polygons.edges(barrier.corners), _SPACING)


def _approachable(barrier: Barrier, floor: Floor) -> Array:
    """The points of its outline that somebody gets to while the arm may still be moving there."""
    # What lies beyond an unguarded way into the reach is that way's problem.
    people = flood(floor.border, floor.outside & (floor.gap > 0))
    for name, standing in floor.stations.items():
        if name != barrier.station:
            people |= standing
    fringe = floor.points[people & ~ndimage.binary_erosion(people, border_value=1)]
    points = _outline(barrier)
    if not len(fringe):
        return points[:0]
    gaps, nearest = KDTree(fringe).query(points, distance_upper_bound=floor.touch + floor.step)
    close = np.isfinite(gaps)
    person, met = fringe[np.asarray(nearest)[close]], points[close]
    nudge = _SPACING * (met - person) / np.asarray(gaps)[close, None].clip(1e-9)
    screens = [fence.footprint() for fence in floor.fences]
    if not barrier.upright:
        screens += [other.corners for other in floor.barriers if other.upright]
    # A mat that begins right under a curtain is behind it, so the step goes a little further.
    for screen, sign in [*((screen, 1) for screen in screens), (barrier.corners, -1)]:
        crossed = polygons.segments_cross(person, met + sign * nudge, *polygons.edges(screen))
        clear = ~crossed.any(axis=1)
        person, met, nudge = person[clear], met[clear], nudge[clear]
    return points if barrier.upright and len(met) else met
