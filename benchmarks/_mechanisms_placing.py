"""Placing mobile robots round random payloads, and finding those payloads in simulated scans.

The baselines choose among the same sites, by the same test of the grip. The exhaustive search is
the paper's, on a grid of directions from the centre of mass; it skips robots that would collide,
and tries the widest margins first.
"""

import math
import time
from typing import Any, NamedTuple

import numpy as np

from hrc_cell.cell.lifter import Lifter
from hrc_cell.cell.polygons import Array, convex_hull, edges, signed_distance
from hrc_cell.errors import RefusedError
from hrc_cell.mechanisms.lifter import design_lifter
from hrc_cell.mechanisms.payload import Load, Obstacles, guess_load, place, place_anew, warm_up
from hrc_cell.mechanisms.payload.holding import problem_of
from hrc_cell.mechanisms.payload.kernels import Problem, grip_of, margin_of
from hrc_cell.mechanisms.payload.sites import Surroundings, sites_at, spread
from hrc_cell.studies.lift import cases

PAYLOADS, COMPARED, OPTIMA, SOUGHT = 300, 70, 21, 70
STEP, NOISE = math.radians(10), 0.01
LIFTER = Lifter()
DESIGN = design_lifter(LIFTER)


class Case(NamedTuple):
    """One payload."""

    outline: Array
    load: Load
    restricted: list[Array]
    obstacles: Obstacles


def measure() -> dict[str, Any]:
    """Times are on the wall clock, with compiled code, and include refusals."""
    warm_up()
    eights = [random_case(seed, 8) for seed in range(PAYLOADS)]
    placings, seconds = zip(*(timed(placed, case, 8) for case in eights), strict=True)
    margins = np.array([one.margin if one else np.nan for one in placings])
    heavy = [timed(placed, at_the_limit(case), 8) for case in eights[:COMPARED]]
    return {
        "placing_8_worst_s": max(*seconds, *(took for _, took in heavy)),
        "placing": {
            "payloads": PAYLOADS,
            "median_s": float(np.median(seconds)),
            "placed": int(np.isfinite(margins).sum()),
            "margin_mean_m": float(np.nanmean(margins)),
            "margin_least_m": float(np.nanmin(margins)),
            "at_the_limit": {"payloads": COMPARED, "placed": sum(bool(one) for one, _ in heavy)},
            "compared": {
                "payloads": COMPARED,
                "annealing": summary(margins[:COMPARED], seconds[:COMPARED], margins[:COMPARED]),
                "exhaustive_10_deg": baseline(on_the_grid, eights[:COMPARED], margins[:COMPARED]),
                "even_spacing": baseline(evenly, eights[:COMPARED], margins[:COMPARED]),
            },
            "three_robots_against_every_choice": against_optimum(),
            "after_a_failure": after_a_failure(eights[:COMPARED], placings[:COMPARED]),
            "finding": finding(),
        },
    }


def random_case(seed: int, count: int) -> Case:
    """Of 30 to 65 % of what the robots lift at best, with its centre of mass off the centroid."""
    dice = np.random.default_rng([seed, count])
    kind = cases.KINDS[seed % len(cases.KINDS)]
    outline = cases.random_outline(kind, dice.uniform(0.6, 1.0) * max(count, 5), dice)
    guess = guess_load(outline)
    mass = dice.uniform(0.3, 0.65) * count * DESIGN.capacity
    load = Load(mass, guess.centre + dice.normal(0, guess.centre_sigma / 2, 2), 0.005 * mass, 0.004)
    corner = outline[dice.integers(len(outline))]
    restricted = [corner + 0.15 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])] * (seed % 2)
    return Case(
        outline, load, restricted, Obstacles(cases.random_boxes(outline, seed % 3, 0.2, dice))
    )


def at_the_limit(case: Case) -> Case:
    """So heavy that only an all but perfect squeeze holds it, which makes the search longest."""
    mass = 0.97 * 8 * DESIGN.capacity / LIFTER.safety_factor
    return case._replace(load=case.load._replace(mass=mass, mass_sigma=0.0))


def timed(work: Any, *given: Any, **named: Any) -> tuple[Any, float]:
    """Its result, or None if it is refused, and its seconds."""
    start = time.perf_counter()
    try:
        result = work(*given, **named)
    except RefusedError:
        result = None
    return result, time.perf_counter() - start


def placed(case: Case, count: int) -> Any:
    """By the product."""
    outline, load, restricted, obstacles = case
    return place(LIFTER, outline, load, count, restricted=restricted, obstacles=obstacles)


def problem_at(case: Case, along: Array) -> tuple[Problem, Any]:
    """Of the sites at those distances round the outline, and which of them are free."""
    sites, objections = sites_at(DESIGN, case.outline, along)
    objections |= Surroundings(case.restricted, (), case.obstacles, None).objections(DESIGN, sites)
    problem = problem_of(LIFTER, sites.contacts, sites.normals, case.load)
    return problem._replace(clashes=sites.clashes(DESIGN)), ~np.any([*objections.values()], axis=0)


def best_of(problem: Problem, sites: Any, count: int) -> float:
    """The widest margin of all choices among the sites that hold the load; NaN if none does."""
    choices = sites[:, None]
    for _ in range(count - 1):
        open_to = sites > choices[:, -1:]
        for column in choices.T:
            open_to &= ~problem.clashes[:, sites][column]
        row, site = np.nonzero(open_to)
        choices = np.column_stack([choices[row], sites[site]])
    choices = np.ascontiguousarray(choices)
    margins = np.array([margin_of(problem.points, one) for one in choices])
    for index in np.argsort(-margins)[: (margins >= problem.margin).sum()]:
        if grip_of(problem, choices[index], problem.weight) >= problem.weight:
            return float(margins[index])
    return math.nan


def on_the_grid(case: Case) -> float:
    """In each direction, the free site that is nearest to it."""
    problem, free = problem_at(case, spread(case.outline, LIFTER.plate_width))
    directions = np.exp(1j * np.arange(0, math.tau - STEP / 2, STEP))[:, None]
    off = np.where(free, np.abs(np.angle(problem.points @ [1, 1j] / directions)), np.inf)
    return best_of(problem, np.unique(off.argmin(axis=1)[off.min(axis=1) < STEP / 2]), 8)


def evenly(case: Case) -> float:
    """At equal distances round the outline, from the best of 30 first places."""
    start, end = edges(case.outline)
    problem, free = problem_at(
        case, np.linalg.norm(end - start, axis=1).sum() * np.arange(240) / 240
    )
    rings = [ring for ring in np.arange(240).reshape(8, 30).T if free[ring].all()]
    return float(np.fmax.reduce([math.nan, *(best_of(problem, ring, 8) for ring in rings)]))


def summary(margins: Array, seconds: Any, ours: Array) -> dict[str, Any]:
    """Margins are compared on the payloads that both have placed."""
    both = np.isfinite(margins) & np.isfinite(ours)
    return {
        "placed": int(np.isfinite(margins).sum()),
        "placed_where_annealing_did_not": int((np.isfinite(margins) & ~both).sum()),
        "margin_mean_m": float(margins[both].mean()),
        "annealing_margin_mean_m": float(ours[both].mean()),
        "most_ahead_of_annealing_m": float((margins - ours)[both].max()),
        "median_s": float(np.median(seconds)),
        "worst_s": max(seconds),
    }


def baseline(method: Any, payloads: list[Case], ours: Array) -> dict[str, Any]:
    """Another method on the same payloads."""
    margins, seconds = zip(*(timed(method, case) for case in payloads), strict=True)
    return summary(np.array(margins), seconds, ours)


def against_optimum() -> dict[str, Any]:
    """For three robots, every choice among all the sites can be tried."""

    def optimum(case: Case) -> float:
        problem, free = problem_at(case, spread(case.outline, LIFTER.plate_width))
        return best_of(problem, np.flatnonzero(free), 3)

    threes = [random_case(seed, 3) for seed in range(OPTIMA)]
    ours = [one.margin if (one := timed(placed, case, 3)[0]) else math.nan for case in threes]
    return {"payloads": OPTIMA} | baseline(optimum, threes, np.array(ours))


def after_a_failure(payloads: list[Case], placings: Any) -> dict[str, Any]:
    """One of the eight dies where it stands, and none comes to replace it."""
    moved, seconds = [], []
    for number, (case, placing) in enumerate(zip(payloads, placings, strict=True)):
        if placing:
            working = list(placing.stances)
            dead = working.pop(number % 8).footprint(LIFTER)
            around = {
                "restricted": case.restricted,
                "obstacles": case.obstacles._replace(discs=dead),
            }
            anew, took = timed(place_anew, LIFTER, case.outline, case.load, working, **around)
            moved.append(len(anew.moved) if anew else None)
            seconds.append(took)
    counts = {str(count): moved.count(count) for count in range(8) if count in moved}
    return {"by_robots_moved": counts, "refused": moved.count(None), "worst_s": max(seconds)}


def finding() -> dict[str, Any]:
    """Among three unknown boxes. The baseline is the convex hull of the true outline."""
    errors, hulls, scans, seconds = [], [], [], []
    for seed in range(SOUGHT):
        dice = np.random.default_rng(seed)
        true = cases.random_outline(cases.KINDS[seed % len(cases.KINDS)], dice.uniform(3, 6), dice)
        scene = [true, *cases.random_boxes(true, 3, 0.3, dice)]
        inside = dice.uniform(-0.5, 0.5, (200, 2))
        near = inside[signed_distance(true, inside) < 0][0]

        def look(pose: Array, scene: Any = scene, dice: Any = dice) -> Any:
            return cases.scan_of(scene, pose, NOISE, dice)

        found, took = timed(cases.look_round, look, (2.8, 0, 0), near, LIFTER, NOISE)
        if found and found[0].complete:
            errors.append(cases.outline_error(found[0].outline, true))
            hulls.append(cases.outline_error(convex_hull(true), true))
            scans.append(len(found[1]))
            seconds.append(took / scans[-1])
    return {
        "payloads": SOUGHT,
        "seen_all_round": len(errors),
        "scans_median": float(np.median(scans)),
        "scan_and_update_median_s": float(np.median(seconds)),
        "outline_error_median_m": float(np.median(errors)),
        "outline_error_worst_m": max(errors),
        "convex_hull_error_worst_m": max(hulls),
    }
