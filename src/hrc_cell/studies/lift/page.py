"""A plan in words: the report, and the lines for a terminal."""

import math
from collections.abc import Iterator
from pathlib import Path

from hrc_cell.mechanisms.lifter.design import landing_range
from hrc_cell.mechanisms.payload import Placing
from hrc_cell.mechanisms.payload.holding import mass_to_hold
from hrc_cell.mechanisms.payload.terms import SIGMAS
from hrc_cell.recording.report.study import Headline, Part, write_study
from hrc_cell.studies.lift.drawing import lifter_figure, placing_figure
from hrc_cell.studies.lift.planning import Layout, Plan, movers, warnings_of

_LEAD = (
    "Worked out for rigid bodies at rest on a level floor, with the friction that the file states. "
    "Nothing here was measured."
)
_CAPACITY = (
    "A robot lifts by friction, so it can lift only as hard as it pushes. The load hangs ahead of "
    "its castor and takes weight off its driven wheels, which the ideal capacity leaves out."
)
_STANCES = ("Robot", "x (m)", "y (m)", "Heading (deg)", "Squeeze (N)", "Shear (N)", "If it fails")
_FAILURES = ("Fails", "Stability margin (m)", "Holds (kg)", "New places (x, y, heading)")
_A_FAILURE = (
    "A robot that fails is taken to stay at its place, in the others' way, with the payload on the "
    "floor. The others then need a new squeeze, which --json gives."
)


def summary(plan: Plan) -> Iterator[str]:
    """Line by line."""
    facts = _facts(plan)
    width = max(len(name) for name, _ in facts)
    yield from (f"{name:<{width}}  {value}" for name, value in facts)
    if plan.layout and plan.layout.placing:
        yield ""
        rows = [_STANCES, *_stances(plan.layout, plan.layout.placing)]
        for *cells, failure in rows:
            padded = (
                cell.rjust(len(head) + 2) for cell, head in zip(cells, _STANCES, strict=False)
            )
            yield f"{''.join(padded)[2:]}  {failure}"


def write_report(path: Path, plan: Plan, name: str) -> None:
    """One page."""
    design, layout = plan.design, plan.layout
    figures = [
        Headline("Each robot lifts", design.capacity, "kg", "at best"),
        Headline("Bar length", 1000 * design.bar, "mm"),
        Headline("Landing", 1000 * design.landing, "mm", "behind the robot's front"),
        Headline("Singularity margin", math.degrees(design.singularity_margin), "deg"),
    ]
    checks = [
        (one.name, one.unit, *(f"{round(v, 9) + 0.0:.9f}" for v in one[2:]), one.agrees)
        for one in plan.checks
    ]
    parts = [
        Part("The lifter", _CAPACITY, [lifter_figure(design)], (("", ""), _facts(plan))),
        Part(
            "The closed form against the geometry",
            "Each is found again: by a root search, a minimisation, or moving the linkage.",
            table=(("", "Unit", "Closed form", "Numerical", "Agrees"), checks),
        ),
    ]
    if plan.least_robots:
        figures.append(Headline("Least robots", plan.least_robots, detail="by mass alone"))
    if layout and (placing := layout.placing):
        detail = f"with {len(placing.stances)} robots"
        figures.append(Headline("Stability margin", placing.margin, "m", detail))
        text = "Each robot's centre and heading, with its plate on the floor and touching."
        table = _STANCES, _stances(layout, placing)
        parts.insert(1, Part("The placing", text, [placing_figure(plan)], table))
        failures = [_failure(number, one) for number, one in enumerate(layout.failures, 1)]
        parts.insert(2, Part("If a robot fails", _A_FAILURE, table=(_FAILURES, failures)))
    elif layout:
        parts.insert(1, Part("The placing", pictures=[placing_figure(plan)]))
    warnings = [f"Refused: {layout.refusal}"] if layout and layout.refusal else []
    write_study(
        path, f"Lifting: {name}", _LEAD, figures, parts, warnings=warnings + warnings_of(plan)
    )


def _facts(plan: Plan) -> list[tuple[str, str]]:
    design, lifter = plan.design, plan.design.lifter
    (least, most), (a, d) = landing_range(lifter), design.pivots
    limit = "its wheels slip" if design.traction <= design.rearing else "it rears up"
    behind = design.tipping_load(math.pi)
    turned = f"; turned right back, {behind:.3g} kg does" if behind < math.inf else ""
    swing = f"{math.degrees(lifter.start_angle):.1f} to {math.degrees(design.end_angle):.1f} deg"
    worst = max(abs(check.closed_form - check.numerical) for check in plan.checks)
    bounds = f"tipping and the mount allow {_mm(least)} to {_mm(most)}"
    facts = [
        ("Capacity", f"{design.capacity:.3g} kg a robot (ideal: {design.ideal_capacity:.3g} kg)"),
        ("Push", f"{design.push:.3g} N, before {limit}"),
        ("Landing", f"{_mm(design.landing)} mm behind the front ({bounds})"),
        ("Tipping", f"no load tips it with the turret within 90 deg of ahead{turned}"),
        ("Bars", f"{_mm(design.bar)} mm, from {swing}; the drive needs {design.torque:.3g} N m"),
        ("Pivots", f"A ({_mm(*a)}), D ({_mm(*d)}) mm ahead of the axle and above the floor"),
        (
            "Plate",
            f"from P1 ({_mm(design.reach, 0)}) to P2 ({_mm(design.tucked, lifter.height)}) mm",
        ),
        ("Singularity margin", f"{math.degrees(design.singularity_margin):.1f} deg"),
        ("Numerical check", f"{len(plan.checks)} quantities agree within {worst:.0e} m or rad"),
    ]
    if plan.payload:
        doubt = SIGMAS * plan.payload.mass_sigma
        mass = f"{plan.payload.mass:g} kg" + (f" and {doubt:g} kg of doubt" if doubt else "")
        least_robots = f"{plan.least_robots} for {mass}, by mass alone"
        facts.append(("Least robots", f"{least_robots} (safety factor {lifter.safety_factor:g})"))
    if plan.layout and (placing := plan.layout.placing):
        needed = mass_to_hold(lifter, plan.layout.load)
        held = f"hold {placing.capacity:.3g} kg in force closure, and {needed:.3g} kg is needed"
        facts.append(("Placing", f"{len(placing.stances)} robots {held}"))
        share = math.ceil(100 * needed / placing.capacity)
        facts.append(("Squeeze", f"{share} % of each robot's squeeze and shear holds that much"))
        facts.append(("Stability margin", f"{placing.margin:.3f} m"))
    return facts


def _stances(layout: Layout, placing: Placing) -> list[tuple[str, ...]]:
    each = zip(placing.stances, placing.squeeze, placing.shear, layout.failures, strict=True)
    return [
        (
            str(number),
            *(f"{value:z.3f}" for value in stance.stand),
            *(f"{value:z.1f}" for value in (math.degrees(stance.heading), squeeze, shear)),
            _after(number, failure),
        )
        for number, (stance, squeeze, shear, failure) in enumerate(each, 1)
    ]


def _after(number: int, failure: Placing | str) -> str:
    if isinstance(failure, str):
        return "no placing for the rest"
    who = ", ".join(map(str, movers(number, failure)))
    return f"{who} must move" if who else "the rest stay"


def _failure(number: int, failure: Placing | str) -> tuple[str, ...]:
    if isinstance(failure, str):
        return str(number), "", "", f"Refused: {failure}"
    stances = (failure.stances[index] for index in failure.moved)
    places = "; ".join(
        f"{who} to ({one.stand[0]:z.3f} m, {one.stand[1]:z.3f} m, "
        f"{math.degrees(one.heading):z.1f} deg)"
        for who, one in zip(movers(number, failure), stances, strict=True)
    )
    return str(number), f"{failure.margin:.3f}", f"{failure.capacity:.3g}", places or "None needed"


def _mm(*lengths: float) -> str:
    return ", ".join(f"{1000 * length:z.1f}" for length in lengths)
