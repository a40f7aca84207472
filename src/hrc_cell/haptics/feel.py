"""A material made ready: for each site a triangulation, and the hull in which it sticks."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.spatial import ConvexHull, Delaunay, QhullError
from scipy.spatial.distance import cdist

from hrc_cell.errors import RefusedError
from hrc_cell.haptics.material import Material, Site, flaw_of
from hrc_cell.haptics.simplices import WIDTH, Field
from hrc_cell.robot.frames import Array

_KNOTS, _BINS = 65, 20
_JIGGLE = 1e-5
"""Of the scaled space, so that no simplex is quite flat."""
_MOST_CENTRES, _RIDGE = 150, 1e-5
_NEIGHBOURS, _ONES = 4, np.ones(3)


class Patch(NamedTuple):
    """What one site feels like."""

    field: Field
    facets: Array
    """Of the hull of its positions, in m."""
    deepest: float


class Feel(NamedTuple):
    """It never changes, so every session shares one."""

    places: Array
    patches: tuple[Patch, ...]
    track: Array

    def near(self, place: Array) -> list[tuple[float, Patch]]:
        """The nearest sites, with Franke and Little's weights, which change without a jump."""
        if len(self.patches) == 1:
            return [(1.0, self.patches[0])]
        squares = np.square(self.places - place) @ _ONES
        order = squares.argsort().tolist()[: _NEIGHBOURS + 1]
        nearness = [(squares.item(at) + 1e-14) ** -0.5 for at in order]
        least = nearness.pop() if len(nearness) > _NEIGHBOURS else 0.0
        weights = [(value - least) ** 2 + 1e-12 for value in nearness]
        total = sum(weights)
        return [(w / total, self.patches[at]) for w, at in zip(weights, order, strict=False)]


def feel_of(material: Material, method: str = "simplex") -> Feel:
    """Raises `RefusedError` for samples that are too few or flat."""
    patches = []
    for index, site in enumerate(material.sites):
        if flaw := flaw_of(site):
            raise RefusedError(f"site {index + 1} cannot be replayed: {flaw}.")
        try:
            patches.append(_patch(site, method))
        except QhullError as error:
            raise RefusedError(f"site {index + 1} cannot be replayed: it is flat.") from error
    return Feel(np.array([site.place for site in material.sites]), tuple(patches), material.track)


def extents(interactions: Array) -> Array:
    """Of each axis, from zero. The two along the surface share one."""
    sizes: Array = np.abs(interactions).max(axis=0)
    sizes[:2] = sizes[:2].max()
    return sizes.clip(1e-9)


def _patch(site: Site, method: str) -> Patch:
    given = np.vstack([np.zeros(site.interactions.shape[1]), site.interactions])
    forces, scale = np.vstack([np.zeros(3), site.forces]), 1 / extents(given)
    random = np.random.default_rng(0)
    points = given * scale + random.uniform(-_JIGGLE, _JIGGLE, given.shape)
    points = np.ascontiguousarray(points)  # Or numba would compile again, for another layout.
    curve = _curve(points[1:, 2], forces[1:, 2])
    means = np.interp(points[:, 2], np.linspace(0, 1, _KNOTS), curve)
    rests = np.column_stack([*forces[:, :2].T, forces[:, 2] - means, means])
    mesh = Delaunay(points)
    centres, weights = np.zeros((0, len(scale))), np.zeros((0, 3))
    if method == "rbf":
        # Nothing else would hold them in the gaps between the samples on the hull, where it slides.
        faces = mesh.convex_hull[:: len(mesh.convex_hull) // len(points) + 1]
        shares = random.dirichlet(np.ones(len(scale)), (3, len(faces)))
        on_hull, mixed = (
            np.einsum("sfc,fcv->sfv", shares, values[faces]).reshape(-1, values.shape[1])
            for values in (points, rests)
        )
        bent = np.interp(on_hull[:, 2], np.linspace(0, 1, _KNOTS), curve) / mixed[:, 3].clip(1e-6)
        values = np.vstack([rests[:, :3], mixed[:, :3] * bent[:, None].clip(max=2)])
        centres, weights = _radial_fit(np.vstack([points, on_hull]), values)
    tables = mesh.simplices, mesh.neighbors, mesh.vertex_to_simplex, np.unique(mesh.convex_hull)
    simplices, neighbours, homes, rim = (np.ascontiguousarray(t, np.int32) for t in tables)
    field = Field(
        scale, points, curve, rests, simplices, neighbours, homes.clip(0), rim, centres, weights
    )
    # What sticks at one depth sticks deeper too, though the deepest press was a straight one.
    deepest = float(given[:, 2].max())
    deeper = np.column_stack([given[:, :2], np.full(len(given), 2 * deepest)])
    facets = ConvexHull(np.vstack([given[:, :3], deeper])).equations
    return Patch(field, np.ascontiguousarray(facets), deepest)


def _curve(depths: Array, forces: Array) -> Array:
    """The mean force at each depth, from zero and never falling."""
    bins = np.unique((depths * _BINS).astype(int).clip(0, _BINS - 1), return_inverse=True)[1]
    counts = np.bincount(bins)
    at = np.append(0.0, np.bincount(bins, depths) / counts)
    means = isotonic_regression(np.bincount(bins, forces) / counts, weights=counts).x
    means = np.append(0.0, means.clip(1e-6))
    slope = (means[-1] - means[-3:][0]) / max(at[-1] - at[-3:][0], 1e-9)
    last = means[-1] + slope * max(1 - at[-1], 0.0)
    return np.asarray(np.interp(np.linspace(0, 1, _KNOTS), [*at, 1 + _JIGGLE], [*means, last]))


def _radial_fit(points: Array, values: Array) -> tuple[Array, Array]:
    """Multiquadrics on the samples that are furthest apart, by damped least squares."""
    chosen, gaps = [0], np.full(len(points), np.inf)
    for _ in range(min(_MOST_CENTRES, len(points) // 3) - 1):
        gaps = np.minimum(gaps, np.linalg.norm(points - points[chosen[-1]], axis=1))
        chosen.append(int(gaps.argmax()))
    centres = points[chosen]
    basis = np.column_stack([np.hypot(cdist(points, centres), WIDTH), points, np.ones(len(points))])
    damping = np.diag(np.where(np.arange(basis.shape[1]) < len(chosen), _RIDGE * len(points), 0))
    weights = np.linalg.solve(basis.T @ basis + damping, basis.T @ values)
    return centres, np.ascontiguousarray(weights)
