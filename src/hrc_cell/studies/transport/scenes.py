"""Random cluttered halls with a payload, by geometry alone: no planner has a say in them.

A winding aisle from the pickup to the station is kept as wide as the loaded group is long, and the
clutter is thrown everywhere else. So a way exists, though seldom a straight one.
"""

import numpy as np

from hrc_cell.cell import polygons
from hrc_cell.cell.lifter import Lifter
from hrc_cell.cell.polygons import Array
from hrc_cell.cell.transport import Transport
from hrc_cell.mechanisms.lifter import design_lifter
from hrc_cell.mechanisms.payload import guess_load
from hrc_cell.mechanisms.transport.chart import Site, placed, rim_of
from hrc_cell.settings import validate_settings

HALL = np.array([13.0, 9.0])
OBSTACLES, UNMAPPED = 44, 4
"""In each hall. The cell file lacks the last few, so only the scanners tell of them."""
_THROWS = 2000
_SHAPES = {
    "box": [(-1, -0.65), (1, -0.65), (1, 0.65), (-1, 0.65)],
    "L": [(-1, -1), (1, -1), (1, 0), (0, 0), (0, 1), (-1, 1)],
    "T": [(-0.4, -1), (0.4, -1), (0.4, 0.1), (1, 0.1), (1, 0.9), (-1, 0.9), (-1, 0.1), (-0.4, 0.1)],
    "U": [(-1, -0.8), (1, -0.8), (1, 0.8), (0.4, 0.8), (0.4, 0), (-0.4, 0), (-0.4, 0.8), (-1, 0.8)],
}


def scene(seed: int) -> Site:
    """With 3 to 8 robots. For an odd seed, all of them lift; else as few as can."""
    rng, lifter = np.random.default_rng(seed), Lifter()
    count, design = int(rng.integers(3, 9)), design_lifter(lifter)
    outline = _payload(rng, 0.5 + 0.05 * count + rng.uniform(0, 0.1))
    size = float(np.hypot(*outline.T).max())
    loaded, working = (
        size + design.tucked + lifter.radius,
        size + design.reach + lifter.approach + lifter.radius,
    )
    start, end = (np.array([x, rng.uniform(2.3, HALL[1] - 2.3)]) for x in (2.4, HALL[0] - 2.2))
    sides = HALL[1] / 2 + rng.uniform(0.5, 3, 2) * rng.permutation([-1, 1])
    bends = np.column_stack([[4.9, 8.3], sides])
    aisle = np.vstack([start, bends, end])

    def off_aisle(points: Array) -> Array:
        gaps = (
            polygons.distance_to_segments(aisle[:-1], aisle[1:], points).min(axis=1) - loaded - 0.12
        )
        ends = np.linalg.norm(points[:, None] - aisle[[0, -1]], axis=2).min(axis=1)
        return np.asarray(np.minimum(gaps, ends - working - 0.12))

    homes = np.zeros((0, 2))
    while len(homes) < count:
        home = rng.uniform(0.4, HALL - 0.4, (1, 2))
        if off_aisle(home)[0] > lifter.radius and (np.hypot(*(homes - home).T) > 0.8).all():
            homes = np.vstack([homes, home])
    # Each robot has a straight lane to a bend of the aisle, with 10 cm to spare on each side.
    lanes = aisle[np.linalg.norm(homes[:, None] - aisle, axis=2).argmin(axis=1)]
    clutter: list[Array] = []
    for _ in range(_THROWS):
        corners = _obstacle(rng)
        if off_aisle(corners).min() < 0 or (corners < 0).any() or (corners > HALL).any():
            continue
        rim = rim_of(corners, 0.08)
        beside = polygons.distance_to_segments(homes, lanes, rim).min() > lifter.radius + 0.1
        if beside and off_aisle(rim).min() > 0:
            clutter.append(corners)
        if len(clutter) == OBSTACLES:
            break

    mass = rng.uniform(0.2, 0.4) * count * design.capacity
    centre = start + size * rng.uniform(-0.1, 0.1, 2)
    area = abs(polygons.signed_area(outline))
    settings = {
        "area": (HALL * [(0, 0), (1, 0), (1, 1), (0, 1)]).tolist(),
        "robots": [
            {"name": f"robot_{k + 1}", "home": home, "heading": rng.uniform(-3, 3)}
            for k, home in enumerate(homes.tolist())
        ],
        "pickup": {
            "centre": (start + rng.uniform(-0.2, 0.2, 2)).tolist(),
            "radius": size + 0.5,
            "areal_density": mass / area * rng.uniform(0.6, 1.4),
        },
        "station": "station",
        "use_all": bool(seed % 2),
        "sim": {
            "payload": {
                "outline": (outline + start).tolist(),
                "mass": mass,
                "centre": centre.tolist(),
            },
            "unmapped": [corners.tolist() for corners in clutter[-UNMAPPED:]],
            "seed": seed,
        },
    }
    station = end + (size + 0.3) * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    return Site(
        validate_settings(settings, Transport, "a scene"), clutter[:-UNMAPPED], {"station": station}
    )


def _payload(rng: np.random.Generator, size: float) -> Array:
    """About its centroid, which its farthest corner is `size` from. Most are concave."""
    kind = rng.integers(len(_SHAPES) + 2)
    if kind < len(_SHAPES):
        corners = np.array(list(_SHAPES.values())[kind]) * rng.uniform(0.8, 1.2, 2)
    else:
        sides = int(rng.integers(5, 9))
        angles = 2 * np.pi * (np.arange(sides) + rng.uniform(-0.25, 0.25, sides)) / sides
        radii = rng.uniform(0.5 if kind == len(_SHAPES) else 0.9, 1, sides)
        corners = radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    corners = placed(
        np.array([0, 0, rng.uniform(-np.pi, np.pi)]), corners - guess_load(corners).centre
    )
    return np.asarray(corners * size / np.hypot(*corners.T).max())


def _obstacle(rng: np.random.Generator) -> Array:
    """A crate, a length of wall, or a drum."""
    kind, pose = rng.integers(3), np.array([*rng.uniform(0, HALL), rng.uniform(0, np.pi)])
    if kind == 2:
        angles = np.arange(8) * np.pi / 4
        return placed(
            pose, rng.uniform(0.12, 0.45) * np.column_stack([np.cos(angles), np.sin(angles)])
        )
    halves = rng.uniform(0.15, 0.55, 2) if kind else np.array([rng.uniform(0.5, 1.2), 0.04])
    return placed(pose, halves * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]))
