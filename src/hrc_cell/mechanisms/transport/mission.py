"""A whole transport, and what becomes of one that is stopped."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from hrc_cell.cell import polygons
from hrc_cell.cell.polygons import Array
from hrc_cell.errors import InputError, NoPathError, RefusedError
from hrc_cell.mechanisms.lifter.design import FEWEST_ROBOTS
from hrc_cell.mechanisms.payload import Load, Sighting, guess_load
from hrc_cell.mechanisms.transport import delivering, fetching, state
from hrc_cell.mechanisms.transport.chart import Site, fitted, placed
from hrc_cell.mechanisms.transport.crew import STOWED, Crew, Runner
from hrc_cell.mechanisms.transport.delivering import TAKE_OFF, Order
from hrc_cell.mechanisms.transport.gripping import TOUCH
from hrc_cell.mechanisms.transport.holds import Hold
from hrc_cell.mechanisms.transport.pilot import Pilot
from hrc_cell.settings import nearest

_GRIPS, _BACK_OFF, _UNSEATED = 5, 0.1, 0.97
"""Trial lifts at most; m that a plate retreats; the share that frees the plates."""
_BALLS_APART = 0.3
_SLIPPED = "the payload keeps slipping in trial lifts. It is too heavy or too smooth."


class Delivery(NamedTuple):
    """Of a payload that has been set down."""

    carriers: list[str]
    mass: float
    """kg, as weighed."""
    margin: float
    """m of static stability."""
    outline: Array


class Mission:
    """`carry` blocks, so a node calls it beside its control loop. Change robots while idle."""

    def __init__(self, site: Site, pilot: Pilot, run: Runner) -> None:
        self.crew, self._site, self._pilot = Crew(site, pilot, run), site, pilot
        self.stage = "idle"
        self.hold: Hold | None = None
        self.seen: Array | None = None
        """The payload's outline as it was last scanned."""

    def carry(self, order: Order) -> Delivery | None:
        """Do the order, from wherever the last one ended. None if it is `here` with no payload."""
        order, crew = delivering.checked(order, self._site), self.crew
        crew.strays, crew.kinds = crew.strays[:0], []
        try:
            if self.hold:
                self.hold.way = []
                delivering.refuse_if_set_down_elsewhere(crew, self.hold, order)
            if not (self.hold and (self.hold.aloft or self.hold.stage == "delivered")):
                self._start(order)
            if self.hold and self.hold.aloft:
                self._deliver(self.hold, order)
            delivery = self.delivery()
            self._go_home()
            return delivery
        finally:
            self.stage = "idle"

    def delivery(self) -> Delivery | None:
        """What is known of the payload in hand."""
        if (hold := self.hold) is None:
            return None
        names = [self.crew.settings.robots[k].name for k in hold.carriers]
        return Delivery(
            names,
            float(hold.load.mass * hold.weighed),
            hold.margin,
            placed(self.pose(hold), hold.outline),
        )

    def pose(self, hold: Hold) -> Array:
        """The payload's, now."""
        if hold.stage != "landed":
            return hold.pose
        return fitted(hold.offsets, self._pilot.sensed[hold.carriers, :2])

    def balls(self) -> Array:
        """Rows of x, y, z and radius, which seen from above line all that may move."""
        pilot, radius = self._pilot, self.crew.radius
        sensed = pilot.sensed[pilot.present > 0]
        discs = [[x, y, radius] for x, y in sensed[:, :2].tolist()]
        for x, y, heading, lift in sensed[sensed[:, state.LIFT] < STOWED, :4].tolist():
            ahead = max(pilot.design.plate(lift)[0] - radius / 2, 0.0)
            discs.append([x + ahead * np.cos(heading), y + ahead * np.sin(heading), 0.6 * radius])
        table = np.vstack([np.reshape(discs, (-1, 3)), *list(self.crew.wrecks.values())])
        if (hold := self.hold) and hold.aloft:
            start, end = polygons.edges(placed(self.pose(hold), hold.outline))
            gone = np.append(0, np.linalg.norm(end - start, axis=1).cumsum())
            even = np.linspace(0, gone[-1], int(gone[-1] / _BALLS_APART) + 1, endpoint=False)
            rim = [np.interp(even, gone, axis) for axis in np.vstack([start, end[-1]]).T]
            table = np.vstack([table, np.column_stack([*rim, np.full(len(even), even[1] / 2)])])
        return np.insert(table, 2, self.crew.settings.lifter.height, axis=1)

    def take_out(self, name: str) -> str:
        """Go on without a robot. Returns what to do next, or raises `RefusedError`."""
        robot, hold, crew = self._index(name), self.hold, self.crew
        if not self._pilot.present[robot]:
            return f"{name} is out already."
        advice, lift = "The others will drive round it.", self._pilot.sensed[robot, state.LIFT]
        if hold and robot in hold.carriers:
            fewer = hold.without(robot)
            if hold.stage == "lifted":
                raise RefusedError(
                    f"the payload hangs between the plates, and needs {name}. {TAKE_OFF}"
                )
            if hold.stage == "landed":
                fewer.regrip, objection = fewer.verdict(crew.settings.lifter)
                if objection:
                    raise RefusedError(f"do not move {name}: without it {objection}. {TAKE_OFF}")
                advice = (
                    f"The others hold the payload with a margin of {fewer.margin:.3f} m. Pull it "
                    "out from under the payload, and take it away."
                )
            elif hold.stage in ("touched", "tried"):
                advice = "Its plate is at the payload, so take it away."
            self.hold = fewer if fewer.carriers else None
        # It may have rolled on, or have its plate out.
        driving, command = crew.settings.driving, self._pilot.sensed[robot]
        size = crew.radius if lift >= STOWED else self._pilot.design.reach
        crew.wrecks[robot] = np.array([*command[:2], size + driving.clearance])
        self._pilot.present[robot] = 0
        return f"{name} is out. {advice}"

    def put_back(self, name: str) -> str:
        """Use a robot again."""
        if (robot := self._index(name)) in self._pilot.silent:
            raise RefusedError(f"{name} is still silent. Bring its topics up first.")
        if not self._pilot.present[robot]:
            self._pilot.hold_lifter(robot)
        self._pilot.present[robot] = 1
        self.crew.wrecks.pop(robot, None)
        return f"{name} is in service."

    def unloaded(self) -> str:
        """Forget the payload, which people have taken off the robots."""
        if bearers := [k for k in self._bearers() if k not in self._pilot.silent]:
            raise RefusedError(f"there is still a load on {self.crew.named(bearers)}.")
        self.hold = self.seen = None
        return "The robots hold nothing."

    def _index(self, name: str) -> int:
        if name not in (names := self.crew.settings.names):
            raise InputError(
                f"no robot is called '{name[:80]}'. The nearest is '{nearest(name, names)}'."
            )
        return names.index(name)

    def _bearers(self) -> list[int]:
        least = 5 * self.crew.settings.lifter.force_accuracy
        return [k for k in self.crew.working if self._pilot.sensed[k, state.LOAD] > least]

    def _start(self, order: Order) -> None:
        """Ends with the payload gripped and weighed. If it cannot be, the robots go home."""
        crew = self.crew
        if self.hold is None and (bearers := self._bearers()):
            raise RefusedError(f"there is an unknown load on {crew.named(bearers)}. Take it off.")
        if len(crew.working) < FEWEST_ROBOTS and not order.here:
            raise RefusedError(
                f"{len(crew.working)} robots are in service, and it takes {FEWEST_ROBOTS}."
            )
        self._let_go()
        if order.here:
            return
        try:
            self.seen = None
            self._grip(order)
        except RefusedError:
            with suppress(NoPathError):
                self._go_home()
            raise

    def _grip(self, order: Order) -> None:
        """Each attempt begins with a look, since a trial may have shifted the payload."""
        crew, known, refusal = self.crew, None, RefusedError(_SLIPPED)
        for _ in range(_GRIPS):
            self.stage = "searching"
            crew.open_if_needed(order.station)
            sighting = fetching.survey(crew, lambda outline: setattr(self, "seen", outline))
            for robot, disc in crew.wrecks.items():
                if polygons.signed_distance(sighting.outline, disc[:2])[0] < disc[2] + _BACK_OFF:
                    raise RefusedError(
                        f"{crew.named([robot])} is out, and too near to the payload. Take it away."
                    )
            guess = guess_load(sighting.outline, crew.settings.pickup.areal_density)
            load = known or guess._replace(mass=order.mass or guess.mass)
            self.stage = "placing"
            crew.open_if_needed(order.station)
            hold = self.hold = self._chosen(sighting, load, order, weighed=known is not None)
            self.stage = "approaching"
            try:
                crew.drive(fetching.goals_for(crew, hold), sighting.outline)
            except NoPathError as error:  # The scanners have found something in the way.
                refusal, self.hold = error, None
                continue
            self.stage = "tightening"
            fetching.tighten(crew, hold)
            self.stage = "weighing"
            if fetching.try_lift(crew, hold):
                hold.stage = "lifted"
                return
            known, refusal = (
                hold.load._replace(centre=hold.world(hold.load.centre)),
                RefusedError(_SLIPPED),
            )
            self._let_go()
        raise refusal

    def _chosen(self, sighting: Sighting, load: Load, order: Order, *, weighed: bool) -> Hold:
        """A placing with which the whole way is open, so that nothing is lifted in vain."""
        refusal = None
        try:
            for hold in fetching.holds(self.crew, sighting, load, weighed=weighed):
                try:
                    chart = delivering.loaded_chart(self.crew, hold, order.station)
                    delivering.plan(self.crew, hold, order, chart)
                except NoPathError as error:
                    refusal = error
                else:
                    break
        except NoPathError as error:
            raise refusal or error from None
        return hold

    def _deliver(self, hold: Hold, order: Order) -> None:
        crew = self.crew
        crew.forget(hold.world())
        if hold.stage == "lifted" and not (order.here or delivering.is_due(crew, hold, order)):
            self.stage = "lifting"
            fetching.lift(crew, hold)
        if hold.stage == "landed":
            self.stage = "carrying"
            delivering.carry(crew, hold, order)
        self.stage, hold.stage = "lowering", "lifted"
        if hold.regrip is not None:
            fetching.hoist(crew, hold, _UNSEATED)
            fetching.press(crew, hold, hold.regrip)
            hold.regrip = None
        fetching.set_down(crew, hold, "delivered")

    def _let_go(self) -> None:
        """Back out of the lanes, and stow the lifters."""
        crew, hold, sensed = self.crew, self.hold, self._pilot.sensed
        if hold and hold.stage == "tried":
            fetching.hoist(crew, hold, 0.0)
            hold.stage = "touched"
        down = [k for k in crew.working if sensed[k, state.LIFT] < STOWED]
        if hold and down:
            crew.in_lanes(state.LANE, hold.carriers, hold.lanes(hold.entries))
        elif pressing := [k for k in down if sensed[k, state.PRESS] > TOUCH / 3]:
            lanes = sensed[pressing, :3].copy()
            lanes[:, :2] -= _BACK_OFF * np.column_stack([np.cos(lanes[:, 2]), np.sin(lanes[:, 2])])
            crew.in_lanes(state.LANE, pressing, lanes)
        crew.swing(down, 1.0)
        if hold and hold.stage != "delivered":
            self.hold = None

    def _go_home(self) -> None:
        self.stage = "leaving"
        if self.hold:
            self.seen = self.hold.world()
        self._let_go()
        self.crew.look()
        self.crew.drive(self.crew.homes(self.crew.working), self.seen)
        self.hold = self.seen = None
