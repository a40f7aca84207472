"""All that follows from a lift file, and that as plain data."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from hrc_cell.errors import HrcError, RefusedError
from hrc_cell.mechanisms.lifter import Lifter, LifterDesign, design_lifter
from hrc_cell.mechanisms.lifter.checking import Check, check_design
from hrc_cell.mechanisms.lifter.design import landing_range
from hrc_cell.mechanisms.payload import Load, Obstacles, Placing, guess_load, place, place_anew
from hrc_cell.mechanisms.payload.holding import mass_to_hold
from hrc_cell.mechanisms.payload.sites import touches
from hrc_cell.mechanisms.payload.terms import SIGMAS
from hrc_cell.studies.lift.lift_file import MOST_ROBOTS, LiftFile, Payload

VERSION = 1


class Layout(NamedTuple):
    """The robots round a payload that has an outline."""

    load: Load
    placing: Placing | None
    refusal: str
    """Why there is no placing."""
    failures: list[Placing | str]
    """For each robot that might die at its stance: the others' placing, or why there is none."""


class Plan(NamedTuple):
    """A lifter that can exist."""

    design: LifterDesign
    checks: list[Check]
    payload: Payload | None
    least_robots: int | None
    layout: Layout | None


def plan_lift(file: LiftFile, seed: int = 0) -> Plan:
    """Raises `RefusedError` if the lifter cannot exist. A payload that is refused is a result."""
    design, payload = design_lifter(file.lifter), file.payload
    checks = check_design(design)
    if wrong := [check.name.lower() for check in checks if not check.agrees]:
        raise HrcError(
            f"the closed form and the geometry disagree on: {', '.join(wrong)}. The linkage may be "
            "all but flat, so raise 'least_singularity_margin'. Do not build this design."
        )
    if payload is None:
        return Plan(design, checks, None, None, None)
    least = design.least_robots(payload.mass + SIGMAS * payload.mass_sigma)
    return Plan(design, checks, payload, least, _layout(file.lifter, payload, least, seed))


def _layout(lifter: Lifter, payload: Payload, least: int, seed: int) -> Layout | None:
    if (outline := payload.outline) is None:
        return None
    centre = np.array(payload.centre) if payload.centre else guess_load(outline).centre
    load = Load(payload.mass, centre, payload.mass_sigma, payload.centre_sigma)
    around: dict[str, Any] = {"restricted": payload.restricted, "seed": seed}
    obstacles = Obstacles(payload.obstacles)
    try:
        placing = _fewest(
            lambda count: place(lifter, outline, load, count, obstacles=obstacles, **around),
            least,
            payload.robots,
        )
    except RefusedError as error:
        return Layout(load, None, str(error), [])

    failures: list[Placing | str] = []
    for dead in placing.stances:
        working = [stance for stance in placing.stances if stance is not dead]
        blocked = obstacles._replace(discs=dead.footprint(lifter))
        try:
            failures.append(place_anew(lifter, outline, load, working, obstacles=blocked, **around))
        except RefusedError as error:
            failures.append(str(error))
    return Layout(load, placing, "", failures)


def _fewest(placed: Callable[[int], Placing], least: int, asked: int | None) -> Placing:
    """With the `asked` number of robots, or else the fewest from `least` up."""
    if least > MOST_ROBOTS:
        raise RefusedError(
            f"the payload takes at least {least} robots, and at most {MOST_ROBOTS} can be placed. "
            "Use heavier robots, or more friction."
        )
    try:
        return placed(asked or least)
    except RefusedError as error:
        if asked or least == MOST_ROBOTS:
            raise
        for count in range(least + 1, MOST_ROBOTS + 1):
            with suppress(RefusedError):
                return placed(count)
        raise RefusedError(
            f"no placing was found for {least} to {MOST_ROBOTS} robots. With {least}, {error}"
        ) from error


def warnings_of(plan: Plan) -> list[str]:
    """What the file says to no effect."""
    if not (plan.payload and plan.payload.outline):
        return []
    return [
        f"Restricted area {number} touches no side of the payload, so it keeps no plate off."
        for number, area in enumerate(plan.payload.restricted, 1)
        if not touches(plan.payload.outline, area)
    ]


def numbers(placing: Placing, failed: int | None = None) -> list[int]:
    """Of its robots, from 1. They keep their numbers after one has `failed`."""
    return [n for n in range(1, len(placing.stances) + 2) if n != failed][: len(placing.stances)]


def movers(failed: int, placing: Placing) -> list[int]:
    """The numbers of those who move after that robot has failed."""
    return [numbers(placing, failed)[index] for index in placing.moved]


def document(plan: Plan) -> dict[str, Any]:
    """In SI units. Points of the lifter are (ahead, up) from the floor under the axle."""
    design, layout = plan.design, plan.layout
    behind = design.tipping_load(math.pi)
    points = dict(zip("ABCD", design.linkage(0.0).tolist(), strict=False))
    return {
        "version": VERSION,
        "lifter": {
            "capacity": design.capacity,
            "ideal_capacity": design.ideal_capacity,
            "push": design.push,
            "torque": design.torque,
            "landing": design.landing,
            "landing_range": landing_range(design.lifter),
            "tipping_load_turned_back": behind if behind < math.inf else None,
            "bar": design.bar,
            "start_angle": design.lifter.start_angle,
            "end_angle": design.end_angle,
            "singularity_margin": design.singularity_margin,
            "path_centre": design.centre,
            "points": points
            | {"P1": (design.reach, 0.0), "P2": (design.tucked, design.lifter.height)},
        },
        "checks": [check._asdict() | {"agrees": check.agrees} for check in plan.checks],
        "least_robots": plan.least_robots,
        "warnings": warnings_of(plan),
        "placing": _placing(design, layout, layout.placing) if layout and layout.placing else None,
    }


def _placing(design: LifterDesign, layout: Layout, placing: Placing) -> dict[str, Any]:
    return {
        "centre": layout.load.centre.tolist(),
        "capacity_needed": mass_to_hold(design.lifter, layout.load),
        **_hold(placing),
        "failures": [
            {"robot": number, "refused": one}
            if isinstance(one, str)
            else {"robot": number, "moved": movers(number, one), **_hold(one, number)}
            for number, one in enumerate(layout.failures, 1)
        ],
    }


def _hold(placing: Placing, failed: int | None = None) -> dict[str, Any]:
    forces = placing.squeeze.tolist(), placing.shear.tolist()
    each = zip(numbers(placing, failed), placing.stances, *forces, strict=True)
    return {
        "margin": placing.margin,
        "capacity": placing.capacity,
        "closure": placing.closure,
        "robots": [
            {"robot": number}
            | {name: point.tolist() for name, point in stance._asdict().items()}
            | {"heading": stance.heading, "squeeze": squeeze, "shear": shear}
            for number, stance, squeeze, shear in each
        ],
    }
