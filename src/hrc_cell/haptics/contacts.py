"""From a recording of a probe's positions and forces to contacts, and from those to a material.

Samples count while the probe sticks. What follows a slip goes to the texture track.
"""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from hrc_cell.errors import InputError, RefusedError
from hrc_cell.haptics import material as limits
from hrc_cell.haptics.feel import extents
from hrc_cell.haptics.material import TRACK_STEP, Material, Site, contact_axes, flaw_of
from hrc_cell.haptics.surface import SKIN, Surface, nearest, slide
from hrc_cell.robot.frames import Array
from hrc_cell.tabular import Columns, read_table

COLUMNS = ("t_s", "x_m", "y_m", "z_m", "fx_n", "fy_n", "fz_n")
MOST_CONTACTS = 5000
_FARTHEST, _SITE = 0.003, 0.003
"""m: from a first touch to the mesh, and between the contacts of one site."""
_LEAST_FORCE, _SHORTEST, _SMOOTHING = 0.1, 5, 0.04
_SLIP, _SAG = 0.001, 0.25
"""It has slipped when, over so many m, the force changes by less than this share of a spring's."""
_STEEPEST = 0.4
"""A slide whose depth changes by more than this share of its way is a press or a lift."""
_STEPS = 32
"""Samples that are nearer than an axis's extent over this are averaged."""


class Recording(NamedTuple):
    """The force is the object's on the probe."""

    time: Array
    position: Array
    force: Array

    def seen_from(self, world_T_object: Array) -> "Recording":
        """In the object's frame."""
        rotation, origin = world_T_object[:3, :3], world_T_object[:3, 3]
        return Recording(self.time, (self.position - origin) @ rotation, self.force @ rotation)


def layouts(names: tuple[str, ...]) -> list[dict[str, tuple[str, ...]]]:
    """Those columns, which may lack their units; and then with lengths in mm."""
    plain: dict[str, tuple[str, ...]] = {name: (name.rpartition("_")[0],) for name in names}
    plain |= {"t_s": ("t", "time", "time_s")} if "t_s" in names else {}
    in_mm = {(f"{n}m" if n.endswith("_m") else n): v * (n[-2:] != "_m") for n, v in plain.items()}
    return [plain, in_mm]


def metres(columns: Columns, rows: Array) -> Array:
    """The rows of one of `layouts`."""
    return rows * [1e-3 if name.endswith("_mm") else 1.0 for name in columns]


def read_recording(path: Path) -> Recording:
    """From a CSV file."""
    return recording_of(metres(*read_table(path, layouts(COLUMNS), "recording")), str(path))


def recording_of(rows: Array, source: str) -> Recording:
    """From rows of `COLUMNS`."""
    if len(back := np.flatnonzero(np.diff(rows[:, 0]) <= 0)):
        raise InputError(f"{source}: the time does not rise after {rows[back[0], 0]:g} s. Sort it.")
    if np.abs(rows[:, 1:4]).max() > 100 or np.abs(rows[:, 4:]).max() >= 1000:
        raise InputError(f"{source}: it passes 100 m or 1000 N. For mm, name the columns x_mm.")
    return Recording(rows[:, 0], rows[:, 1:4], rows[:, 4:])


class Contact(NamedTuple):
    """Rows from `start` to before `end`, and where the force rose from zero."""

    start: int
    end: int
    touch: Array


def find_contacts(recording: Recording) -> list[Contact]:
    """Each begins in the free. Raises `RefusedError` if there is none."""
    size = np.linalg.norm(_smooth(recording.force, recording.time), axis=1)
    threshold = max(_LEAST_FORCE, 0.05 * size.max(), 5 * _noise(recording.force))
    edges = np.flatnonzero(np.diff(np.concatenate([[0], size > threshold / 2, [0]])))
    runs = [
        (start, end)
        for start, end in edges.reshape(-1, 2).tolist()
        if start and end - start >= _SHORTEST and size[start:end].max() > 1.5 * threshold
    ]
    if not runs:
        raise RefusedError(
            f"the recording has no contact: the force never rises from below {threshold / 2:.2g} N "
            f"to above {1.5 * threshold:.2g} N. Zero the sensor, begin in the free, and press."
        )
    if len(runs) > MOST_CONTACTS:
        raise InputError(f"the recording has over {MOST_CONTACTS} contacts. Give a part of it.")
    return [Contact(a, b, _first_touch(recording, size, a, b, threshold)) for a, b in runs]


def material_of(
    recording: Recording, surface: Surface, *, velocity: bool = False
) -> tuple[Material, list[str]]:
    """From a recording in the object's frame. Also says why any site was left out."""
    contacts = find_contacts(recording)
    touches = np.array([contact.touch for contact in contacts])
    places, normals = nearest(surface, touches)
    if (gap := np.linalg.norm(places - touches, axis=1).min()) > _FARTHEST:
        raise RefusedError(
            f"the nearest touch is {1e3 * gap:.1f} mm from the object's surface. Correct its "
            "'pose', or run 'hrc haptics register' first."
        )
    sites, notes, tracks = list[Site](), list[str](), list[Array]()
    ends, noise = [0, *(contact.end for contact in contacts)], _noise(recording.force)
    for members in _clusters(places):
        place, normal = places[members].mean(axis=0), normals[members[0]]
        plane = place, normal, max(float(np.median((touches[members] - place) @ normal)), 0.0)
        rows, ripples = [], []
        for index in members:
            local, level = _in_contact(recording, contacts[index], ends[index], surface, plane)
            slip = _slip(local)
            rows.append(local[:slip])
            ripples += _texture(level[slip:], noise)
        site = _thinned(place, np.vstack(rows), velocity=velocity)
        if flaw := _misfit(site, touches[members] - places[members]) or flaw_of(site):
            notes.append(f"at {np.round(1e3 * place, 1).tolist()} mm on the object, {flaw}")
        else:
            sites, tracks = [*sites, site], tracks + ripples
    if not sites:
        raise RefusedError(f"no site can be replayed: {notes[0]}.")
    made = Material(tuple(sites), np.vstack([np.zeros((0, 2)), *tracks])[: limits.MAX_TRACK])
    if len(sites) > limits.MAX_SITES or made.samples > limits.MAX_SAMPLES:
        raise InputError(
            f"{len(sites)} sites with {made.samples} samples are above the limits of "
            f"{limits.MAX_SITES} and {limits.MAX_SAMPLES}. Give a part of the recording."
        )
    return made, notes


def _smooth(values: Array, time: Array) -> Array:
    step = float(np.median(np.diff(time))) if len(time) > 1 else 1.0
    width = 1 + 2 * min(round(_SMOOTHING / 2 / step), len(time))
    return np.asarray(uniform_filter1d(values, width, axis=0, mode="nearest"))


def _noise(force: Array) -> float:
    """The standard deviation in one axis, from second differences."""
    return float(np.median(np.abs(np.diff(force, 2, axis=0))) / 1.65) if len(force) > 2 else 0.0


def _first_touch(
    recording: Recording, size: Array, start: int, end: int, threshold: float
) -> Array:
    """The first rise of the force, followed back to zero."""
    top = start + int((size[start:end] >= min(3 * threshold, size[start:end].max())).argmax())
    way = recording.position[start - 1 : top + 1] - recording.position[start]
    if not (length := float(np.linalg.norm(way[-1] - way[0]))):
        return np.array(recording.position[start])
    direction = (way[-1] - way[0]) / length
    pushed = recording.force[start - 1 : top + 1] @ recording.force[top]
    slope, offset = np.polyfit(way @ direction, pushed, 1)
    back = min(max(offset / slope, -length), length) if slope > 0 else 0.0
    return np.asarray(recording.position[start] - back * direction)


def _clusters(places: Array) -> Iterator[list[int]]:
    left = np.ones(len(places), bool)
    while left.any():
        members = left & (np.linalg.norm(places - places[left.argmax()], axis=1) < _SITE)
        left &= ~members
        yield np.flatnonzero(members).tolist()


def _in_contact(
    recording: Recording,
    contact: Contact,
    since: int,
    surface: Surface,
    plane: tuple[Array, Array, float],
) -> tuple[Array, Array]:
    """Rows of time, shift, depth, its rate, and force, in the frames that a replay would have.

    Then the same in the site's own frame, where no edge of the mesh looks like texture.
    `plane` is the site's place and normal, and how far above the mesh its first touches were.
    """
    (place, normal, height), begun = plane, contact.start - since
    time, position, force = (values[since : contact.end] for values in recording)
    position = position - height * normal
    depth = (place - position) @ normal
    free = np.flatnonzero(depth[:begun] <= 0)
    first = free[-1] + 1 if len(free) else begun
    recent = free[time[free] > time[first] - 1.0]
    force = force - (np.median(force[recent], axis=0) if len(recent) >= _SHORTEST else 0.0)
    rows, last = np.zeros((len(time), 8)), contact.touch - height * normal
    proxy, shift = position[first] + (max(depth[first], 0.0) + _SLIP) * normal, np.zeros(3)
    for row, point in enumerate(position[first:], first):
        slide(surface, proxy, point)
        size = math.dist(proxy, point)
        depth[row] = size - SKIN if size > SKIN else min(depth[row], 0.0)
        axes = contact_axes((proxy - point) / size if size > SKIN else normal)
        if row >= begun:
            rows[row, 1:3] = axes[:2] @ (shift + point - last)
            shift, last = rows[row, 1:3] @ axes[:2], point
        rows[row, 5:] = axes @ force[row]
    rows[:, 0], rows[:, 3], rows[:, 4] = time, depth, np.gradient(_smooth(depth, time), time)
    level, axes = rows.copy(), contact_axes(normal)
    level[:, 1:3], level[:, 5:] = position @ axes[:2].T, force @ axes.T
    kept = first + np.flatnonzero(depth[first:] > 0)
    return rows[kept], level[kept]


def _slip(rows: Array) -> int:
    """The first row after the probe has begun to slide."""
    if len(rows) < _SHORTEST:
        return len(rows)
    shift, force = _smooth(rows[:, 1:3], rows[:, 0]), _smooth(rows[:, 5:], rows[:, 0])
    travel = np.append(0.0, np.linalg.norm(np.diff(shift, axis=0), axis=1).cumsum())
    middle, later = (np.searchsorted(travel, travel + way) for way in (_SLIP / 2, _SLIP))
    if not len(starts := np.flatnonzero(later < len(rows))):
        return len(rows)
    # Means over each half of a window, and a change with a sign, or noise would hide a slip.
    middle, later = middle[starts], later[starts]
    sums = np.vstack([np.zeros(4), np.hstack([shift, force[:, :2]]).cumsum(axis=0)])
    before = (sums[middle] - sums[starts]) / (middle - starts)[:, None]
    after = (sums[later + 1] - sums[middle]) / (later + 1 - middle)[:, None]
    way, change = np.hsplit(after - before, 2)
    moved, sliding = np.hypot(*way.T), np.hypot(*after[:, 2:].T)
    spring = sliding * moved / np.hypot(*after[:, :2].T).clip(_SLIP)
    slips = (moved > 0.3 * _SLIP) & (-(way * change).sum(axis=1) < _SAG * spring * moved)
    if not slips.any():
        return len(rows)
    return int((np.hypot(*force[:, :2].T) >= 0.97 * sliding[slips.argmax()]).argmax()) + 1


def _texture(rows: Array, noise: float) -> list[Array]:
    """The ripple of one slide, unless it is too short or is only the sensor's noise."""
    if len(rows) < _SHORTEST:
        return []
    steps = np.diff(_smooth(rows[:, 1:3], rows[:, 0]), axis=0)
    lengths = np.linalg.norm(steps, axis=1)
    speeds = lengths / np.diff(rows[:, 0])
    level = speeds * (np.abs(rows[1:, 4]) < _STEEPEST * speeds)
    sliding = level > 0.3 * np.percentile(level, 90)
    force, travel = rows[1:][sliding, 5:], lengths[sliding].cumsum()
    if len(travel) < _SHORTEST or travel[-1] < 2 * _SLIP or force[:, 2].mean() <= 0:
        return []
    drag = -(force[:, :2] * steps[sliding]).sum(axis=1) / lengths[sliding]
    grid = np.arange(0, min(travel[-1], limits.MAX_TRACK * TRACK_STEP), TRACK_STEP)
    both = np.column_stack([np.interp(grid, travel, values) for values in (drag, force[:, 2])])
    trend = np.vander(grid / grid[-1], 3)  # A straight slide over a curved face is an arc of force.
    ripple = both - trend @ np.linalg.lstsq(trend, both)[0]
    ripple -= uniform_filter1d(ripple, round(5 * _SLIP / TRACK_STEP), axis=0, mode="reflect")
    if ripple.std(axis=0).max() < max(1.5 * noise, 0.005 * force[:, 2].mean()):
        return []
    taper = (np.minimum(grid, grid[-1] - grid) / (3 * TRACK_STEP)).clip(max=1)
    return [(ripple * taper[:, None] / force[:, 2].mean()).clip(-1, 1)]


def _thinned(place: Array, rows: Array, *, velocity: bool) -> Site:
    given, forces = rows[:, 1 : 4 + velocity], rows[:, 5:]
    if not len(rows):
        return Site(place, given, forces)
    cells = np.round(given / extents(given) * (_STEPS / 4, _STEPS / 4, _STEPS, 4)[: 3 + velocity])
    _, members, counts = np.unique(cells, axis=0, return_inverse=True, return_counts=True)
    sums = [np.bincount(members, column) for column in np.hstack([given, forces]).T]
    means = np.transpose(sums) / counts[:, None]
    return Site(place, means[:, :-3], means[:, -3:])


def _misfit(site: Site, gaps: Array) -> str:
    if (gap := float(np.median(np.linalg.norm(gaps, axis=1)))) > _FARTHEST:
        return f"the touch is {1e3 * gap:.1f} mm from the surface. Run 'hrc haptics register'"
    if len(site.forces) and site.forces[:, 2].mean() < 0:
        return "the force points into the object. For the probe's force on it, give --on-object"
    return ""
