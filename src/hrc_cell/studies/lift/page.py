"""A plan in words: the report, and the lines for a terminal."""

import math
from collections.abc import Iterator
from pathlib import Path

from hrc_cell.mechanisms.lifter.design import landing_range
from hrc_cell.mechanisms.payload import Placing
from hrc_cell.mechanisms.payload.holding import mass_to_hold
from hrc_cell.recording.report.study import Headline, Part, write_study
from hrc_cell.studies.lift.drawing import lifter_figure, placing_figure
from hrc_cell.studies.lift.planning import Layout, Plan, movers

_LEAD = (
    "Worked out for rigid bodies at rest on a level floor, with the friction that the file states. "
    "Nothing here was measured."
)
_CAPACITY = (
    "A robot lifts by friction, so it can lift only as hard as it pushes. The load hangs ahead of "
    "its castor and takes weight off its driven wheels, which the ideal capacity leaves out."
)
_STANCES = ("Robot", "x (m)", "y (m)", "Heading (deg)", "Squeeze (N)", "Shear (N)", "If it fails")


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
            "The bar length is found again by a root search, and the rest by moving the linkage.",
            table=(("", "Unit", "Closed form", "Numerical", "Agrees"), checks),
        ),
    ]
    if plan.least_robots:
        figures.append(Headline("Robots", plan.least_robots, detail="at least, by mass alone"))
    if layout and (placing := layout.placing):
        detail = f"with {len(placing.stances)} robots"
        figures.append(Headline("Stability margin", placing.margin, "m", detail))
        text = (
            "Each robot's centre and heading, with its plate on the floor and touching. A robot "
            "that fails is taken to stay there, in the others' way, with the payload on the floor."
        )
        table = _STANCES, _stances(layout, placing)
        parts.insert(1, Part("The placing", text, [placing_figure(plan)], table))
    elif layout:
        parts.insert(1, Part("The placing", pictures=[placing_figure(plan)]))
    warnings = [f"Refused: {layout.refusal}"] if layout and layout.refusal else []
    write_study(path, f"Lifting: {name}", _LEAD, figures, parts, warnings=warnings)


def _facts(plan: Plan) -> list[tuple[str, str]]:
    design, lifter = plan.design, plan.design.lifter
    (least, most), (a, d) = landing_range(lifter), design.pivots
    limit = "its wheels slip" if design.traction <= design.rearing else "it rears up"
    behind = design.tipping_load(math.pi)
    turned = f"; {behind:.3g} kg tips it, turned right back" if behind < math.inf else ""
    swing = f"{math.degrees(lifter.start_angle):.1f} to {math.degrees(design.end_angle):.1f} deg"
    worst = max(abs(check.closed_form - check.numerical) for check in plan.checks)
    facts = [
        ("Capacity", f"{design.capacity:.3g} kg a robot (ideal: {design.ideal_capacity:.3g} kg)"),
        ("Push", f"{design.push:.3g} N, before {limit}"),
        (
            "Landing",
            f"{_mm(design.landing)} mm behind the front ({_mm(least)} to {_mm(most)} would do)",
        ),
        ("Tipping", f"under no load with the turret within 90 deg of ahead{turned}"),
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
        least_robots = f"{plan.least_robots} for {plan.payload.mass:g} kg, by mass alone"
        facts.append(("Least robots", f"{least_robots} (safety factor {lifter.safety_factor:g})"))
    if plan.layout and (placing := plan.layout.placing):
        needed = mass_to_hold(lifter, plan.layout.load)
        held = f"hold {placing.capacity:.3g} kg in force closure, and {needed:.3g} kg is needed"
        facts.append(("Placing", f"{len(placing.stances)} robots {held}"))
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


def _mm(*lengths: float) -> str:
    return ", ".join(f"{1000 * length:z.1f}" for length in lengths)
