"""The loaded group's way: screws, each of which has one centre of rotation."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from hrc_cell.cell import polygons
from hrc_cell.cell.polygons import Array
from hrc_cell.mechanisms.transport.chart import Chart, placed
from hrc_cell.mechanisms.transport.routes import ways_from
from hrc_cell.mechanisms.transport.searches import body_rooms, search_poses, sweeps_free

TIGHTEST = 0.03
"""m: a group that has less room than this does not move."""
_SPACING, _HEADINGS, _INSIDE = 0.1, 24, 0.03
"""Places to set down are tried so many m apart, with so many headings, so many m in the station."""
_UNLIKE, _MOST_POINTS = 0.5, 2500
_MOST_STEPS = 4000
_WIDER = 0.05
"""m more than the least clearance, which a way keeps where that costs little."""


def rooms_of(chart: Chart, body: Array, poses: Array) -> Array:
    """The gap round a body at each pose, or something below 0."""
    found = np.zeros(len(poses))
    body_rooms(chart.field, body, np.array(poses, float, order="C"), found)
    return found


def berths(
    chart: Chart, area: Array, outline: Array, unloading: Array, near: Array, *, exact: bool
) -> Iterator[Array]:
    """Unlike poses with room to unload and all of the outline in the area, the nearest first.

    If `exact`, they have the place of the pose `near`; and also its heading, unless that is NaN.
    """
    low, high = area.min(axis=0), area.max(axis=0)
    spacing = max(_SPACING, float(np.sqrt((high - low).prod() / _MOST_POINTS)))
    axes = [
        np.arange(-((n - a) // spacing), (b - n) / spacing)
        for a, b, n in zip(low, high, near, strict=False)
    ]
    shifts = spacing * np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    points = near[:2] + (np.zeros((1, 2)) if exact else shifts)
    turns = np.linspace(-np.pi, np.pi, _HEADINGS, endpoint=False)
    normals, offsets = polygons.half_planes(area)
    fitting = []
    for turn in turns if np.isnan(near[2]) else near[2:]:
        extent = (placed(np.array([0, 0, turn]), outline) @ normals.T).max(axis=0)
        inside = points[(points @ normals.T + extent <= offsets - _INSIDE).all(axis=1)]
        fitting.append(np.column_stack([inside, np.full(len(inside), turn)]))
    poses = np.vstack(fitting)
    spare = rooms_of(chart, unloading, poses) - chart.settings.driving.clearance
    poses, spare = poses[spare > 0], spare[spare > 0]
    costs = np.hypot(*(poses[:, :2] - near[:2]).T) + 0.1 * np.abs(poses[:, 2])
    poses = poses[np.argsort(costs + 2 * np.maximum(0.05 - spare, 0))]
    while len(poses):
        yield poses[0]
        turned = np.abs((poses[:, 2] - poses[0, 2] + np.pi) % (2 * np.pi) - np.pi)
        poses = poses[np.hypot(*(poses[:, :2] - poses[0, :2]).T) + turned / 2 > _UNLIKE]


def haul(chart: Chart, body: Array, outline: Array, start: Array, goal: Array) -> Array | None:
    """Rows of a pose and a twist that lead from start to goal, or None if no way is found."""
    room = float(rooms_of(chart, body, start[None])[0])
    if room < TIGHTEST:
        return None
    least, screw = min(chart.settings.driving.clearance, room - 0.005), np.zeros(6)
    if sweeps_free(chart.field, body, start, goal, least + _WIDER, screw):
        return screw[None]
    # The body's origin needs as much room as the largest disc about it that the body holds.
    core = max(-float(polygons.signed_distance(outline, [0, 0])[0]), -chart.far)
    course = chart.course(goal[:2])._replace(radius=min(core, chart.far - 0.3), clearance=-0.03)
    togo = ways_from(course._replace(ends=np.array([[*goal[:2], np.inf]])))
    found = np.zeros((_MOST_STEPS, 3))
    count = search_poses(
        chart.field, body, start, goal, least, ndimage.minimum_filter(togo, 2), found
    )
    return _shortened(chart, body, np.vstack([found[:count][::-1], goal]), least) if count else None


def _shortened(chart: Chart, body: Array, poses: Array, least: float) -> Array:
    """The robots stop and steer before each screw, so each goes as far as it can."""
    screws, here = [], 0

    def farthest(clearance: float) -> tuple[int, Array]:
        screw = np.zeros(6)
        for there in range(len(poses) - 1, here, -1):
            if sweeps_free(chart.field, body, poses[here], poses[there], clearance, screw):
                break
        return there, screw

    while here < len(poses) - 1:
        wide, tight = farthest(least + _WIDER), farthest(least)
        roomy = wide[0] == len(poses) - 1 or (wide[0] - here - 1) > (tight[0] - here) / 2
        here, screw = wide if roomy else tight
        screws.append(screw)
    return np.array(screws)
