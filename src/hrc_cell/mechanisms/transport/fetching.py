"""From robots at home to a payload that is found, gripped and weighed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, Literal

import numpy as np
from scipy.optimize import brentq
from scipy.spatial import KDTree

from hrc_cell.cell.polygons import Array, signed_distance
from hrc_cell.errors import NoPathError, RefusedError
from hrc_cell.mechanisms.lifter.design import FEWEST_ROBOTS, GRAVITY
from hrc_cell.mechanisms.payload import (
    Load,
    Obstacles,
    Placing,
    Scan,
    Sighting,
    find_payload,
    place,
    weigh,
)
from hrc_cell.mechanisms.payload.holding import mass_to_hold
from hrc_cell.mechanisms.payload.terms import SIGMAS
from hrc_cell.mechanisms.transport import state
from hrc_cell.mechanisms.transport.chart import NO_DISCS, fitted
from hrc_cell.mechanisms.transport.crew import Crew
from hrc_cell.mechanisms.transport.gripping import TOUCH
from hrc_cell.mechanisms.transport.holds import Hold
from hrc_cell.mechanisms.transport.legs import in_lanes
from hrc_cell.mechanisms.transport.routes import Router

_LOOKS, _PLACINGS = 10, 5
_TRIAL, _WEIGHING, _AGREEMENT = 0.012, 0.5, 0.02
"""m to which a trial lifts; s for which it weighs; the share by which two weighings may differ."""
_CLEAR, _ON_IT, _KEPT = 0.75, 0.03, 0.7
"""The share of the platform's height from which the scanners see under the payload; m from its
outline within which an echo is its own; the share of its weight that must stay on the plates."""
_HEADROOM = 1.15
"""Robots are placed for so much more than the mass, if they can be: placing anew takes long."""
_OVERLOOKED = 0.6
"""m of unseen outline that are worth a look on the off chance, and m between such looks."""
_SHUNNED = 0.25
"""m round a contact that could not be reached, in which no other is tried."""


def survey(crew: Crew, show: Callable[[Array], None]) -> Sighting:
    """Look from new places until the payload is seen all round, or no place would help."""
    settings, pickup, scans = crew.settings, crew.settings.pickup, []
    for _ in range(_LOOKS):
        scans += crew.look()
        known = Obstacles(crew.site.fixtures, np.vstack([NO_DISCS, *crew.wrecks.values()]))
        options = {"noise": settings.links.echo_error, "within": pickup.radius}
        sighting = find_payload(scans, pickup.centre, settings.lifter, known=known, **options)
        show(sighting.outline)
        if sighting.complete:
            break
        router = Router(crew.chart(crew.entered(), sighting.outline), sighting.outline)
        goals = _viewers(crew, router, sighting.views)
        if not (goals := goals or _viewers(crew, router, _nearer(crew, router, sighting, scans))):
            break
        with suppress(NoPathError):
            crew.drive(goals, sighting.outline)
    return sighting


def _nearer(crew: Crew, router: Router, sighting: Sighting, scans: Sequence[Scan]) -> Array:
    """When no place is known to see a long unseen stretch: a new one as near to it as can be."""
    if np.linalg.norm(np.diff(sighting.unseen, axis=1), axis=2).sum() < _OVERLOOKED:
        return np.zeros((0, 3))
    points = router.chart.grid()[::4, ::4].reshape(-1, 2)
    fit = router.chart.room(points) > 2 * crew.settings.driving.clearance
    fit &= KDTree([np.asarray(scan.pose)[:2] for scan in scans]).query(points)[0] > _OVERLOOKED
    points = points[fit & router.reachable(list(crew.places.values()))(points)]
    return np.asarray(points[np.argsort(KDTree(sighting.unseen[:, 0]).query(points)[0])[:1]])


def _viewers(crew: Crew, router: Router, views: Array) -> dict[int, Array]:
    """Each view is moved a little if that gives a robot room there."""
    shifts = 0.08 * (np.moveaxis(np.indices((9, 9)), 0, -1).reshape(-1, 2) - 4)
    places, chosen = crew.places, list[Array]()
    for view in views:
        points = view[:2] + shifts
        room = router.chart.room(points, [*places.values(), *chosen])
        costs = np.where(room > 1.5 * crew.settings.driving.clearance, np.hypot(*shifts.T), np.inf)
        if np.isfinite(costs.min()):
            chosen.append(points[costs.argmin()])
    if not chosen:
        return {}
    poses = np.column_stack([chosen, np.full(len(chosen), np.nan)])[: len(places)]
    goals = {k: poses[view] for k, view in router.share_out(places, poses).items()}
    return {route.robot: goals[route.robot] for route in router.routes(places, goals)[0]}


def holds(crew: Crew, sighting: Sighting, load: Load, *, weighed: bool) -> Iterator[Hold]:
    """Placings that the robots can drive to, the preferred first. Raises if there is none."""
    outline, settings, places = sighting.outline, crew.settings, crew.places
    router = Router(chart := crew.chart(crew.entered(), outline), outline)
    shunned, back = [np.full(2, np.inf)], crew.design.reach + settings.lifter.approach
    reachable = router.reachable(list(places.values()))

    def allowed(contacts: Array, normals: Array) -> Any:
        apart = np.linalg.norm(contacts[:, None] - shunned, axis=2).min(axis=1)
        return (apart > _SHUNNED) & reachable(contacts - back * normals)

    around = {"restricted": settings.pickup.restricted, "unseen": sighting.unseen}
    around |= {"obstacles": chart.obstacles, "allowed": allowed}
    beside = np.vstack(
        [outline + back * np.array(way) for way in ((1, 0), (0, 1), (-1, 0), (0, -1))]
    )
    able = [np.isfinite(router.distances(at)(beside)).any() for at in places.values()]
    around["most"] = max(sum(able), min(FEWEST_ROBOTS, len(places)))
    for attempt in range(_PLACINGS):
        fewest = attempt >= _PLACINGS // 2 or not settings.use_all
        placing = _placing(
            crew, outline, load, around | {"seed": attempt}, weighed=weighed, fewest=fewest
        )
        entries = np.array([[*stance.entry, stance.heading] for stance in placing.stances])
        takers = router.share_out(places, entries)
        hold = Hold.of(outline, load, placing, sorted(takers, key=takers.__getitem__))
        hold.weighed = weighed
        if not (left := router.routes(places, goals_for(crew, hold))[1]):
            yield hold
        shunned += [placing.contacts[takers[k]] for k in left[:1] if k in takers]
    raise NoPathError("the robots find no way to all sides of the payload. Clear the floor there.")


def goals_for(crew: Crew, hold: Hold) -> dict[int, Array]:
    """The carriers' entries, and the homes of the others."""
    return crew.homes(crew.working) | dict(
        zip(hold.carriers, hold.lanes(hold.entries), strict=True)
    )


def _placing(
    crew: Crew, outline: Array, load: Load, around: dict[str, Any], *, weighed: bool, fewest: bool
) -> Placing:
    lifter, most = crew.settings.lifter, around.pop("most")
    # As their springs give, neighbours round a corner close in on each other.
    closing = np.sqrt(2) * crew.design.push / crew.settings.driving.plate_stiffness
    lifter = lifter.model_copy(update={"gap": float(lifter.gap + closing)})
    doubts = (load.mass_sigma, 2 * load.centre_sigma) if weighed else (0.0, load.centre_sigma / 3)
    ample = Load(_HEADROOM * load.mass, load.centre, *doubts)
    counts = range(min(crew.design.least_robots(ample.mass), most), most + 1)
    found, refusals = [], []
    for count in counts if fewest else counts[::-1]:
        try:
            found.append(place(lifter, outline, ample, count, trial=True, **around))
        except RefusedError as error:
            refusals.append(error)
        if found and (found[-1].capacity >= mass_to_hold(lifter, ample) or not (fewest or weighed)):
            return found[-1]
    if not found:
        raise refusals[0]
    best = max(found, key=lambda placing: placing.capacity)
    return place(lifter, outline, load, len(best.stances), **around) if weighed else best


def tighten(crew: Crew, hold: Hold) -> None:
    """From the entries: lower the plates, drive up to the payload, and press."""
    hold.stage, stands = "touched", hold.contacts[:, :2] - crew.design.reach * hold.normals
    crew.swing(hold.carriers, 0.0)
    crew.in_lanes(
        state.SQUEEZE, hold.carriers, hold.lanes(stands), squeeze=hold.squeeze, squeezed=TOUCH
    )


def hoist(crew: Crew, hold: Hold, share: float, weight: float = 0.0) -> None:
    """Move the lifters, with the squeeze kept. They stop if they bear less than `weight` N."""
    lanes, squeezes = hold.lanes(hold.offsets), {"squeeze": hold.squeeze, "squeezed": hold.squeeze}
    leg = in_lanes(crew.site, state.HOIST, hold.carriers, lanes, share, **squeezes)
    crew.run(leg._replace(group={**leg.group, "weight": weight}))


def press(crew: Crew, hold: Hold, squeeze: Array) -> None:
    """Change the squeeze, with the plates on the payload."""
    lanes = crew.pilot.sensed[hold.carriers, :3].copy()
    before, hold.squeeze = hold.squeeze, squeeze
    crew.in_lanes(state.SQUEEZE, hold.carriers, lanes, squeeze=squeeze, squeezed=before)


def set_down(crew: Crew, hold: Hold, stage: Literal["touched", "delivered"]) -> None:
    """The squeeze then ends evenly, or the last plate to let go would push the payload."""
    hoist(crew, hold, 0.0)
    hold.stage = stage
    press(crew, hold, np.full(len(hold.carriers), TOUCH))


def try_lift(crew: Crew, hold: Hold) -> bool:
    """Raise it by a finger's width and weigh it. If the grip is not safe, lower it again.

    A payload that slips reads too light. So it is raised a little more, under the squeeze that is
    best for the first reading, and the second reading must agree.
    """
    lifter = crew.settings.lifter
    hold.stage, height = "tried", min(_TRIAL, lifter.height / 4)
    first = hold.load = _weighed(crew, hold, height)
    hold.weighed, (squeeze, objection) = True, hold.verdict(lifter)
    if not objection:
        press(crew, hold, squeeze)
        hold.load = _weighed(crew, hold, 1.5 * height)
        doubt = _AGREEMENT * first.mass + SIGMAS * first.mass_sigma
        shift = float(np.hypot(*(hold.load.centre - first.centre)))
        if abs(hold.load.mass - first.mass) < doubt and shift < 0.01 + SIGMAS * first.centre_sigma:
            return True
    set_down(crew, hold, "touched")
    return False


def lift(crew: Crew, hold: Hold) -> None:
    """Onto the robots' backs. They drive under it only once their scanners see under it."""
    clear = _share_at(crew, _CLEAR * crew.settings.lifter.height)
    if crew.pilot.sensed[hold.carriers, state.LIFT].min() < clear:
        hoist(crew, hold, clear)
        crew.look()
        if (signed_distance(hold.world(), crew.strays) < _ON_IT).sum() > len(hold.carriers):
            set_down(crew, hold, "touched")
            raise RefusedError(
                "the payload has not left the floor: it slips, or part of it hangs down."
            )
    hoist(crew, hold, 1.0, _KEPT * GRAVITY * hold.load.mass)
    places = crew.rest()[hold.carriers, :2]
    hold.pose = fitted(
        hold.seats(crew.design.tucked, crew.settings.driving.plate_stiffness), places
    )
    hold.offsets, hold.stage = hold.local(places), "landed"


def _share_at(crew: Crew, height: float) -> float:
    design = crew.design
    top = (np.pi / 2 - design.angle(0)) / (design.angle(1) - design.angle(0))
    return float(brentq(lambda share: design.plate(share)[1] - height, 0, min(top, 1)))


def _weighed(crew: Crew, hold: Hold, height: float) -> Load:
    hoist(crew, hold, share := _share_at(crew, height))
    sensed = crew.rest(_WEIGHING)[hold.carriers]
    ahead = (
        crew.design.plate(share)[0]
        - sensed[:, [state.PRESS]] / crew.settings.driving.plate_stiffness
    )
    hold.contacts[:, :2] = sensed[:, :2] + ahead * hold.normals - hold.pose[:2]
    return weigh(crew.settings.lifter, hold.contacts[:, :2], sensed[:, state.LOAD])
