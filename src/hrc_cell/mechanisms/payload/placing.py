"""Placing robots round a payload so that they can squeeze it, lift it and carry it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.cell.lifter import Lifter
from hrc_cell.cell.polygons import Array, convex_hull, signed_distance
from hrc_cell.errors import RefusedError
from hrc_cell.grasping import Contact, Grasp
from hrc_cell.grasping.grasp import MOST_CONTACTS
from hrc_cell.grasping.measures import wrench_hull
from hrc_cell.mechanisms.lifter.design import FEWEST_ROBOTS, LifterDesign, design_lifter
from hrc_cell.mechanisms.payload import holding, searching
from hrc_cell.mechanisms.payload.kernels import Indices, Problem
from hrc_cell.mechanisms.payload.sites import Allowed, Sites, Surroundings, sites_at, spread
from hrc_cell.mechanisms.payload.terms import (
    NOTHING,
    SIGMAS,
    Load,
    Obstacles,
    Stance,
    checked_load,
    checked_outline,
    rows,
)
from hrc_cell.passivity.checks import whole

MOST_ROBOTS = MOST_CONTACTS
_SLACK = 1 + 1e-4
"""The search asks for this much more grip, since its own solver's equations are bands."""


class Placing(NamedTuple):
    """Robots round a payload, in force closure."""

    stances: tuple[Stance, ...]
    margin: float
    """The static stability margin: m from the centre of mass to the support's nearest side."""
    capacity: float
    """The kg that `squeeze` holds wherever the centre is within its doubt; no safety factor."""
    squeeze: Array
    """N with which each robot pushes."""
    shear: Array
    """N that each then bears along the payload's side, to its right."""
    closure: float
    """Ferrari and Canny's measure of the grasp in the plane, which is above 0."""
    moved: tuple[int, ...]
    """The robots that are not at these stances yet."""

    @property
    def contacts(self) -> Array:
        """A row for each robot."""
        return np.array([stance.contact for stance in self.stances])

    @property
    def normals(self) -> Array:
        """A row for each robot."""
        return np.array([stance.normal for stance in self.stances])


def place(  # noqa: PLR0913
    lifter: Lifter,
    outline: ArrayLike,
    load: Load,
    count: int,
    *,
    restricted: Sequence[ArrayLike] = (),
    unseen: ArrayLike = (),
    obstacles: Obstacles = NOTHING,
    allowed: Allowed | None = None,
    trial: bool = False,
    seed: int = 0,
) -> Placing:
    """The widest stability margin found with which `count` robots also hold the load.

    No plate touches a `restricted` polygon or an `unseen` segment. For a `trial` lift of a load
    that is only guessed, a grip that may be too weak is the best found, and is not refused.
    Raises `RefusedError` with the reason.
    """
    design, corners, load = design_lifter(lifter), checked_outline(outline), checked_load(load)
    _check_possible(design, corners, load, count, trial=trial)
    sites, lost = _free_sites(design, corners, Surroundings(restricted, unseen, obstacles, allowed))
    problem = _problem(design, sites, load, lost)
    if trial:  # Against a weight far out of reach, all grips would seem alike.
        problem = problem._replace(weight=min(problem.weight, problem.friction * count))
    chosen, _ = searching.search(problem, count, np.random.default_rng(seed), persist=not trial)
    _check_room(problem, chosen, lost)
    return _verified(design, sites.where(np.sort(chosen)), load, lost, trial=trial)


def place_anew(  # noqa: PLR0913
    lifter: Lifter,
    outline: ArrayLike,
    load: Load,
    stances: Sequence[Stance],
    *,
    spares: int = 0,
    restricted: Sequence[ArrayLike] = (),
    unseen: ArrayLike = (),
    obstacles: Obstacles = NOTHING,
    allowed: Allowed | None = None,
    seed: int = 0,
) -> Placing:
    """Like `place`, but as few as can be found leave their `stances`. The payload is on the floor.

    It is for when a robot has failed, which is then one of the `obstacles`, or the load has been
    weighed. The result is in the order of `stances`, with the `spares` that join them last.
    """
    from scipy.optimize import linear_sum_assignment

    design, corners, load = design_lifter(lifter), checked_outline(outline), checked_load(load)
    count = len(stances) + whole("spares", spares, 0, MOST_ROBOTS)
    _check_possible(design, corners, load, count, trial=False)
    around = Surroundings(restricted, unseen, obstacles, allowed)
    held = rows("The stances", [[*s.contact, *s.normal, *s.entry] for s in stances], 6)
    old = Sites(held[:, :2], held[:, 2:4], np.linalg.norm(held[:, 4:] - held[:, :2], axis=1))
    ruled_out = np.any([*around.objections(design, old, standing=True).values()], axis=0)
    may_stay = np.flatnonzero(~ruled_out)
    free, lost = _free_sites(design, corners, around)
    sites = Sites(*map(np.concatenate, zip(old.where(may_stay), free, strict=True)))
    problem = _problem(design, sites, load, lost)._replace(homes=len(may_stay))
    chosen, _ = searching.search_near_home(problem, count, np.random.default_rng(seed))
    _check_room(problem, chosen, lost)

    order = np.full(count, -1)
    staying, new = chosen[chosen < problem.homes], chosen[chosen >= problem.homes]
    order[may_stay[staying]] = staying
    moved = np.flatnonzero(order < 0)
    ways, known = np.zeros((len(moved), len(new))), moved < len(stances)
    ways[known] = np.linalg.norm(old.contacts[moved[known], None] - sites.contacts[new], axis=2)
    order[moved] = new[linear_sum_assignment(ways)[1]]
    placing = _verified(design, sites.where(order), load, lost, trial=False)
    return placing._replace(moved=tuple(moved.tolist()))


def warm_up() -> None:
    """Compile and load now what placing needs, so that the first real call is quick."""
    lifter, square, load = Lifter(), [(-1, -1), (1, -1), (1, 1), (-1, 1)], Load(1.0, np.zeros(2))
    place_anew(lifter, square, load, place(lifter, square, load, 3).stances)


def _check_possible(
    design: LifterDesign, outline: Array, load: Load, count: int, *, trial: bool
) -> None:
    if whole("The number of robots", count, 0, MOST_ROBOTS) < FEWEST_ROBOTS:
        raise RefusedError(
            f"a payload rests steadily on no fewer than {FEWEST_ROBOTS} robots, not on {count}."
        )
    heaviest = load.mass + SIGMAS * load.mass_sigma
    if not trial and count < (least := design.least_robots(heaviest)):
        raise RefusedError(
            f"{heaviest:.6g} kg takes at least {least} robots, not {count}: each lifts "
            f"{design.capacity:.3g} kg, and the safety factor is {design.lifter.safety_factor:g}."
        )
    inside = -float(signed_distance(convex_hull(outline), load.centre)[0])
    if inside < (needed := _margin_to_keep(design.lifter, load, trial=trial)):
        where = f"only {inside:.3f} m inside" if inside > 0 else "outside"
        raise RefusedError(
            f"the centre of mass is {where} the payload's convex hull, so no placing has the "
            f"stability margin of {needed:.3f} m that is needed."
        )


def _margin_to_keep(lifter: Lifter, load: Load, *, trial: bool) -> float:
    return lifter.least_margin + (0.0 if trial else SIGMAS * load.centre_sigma)


def _free_sites(design: LifterDesign, outline: Array, around: Surroundings) -> tuple[Sites, str]:
    """With a sentence on what rules out the rest."""
    sites, objections = sites_at(design, outline, spread(outline, design.lifter.plate_width))
    free, reasons = np.ones(len(sites.runs), bool), []
    for reason, ruled_out in (objections | around.objections(design, sites)).items():
        if (share := (free & ruled_out).mean()) >= 0.005:
            reasons.append(f"{100 * share:.0f} % {reason}")
        free &= ~ruled_out
    return sites.where(free), f" Of the outline, {', '.join(reasons)}." if reasons else ""


def _problem(design: LifterDesign, sites: Sites, load: Load, lost: str) -> Problem:
    if not len(sites.runs):
        raise RefusedError(f"no robot can take hold anywhere.{lost}")
    problem = holding.problem_of(design.lifter, sites.contacts, sites.normals, load)
    return problem._replace(clashes=sites.clashes(design), weight=_SLACK * problem.weight)


def _check_room(problem: Problem, chosen: Indices, lost: str) -> None:
    if problem.clashes[np.ix_(chosen, chosen)].sum() > len(chosen):
        most = len(searching.packings(problem, np.random.default_rng(0))[0])
        raise RefusedError(
            f"room was found for only {min(most, len(chosen) - 1)} of the {len(chosen)} robots "
            f"beside each other.{lost}"
        )


def _verified(design: LifterDesign, sites: Sites, load: Load, lost: str, *, trial: bool) -> Placing:
    lifter, count = design.lifter, len(sites.runs)
    best = f"the best placing found for {count} robots"
    margin = holding.stability_margin(sites.contacts, load.centre)
    if margin < (needed := _margin_to_keep(lifter, load, trial=trial)):
        has = f"has a stability margin of {margin:.3f} m" if margin > 0 else "lets the payload tip"
        raise RefusedError(f"{best} {has}, and a margin of {needed:.3f} m is needed.{lost}")
    pairs = zip(sites.contacts, sites.normals, strict=True)
    grasp = Grasp([Contact(*pair, lifter.plate_friction) for pair in pairs], load.centre)
    if not (closure := wrench_hull(grasp)[0]):
        raise RefusedError(f"{best} has no force closure: a squeeze pushes the payload out.{lost}")
    grip = holding.best_grip(lifter, sites.contacts, sites.normals, load)
    if trial and not grip.mass:  # No squeeze covers all of the doubt, so it is for the guess alone.
        grip = holding.best_grip(
            lifter, sites.contacts, sites.normals, load._replace(centre_sigma=0.0)
        )._replace(mass=0.0)
    if not trial and grip.mass < (needed := holding.mass_to_hold(lifter, load)):
        raise RefusedError(
            f"{best} holds {grip.mass:.3g} kg by friction, and {needed:.3g} kg is needed with the "
            f"safety factor. Add a robot, or friction.{lost}"
        )
    everybody = tuple(range(count))
    return Placing(
        sites.stances(design), margin, grip.mass, grip.squeeze, grip.shear, closure, everybody
    )
