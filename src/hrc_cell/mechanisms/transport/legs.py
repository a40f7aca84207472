"""The stretches of motion that a mission is made of."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.cell import polygons
from hrc_cell.cell.polygons import Array
from hrc_cell.mechanisms.transport import state
from hrc_cell.mechanisms.transport.chart import DOORSTEP, Chart, Site, placed
from hrc_cell.mechanisms.transport.routes import Route, right_of_way

NO_PLAN = (np.zeros((1, 1, 4)), np.zeros((1, 1, 1)), np.zeros((1, 8)))
_KNOCK = 0.5
"""m before a station, beyond those of a stop, at which it is asked for."""
_SAMPLED = 0.05


class Door(NamedTuple):
    """A station is needed while a robot's progress, or with -1 the group's, is in a range."""

    station: int
    robot: int = -1
    start: float = -np.inf
    end: float = np.inf


class Leg(NamedTuple):
    """`group` and `each` set fields of the records in `state`, `each` for each of `robots`."""

    kind: int
    robots: Sequence[int] = ()
    group: Mapping[str, float] = MappingProxyType({})
    each: Mapping[str, ArrayLike] = MappingProxyType({})
    doors: Sequence[Door] = ()
    plan: tuple[Array, Array, Array] = NO_PLAN
    chart: Chart | None = None
    """If it has one, the scanners look out for what that lacks."""
    body: Array = np.zeros((0, 3))
    lines: Sequence[Array] = ()
    """Where it leads, for those who watch."""


def in_lanes(
    site: Site, kind: int, robots: Sequence[int], lanes: Array, goal: float = 0.0, **each: ArrayLike
) -> Leg:
    """`lanes` are rows of x, y and heading. `goal` is the lifters' share."""
    lifter = site.settings.lifter
    near = site.stations_near(lanes[:, :2], 2 * lifter.radius + lifter.approach + DOORSTEP)
    doors = [Door(index) for index, name in enumerate(site.stations) if name in near]
    each |= {"lane_x": lanes[:, 0], "lane_y": lanes[:, 1], "heading": lanes[:, 2]}
    return Leg(kind, robots, {"goal": goal}, each, doors)


def on_routes(site: Site, chart: Chart, routes: Sequence[Route]) -> Leg:
    """Each robot follows its own, and gives way to those before it."""
    settings, ends, doors = site.settings, [], []
    driving, radius = settings.driving, settings.lifter.radius
    needs = right_of_way(routes, len(settings.robots), 2 * radius + driving.clearance - 0.01)
    paths = np.zeros((*needs.shape[:2], 4))
    for route in routes:
        runs = np.diff(route.points, axis=0)
        ends.append(end := float(np.linalg.norm(runs, axis=1).sum()))
        gone, ways = np.linspace(0, end, len(runs) + 1), np.unwrap(np.arctan2(*runs.T[::-1]))
        ways = np.concatenate([ways[:1], (ways[:-1] + ways[1:]) / 2, ways[-1:]])
        speeds = np.full(len(ways), driving.speed)
        if end:
            bends = np.maximum(np.abs(np.gradient(ways, gone)), 1e-6)
            changes = np.maximum(np.abs(np.gradient(bends, gone)), 1e-6)
            half, braking = settings.lifter.track / 2, 0.4 * driving.wheel_acceleration
            speeds = np.minimum(speeds, driving.speed / (1 + 0.7 * bends * radius))
            speeds = np.minimum(speeds, np.sqrt(braking / (changes * half)))
            reserve = np.minimum.accumulate((speeds**2 + 2 * braking * gone)[::-1])[::-1]
            speeds = np.sqrt(np.maximum(reserve - 2 * braking * gone, 0.03**2))
            speeds = np.minimum(speeds, np.append(speeds[1:], speeds[-1]))
        paths[route.robot, : len(ways)] = np.column_stack([route.points, ways, speeds])
        doors += _doors(site, route.robot, route.points[:, None], radius, gone)
    each = {
        "end": ends,
        "spacing": [
            max(end, 1e-9) / (len(r.points) - 1) for end, r in zip(ends, routes, strict=True)
        ],
        "heading": [route.heading for route in routes],
    }
    robots, lines = [route.robot for route in routes], [route.points for route in routes]
    return Leg(state.ROUTE, robots, {}, each, doors, (paths, needs, NO_PLAN[2]), chart, lines=lines)


def in_formation(
    site: Site, chart: Chart, robots: Sequence[int], places: Array, body: Array, screws: Array
) -> Leg:
    """`places` are the robots' poses in the payload's frame. The last screw has no twist."""
    runs = screws[:, None, 3:5] + screws[:, None, 5:] * body[:, 1::-1] * [-1, 1]
    wholes = np.maximum(np.linalg.norm(runs, axis=2).max(axis=1), 1e-6)
    table = np.column_stack([screws, wholes, wholes.cumsum() - wholes])
    shares = [np.linspace(0, 1, int(whole / _SAMPLED) + 2) for whole in wholes]
    poses = np.vstack([poses_on(*pair) for pair in zip(screws, shares, strict=True)])
    gone = np.concatenate([r[7] + r[6] * some for r, some in zip(table, shares, strict=True)])
    rim = body[len(places) :: 3, :2]
    swept = np.array([placed(pose, np.vstack([rim, places[:, :2]])) for pose in poses])
    doors = _doors(site, -1, swept, site.settings.lifter.radius, gone)
    each = {"offset_x": places[:, 0], "offset_y": places[:, 1], "heading": places[:, 2]}
    plan = (*NO_PLAN[:2], table)
    return Leg(state.CARRY, robots, {"steering": 1}, each, doors, plan, chart, body, [poses[:, :2]])


def poses_on(screw: Array, shares: Array) -> Array:
    """`plane.along_screw` for many shares."""
    turns = screw[5] * shares
    chords = shares * np.sinc(turns / (2 * np.pi)) * np.exp(1j * (screw[2] + turns / 2))
    moves = chords * complex(screw[3], screw[4])
    return np.asarray(screw[:3] + np.column_stack([moves.real, moves.imag, turns]))


def _doors(site: Site, robot: int, swept: Array, radius: float, gone: Array) -> list[Door]:
    """`swept` has some points for each of the distances `gone`."""
    driving, doors = site.settings.driving, []
    knock = _KNOCK + driving.speed * site.settings.stopping_time
    for index, area in enumerate(site.stations.values()):
        gaps = polygons.signed_distance(area, swept).reshape(len(gone), -1).min(axis=1)
        if len(near := gone[gaps < radius + DOORSTEP]):
            doors.append(Door(index, robot, near[0] - knock, near[-1] + _SAMPLED))
    return doors
