"""The robots as a mission uses them: each call returns when its motion has ended."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.cell import polygons
from hrc_cell.cell.polygons import Array
from hrc_cell.errors import NoPathError, TaskError
from hrc_cell.mechanisms.payload import Scan
from hrc_cell.mechanisms.transport import legs, state
from hrc_cell.mechanisms.transport.chart import DOORSTEP, NO_DISCS, Chart, Site
from hrc_cell.mechanisms.transport.legs import Leg
from hrc_cell.mechanisms.transport.lookout import EXPLAINED
from hrc_cell.mechanisms.transport.pilot import Pilot
from hrc_cell.mechanisms.transport.routes import THERE, Router

Runner = Callable[[Leg], None]
"""Has the pilot drive a leg to its end. Raises if the cell latches, or the goal is cancelled."""
REPLANS = 12
"""How often one move may be planned again, because of what the scanners find."""
STOWED = 0.98
"""From this share of its swing, a lifter is within the robot's body."""
_LOOK, _SIGHT, _GRAIN, _BESIDE = 0.3, 3.0, 0.04, 0.08
"""s of rest for a look; m to which its echoes count; m to which they are thinned out; m from a
robot or the payload within which they are its own."""
_FAILURES = {
    state.STUCK: "{} does not move as it is told to. Is it held, or has its pose frozen?",
    state.ASTRAY: "{} keeps leaving its route. Check its pose, and the limits in 'driving'.",
    state.UNTOUCHED: "the plate of {} has not met the payload. Has that moved, or is it too light?",
    state.SLIPPING: "{} cannot press hard enough to hold the payload. See whether its wheels slip.",
    state.DROPPED: "the payload's weight has left the plates. See whether it has slipped.",
    state.BROKEN: "{} has left its place under the payload.",
}


class Crew:
    """It knows the robots only by what the pilot has heard."""

    def __init__(self, site: Site, pilot: Pilot, run: Runner) -> None:
        self.site, self.settings, self.pilot, self._run = site, site.settings, pilot, run
        self.design, self.radius = pilot.design, site.settings.lifter.radius
        self.wrecks: dict[int, Array] = {}
        """Robots that are out, as discs, until the scanners see their places empty."""
        self.strays = np.zeros((0, 2))
        """Echoes of things that the cell file does not have."""
        self.kinds: list[str] = []
        """Of each route that has been driven."""
        self._crossed = frozenset[str]()

    @property
    def working(self) -> list[int]:
        """The robots that are in service."""
        return [int(k) for k in np.flatnonzero(self.pilot.present)]

    @property
    def places(self) -> dict[int, Array]:
        """Where each of those is."""
        return {k: self.pilot.sensed[k, :2].copy() for k in self.working}

    def homes(self, robots: Sequence[int]) -> dict[int, Array]:
        """Their poses there."""
        return {k: np.array([*(r := self.settings.robots[k]).home, r.heading]) for k in robots}

    def named(self, robots: Sequence[int]) -> str:
        """For a message."""
        return " and ".join(self.settings.robots[k].name for k in robots)

    def run(self, leg: Leg, *tolerated: int) -> int:
        """Returns the outcome. Raises `TaskError` for a failure that is not `tolerated`."""
        self._run(leg)
        if (outcome := self.pilot.outcome) in _FAILURES and outcome not in tolerated:
            raise TaskError(_FAILURES[outcome].format(self.pilot.culprit))
        return outcome

    def in_lanes(
        self, kind: int, robots: Sequence[int], lanes: Array, goal: float = 0.0, **each: ArrayLike
    ) -> None:
        """Run `legs.in_lanes`, if there is anybody to."""
        if len(robots):
            self.run(legs.in_lanes(self.site, kind, robots, lanes, goal, **each))

    def swing(self, robots: Sequence[int], share: float) -> None:
        """Move lifters that hold nothing."""
        robots = [k for k in robots if abs(self.pilot.sensed[k, state.LIFT] - share) > 0.005]
        self.in_lanes(state.SWING, robots, self.pilot.sensed[robots, :3], share)

    def rest(self, duration: float = _LOOK) -> Array:
        """Stand, and return the mean of what is sensed meanwhile."""
        self.run(Leg(state.REST, group={"duration": duration}))
        return self.pilot.rested()

    def look(self) -> list[Scan]:
        """A scan from each robot. It adds to the `strays`, and takes away wrecks that are gone."""
        poses, scans, found = self.rest()[:, :3], [], [self.strays]
        discs = np.column_stack([poses[:, :2], np.full(len(poses), self.radius)])
        for k in (working := self.working):
            scan = self.pilot.scans[k]._replace(pose=poses[k], others=discs[working])
            scans.append(scan)
            ranges, angles = np.asarray(scan.ranges), poses[k, 2] + np.asarray(scan.angles)
            rays, near = np.column_stack([np.cos(angles), np.sin(angles)]), ranges < _SIGHT
            found.append(poses[k, :2] + ranges[near, None] * rays[near])
            for wreck, disc in list(self.wrecks.items()):
                ahead, aside = (
                    rays @ (disc[:2] - poses[k, :2]),
                    rays @ ((disc[:2] - poses[k, :2])[::-1] * [1, -1]),
                )
                meant = (ahead > 0) & (np.abs(aside) < self.radius / 2)
                if meant.sum() > 1 and (np.minimum(ranges, scan.max_range) > ahead)[meant].all():
                    del self.wrecks[wreck]
        solids = self.site.bare.room(points := np.vstack(found))
        points = points[solids + self.radius > EXPLAINED]
        apart = np.linalg.norm(points[:, None] - poses[working, :2], axis=2).min(
            axis=1, initial=np.inf
        )
        points = points[apart > self.radius + _BESIDE]
        cells = np.round(points / _GRAIN) @ [1, 1j]
        self.strays = points[np.unique(cells, return_index=True)[1]]
        return scans

    def forget(self, outline: Array) -> None:
        """The payload's echoes, which are no obstacle once it is lifted."""
        self.strays = self._strays_off(outline)

    def entered(self, *more: str) -> frozenset[str]:
        """Those stations, and the ones in which robots are, park or fetch."""
        points = np.array([*self.places.values(), *(robot.home for robot in self.settings.robots)])
        near = self.site.stations_near(points, self.radius + DOORSTEP)
        return (
            near
            | self.site.stations_near(self.settings.pickup.centre, 0.0)
            | {*more, *self._crossed}
        )

    def open_if_needed(self, station: str) -> None:
        """Robots may cross that station if some have no other way between home and pickup."""
        self._crossed, pickup = frozenset(), self.settings.pickup
        square = pickup.centre + pickup.radius * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        ways = Router(self.chart(self.entered(), square)).distances(np.array(pickup.centre))
        homes = [home[:2] for home in self.homes(self.working).values()]
        if np.isinf(ways(np.array([*homes, *self.places.values()]))).any():
            self._crossed = frozenset([station])

    def chart(self, entered: frozenset[str], payload: Array | None = None) -> Chart:
        """With the wrecks, and the strays that are not the payload's."""
        strays = self.strays if payload is None else self._strays_off(payload)
        discs = np.column_stack([strays, np.full(len(strays), _GRAIN / 2)])
        discs = np.vstack([NO_DISCS, discs, *self.wrecks.values()])
        return self.site.chart(entered).plus((), discs) if len(discs) else self.site.chart(entered)

    def drive(self, goals: Mapping[int, Array], payload: Array | None) -> None:
        """To poses.

        Raises `NoPathError` for those that no way leads to, once the others are reached.
        """
        entered, outcome = self.entered(), state.DONE
        known = self.site.bare if payload is None else self.site.bare.plus([payload])
        for _ in range(REPLANS):
            router, places = Router(self.chart(entered, payload), payload), self.places
            routes, left = router.routes(places, goals)
            if left and not any(np.ptp(route.points, axis=0).max() > THERE for route in routes):
                x, y = goals[left[0]][:2]
                raise NoPathError(
                    f"no way leads {self.named(left[:1])} to ({x:.2f}, {y:.2f}). Clear the floor."
                )
            leg = legs.on_routes(self.site, known, routes)
            self.kinds += [route.kind for route in routes if np.ptp(route.points, axis=0).any()]
            if (outcome := self.run(leg, state.ASTRAY)) == state.DONE and not left:
                return
            self.look()
        if outcome == state.ASTRAY:
            raise TaskError(_FAILURES[outcome].format(self.pilot.culprit))
        raise NoPathError(f"the robots found their way blocked {REPLANS} times. Clear the floor.")

    def _strays_off(self, outline: Array) -> Array:
        return np.asarray(self.strays[polygons.signed_distance(outline, self.strays) > _BESIDE])
