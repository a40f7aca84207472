"""Where a held payload goes, and the way there."""

from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from hrc_cell.cell import polygons
from hrc_cell.cell.polygons import Array
from hrc_cell.errors import InputError, NoPathError, RefusedError, TaskError
from hrc_cell.mechanisms.transport import hauling, legs, state
from hrc_cell.mechanisms.transport.chart import Chart, Site, fitted, placed
from hrc_cell.mechanisms.transport.crew import REPLANS, Crew
from hrc_cell.mechanisms.transport.holds import Hold
from hrc_cell.mechanisms.transport.routes import Router
from hrc_cell.mechanisms.transport.searches import sweeps_free
from hrc_cell.settings import nearest

TAKE_OFF = "Support the payload, take it off the robots, and run `hrc transport unloaded`."
_AT_BERTH = 0.01
_BERTHS, _SEARCHES, _HEAVIEST = 12, 3, 1e5
_RECHECKED = 0.02
"""m of the clearance that a way may have lost since it was planned."""


class Order(NamedTuple):
    """As the goal of the action `transport/carry`."""

    station: str = ""
    mass: float = 0.0
    pose: tuple[float, ...] = ()
    here: bool = False


def checked(order: Order, site: Site) -> Order:
    """With its station named. Raises `InputError`."""
    station, pose = order.station or site.settings.station, order.pose
    if order.here and (order.station or pose):
        raise InputError("'here' sets the payload down where it is, so give no station or pose.")
    if station not in site.stations:
        hint = f"The nearest is '{nearest(station, site.stations)}'" if site.stations else "List it"
        raise InputError(f"the cell has no station '{station[:80]}'. {hint}.")
    if not 0 <= order.mass < _HEAVIEST:
        raise InputError(f"a mass is a number of kg above 0, or 0 if unknown; not {order.mass:g}.")
    if len(pose) == 1 or len(pose) > 3 or not all(abs(value) <= 100 for value in pose):
        raise InputError("a pose is x and y in m, and perhaps an angle in rad.")
    if pose and not polygons.contains(site.stations[station], pose[:2])[0]:
        raise InputError(f"({pose[0]:g}, {pose[1]:g}) is outside the station '{station}'.")
    return order._replace(station=station)


def loaded_chart(crew: Crew, hold: Hold, station: str) -> Chart:
    """For the loaded group, with the spares at their homes."""
    spares = crew.homes([k for k in crew.working if k not in hold.carriers])
    places = crew.places if hold.aloft else spares
    discs = np.array([[*places[k][:2], crew.radius] for k in spares]).reshape(-1, 3)
    return crew.chart(crew.entered(station), hold.world()).plus((), discs)


def plan(crew: Crew, hold: Hold, order: Order, chart: Chart) -> Array:
    """The screws to a berth that the robots can leave again. The last plan stays if it is free."""
    body, unloading = hold.body(crew.radius), hold.body(crew.radius, unloading=True)
    least = crew.settings.driving.clearance - _RECHECKED
    if hold.way and hauling.rooms_of(chart, unloading, hold.way[-1][None])[0] > least:
        screws = np.zeros((len(hold.way), 6))
        ends = zip(pairwise([hold.pose, *hold.way]), screws, strict=True)
        if all(sweeps_free(chart.field, body, *pair, least, screw) for pair, screw in ends):
            return screws
    if hauling.rooms_of(chart, body, hold.pose[None])[0] < hauling.TIGHTEST:
        raise NoPathError("the payload and its robots are too near to an obstacle to move off.")
    area, preferred = crew.site.stations[order.station], crew.settings.set_down
    if not (preferred and polygons.contains(area, preferred)[0]):
        preferred = area.mean(axis=0)
    near = np.array([*(order.pose or preferred), np.nan][:3])
    found = hauling.berths(chart, area, hold.outline, unloading, near, exact=bool(order.pose))
    leavable = (pose for pose in islice(found, _BERTHS) if _can_leave(crew, hold, order, pose))
    reason = f"{order.station} has no room to set the payload down and for the robots to leave"
    for berth in islice(leavable, _SEARCHES):
        reason = f"no way that is wide enough leads the payload to {order.station}"
        if (found_way := hauling.haul(chart, body, hold.outline, hold.pose, berth)) is not None:
            hold.way = [*found_way[1:, :3], berth]
            return found_way
    raise NoPathError(f"{reason}. Clear the floor, or choose another place.")


def _can_leave(crew: Crew, hold: Hold, order: Order, berth: Array) -> bool:
    chart = crew.chart(crew.entered(order.station), hold.world())
    homes = crew.homes(crew.working)
    places = {k: home[:2] for k, home in homes.items()}
    places |= dict(zip(hold.carriers, placed(berth, hold.entries), strict=True))
    return not Router(chart, placed(berth, hold.outline)).routes(places, homes)[1]


def is_due(crew: Crew, hold: Hold, order: Order) -> bool:
    """Whether a payload that was stopped on its way down is where the order wants it."""
    inside = polygons.contains(crew.site.stations[order.station], hold.world()).all()
    errors = np.array(order.pose) - hold.pose[: len(order.pose)]
    errors[2:] = np.sin(errors[2:] / 2)
    return bool(inside and (np.abs(errors) < 2 * _AT_BERTH).all())


def refuse_if_set_down_elsewhere(crew: Crew, hold: Hold, order: Order) -> None:
    """All that is left of that transport is the way home, which must not pass for this order."""
    if hold.stage == "delivered" and not (order.here or is_due(crew, hold, order)):
        x, y = hold.pose[:2]
        raise RefusedError(
            f"the payload has been set down at ({x:.2f}, {y:.2f}) already. "
            "Run `hrc transport home` first."
        )


def carry(crew: Crew, hold: Hold, order: Order) -> None:
    """Ends with the robots facing the payload, where a last look has shown room to lower it."""
    arrived = False
    for _ in range(REPLANS):
        crew.look()
        _take_stock(crew, hold)
        chart = loaded_chart(crew, hold, order.station)
        if order.here:
            room = hauling.rooms_of(chart, hold.body(crew.radius, unloading=True), hold.pose[None])
            if room[0] < hauling.TIGHTEST:
                raise NoPathError(
                    "the robots have no room here to back out from under the payload."
                )
            screws, berth = np.zeros((0, 6)), hold.pose
        else:
            screws, berth = plan(crew, hold, order, chart), hold.way[-1]
        if arrived and np.abs(screws[:, 3:]).sum() < 3 * _AT_BERTH:
            return
        places = np.column_stack([hold.offsets, hold.contacts[:, 2]])
        screws = np.vstack([screws, [*berth, 0, 0, 0]])
        leg = legs.in_formation(
            crew.site, crew.site.bare, hold.carriers, places, hold.body(crew.radius), screws
        )
        arrived = crew.run(leg) == state.DONE
        hold.way = [berth] if arrived else []
    raise NoPathError(f"the payload's way was blocked {REPLANS} times. Clear the floor.")


def _take_stock(crew: Crew, hold: Hold) -> None:
    """Find the payload's pose, after a rest. A robot that a stop has shifted stays so."""
    places = crew.pilot.rested()[hold.carriers, :2]
    hold.pose = fitted(hold.offsets, places)
    for robot, disc in crew.wrecks.items():
        if polygons.signed_distance(hold.world(), disc[:2])[0] < crew.radius:
            raise RefusedError(
                f"{crew.named([robot])} is out, and still under the payload. Take it away."
            )
    local = hold.local(places)
    seated = hold.seats(crew.design.tucked, crew.settings.driving.plate_stiffness)
    slid = np.linalg.norm(local - placed(fitted(seated, local), seated), axis=1)
    if slid.max() > crew.design.landing / 2:
        name = crew.named([hold.carriers[int(slid.argmax())]])
        raise TaskError(f"the payload has slid {slid.max():.3f} m on {name}. {TAKE_OFF}")
    if np.abs(local - hold.offsets).max() > crew.settings.driving.formation_limit / 3:
        hold.offsets = local
