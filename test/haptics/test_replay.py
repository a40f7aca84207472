"""Collision, interpolation, slip and texture, judged by materials that the replay cannot see."""

import json
from functools import cache

import numpy as np
import pytest
import trimesh
from safetensors.numpy import load, save
from scipy.interpolate import LinearNDInterpolator
from scipy.optimize import nnls

from hrc_cell.errors import InputError, RefusedError
from hrc_cell.haptics.contacts import Recording, material_of
from hrc_cell.haptics.feel import feel_of
from hrc_cell.haptics.material import FORMAT, Material, Site, load_material, save_material
from hrc_cell.haptics.registration import register, register_pairs
from hrc_cell.haptics.replay import Replay
from hrc_cell.haptics.simplices import add_force
from hrc_cell.haptics.surface import nearest, slide, surface_of
from hrc_cell.robot.frames import transform
from hrc_cell.sim.haptics_tissue import DEPTH, Tissue, strokes, way_through

DT = 0.002
BOX = np.array(trimesh.creation.box((0.2, 0.2, 0.04)).triangles) - (0, 0, 0.02)
SLAB = surface_of(BOX)
ELASTIC = Tissue(viscosity=0.0)


@cache
def material(tissue=ELASTIC, sites=((0.0, 0.0),), *, velocity=False):
    return material_of(tissue.probed(sites), SLAB, velocity=velocity)[0]


def felt(made, points, method="simplex", texture=1.0):
    replay = Replay(SLAB, feel_of(made, method), np.eye(4), DT, texture)
    return np.array([replay.step(point) for point in points])


def error(forces, truth):
    return np.sqrt(((forces - truth) ** 2).sum() / (truth**2).sum())


def look_up(site, interaction):
    force = np.zeros(3)
    add_force(site.field, np.append(interaction, 0.0), 1.0, force)
    return force


@pytest.mark.parametrize("winding", [1, -1])
def test_no_way_leads_the_proxy_into_a_bumpy_mesh(winding):
    ball = trimesh.creation.icosphere(3)
    radii = 0.05 + 0.008 * np.sin(7 * ball.vertices).prod(axis=1)
    surface = surface_of((ball.vertices * radii[:, None])[ball.faces[:, ::winding]])
    random, proxy, proxies = np.random.default_rng(0), np.array([0.1, 0, 0]), []
    for point in np.repeat(random.uniform(-0.04, 0.04, (600, 3)), 3, axis=0):
        slide(surface, proxy, point)
        proxies.append(proxy.copy())
    found, normals = nearest(surface, np.array(proxies))
    heights = ((proxies - found) * normals).sum(axis=1)
    assert heights.min() > -1e-7
    assert np.median(heights) < 1e-4


def test_a_thin_sheet_stops_a_fast_point_and_a_crease_pushes_back_both_ways():
    floor = [[(-1, -1, 0), (1, -1, 0), (0, 1, 0)]]
    wall = [[(0, -1, -1), (0, 0, 1), (0, 1, -1)]]
    replay = Replay(surface_of(np.array(floor + wall, float)), 1000.0, np.eye(4), DT)
    replay.step(np.array([-0.1, 0, 0.3]))
    assert replay.step(np.array([-0.1, 0, -0.2])) == pytest.approx([0, 0, 200], abs=0.01)
    assert replay.step(np.array([0.01, 0, -0.02])) == pytest.approx([-10, 0, 20], abs=0.01)


def test_a_point_that_begins_inside_feels_nothing_until_it_has_left():
    replay = Replay(SLAB, 1000.0, transform((1, 2, 3), (0, np.pi / 2, 0)), DT)
    forces = [replay.step(np.array([1 + x, 2, 3]))[0] for x in (-0.01, -0.02, 0.01, -0.01)]
    assert forces == pytest.approx([0, 0, 0, 10], abs=0.01)


def test_inside_the_hull_it_is_simplex_interpolation_and_outside_the_nearest_neighbour():
    random = np.random.default_rng(1)
    given = random.uniform((-1, -1, 0), (1, 1, 1), (300, 3)) * 0.005
    forces = np.column_stack([random.normal(size=(300, 2)), 2000 * given[:, 2]])
    (site,) = feel_of(Material((Site(np.zeros(3), given, forces),), np.zeros((0, 2)))).patches
    points, values = site.field.points, np.vstack([np.zeros(3), forces])
    reference = LinearNDInterpolator(points, values)
    for query in random.uniform((-0.7, -0.7, 0.2), (0.7, 0.7, 0.8), (100, 3)):
        assert look_up(site, query / site.field.scale) == pytest.approx(
            reference(query)[0], abs=0.01
        )
    for query in random.uniform((-2, -2, 1.1), (2, 2, 2), (20, 3)):
        shares = nnls(np.vstack([points.T, np.full(301, 1e4)]), np.append(query, 1e4))[0]
        expected = shares @ values * values[:, 2].max() / (shares @ values[:, 2])
        assert look_up(site, query / site.field.scale) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("method", ["simplex", "rbf"])
def test_unseen_strokes_are_felt_as_they_are_and_without_a_jump(method):
    points = strokes(3, DEPTH, 0.02, DT, seed=5)
    forces = felt(material(), points, method)
    assert error(forces, ELASTIC.forces(points, DT)) < 0.05
    assert np.abs(np.diff(forces, axis=0)).max() < 0.4
    assert not forces[points[:, 2] > 1e-5].any()


def test_it_slips_with_the_friction_that_it_was_never_told_and_sticks_on_turning_back():
    legs = [(0, 0, 0.001, 0), (0, 0, -0.005, 0.02), (0.03, 0.01, -0.005, 0.03)]
    points = way_through(np.array([*legs, (0.0294, 0.0098, -0.005, 0.01)]), DT)
    for friction in (0.15, 0.5):
        tissue = Tissue(viscosity=0.0, friction=friction)
        forces, truth = felt(material(tissue), points), tissue.forces(points, DT)
        assert np.hypot(*forces[400, :2]) / forces[400, 2] == pytest.approx(friction, rel=0.12)
        assert forces[-1, 0] == pytest.approx(truth[-1, 0], abs=0.4)


def test_velocity_tells_pressing_from_releasing():
    tissue, points = Tissue(viscosity=15.0), strokes(3, DEPTH, 0.02, DT, seed=6)
    truth = tissue.forces(points, DT)
    errors = [error(felt(material(tissue, velocity=v), points), truth) for v in (False, True)]
    assert errors[1] < 0.7 * errors[0]


def test_forces_vary_over_the_surface():
    tissue = Tissue(viscosity=0.0, lump=1.0)
    made = material(tissue, tuple((x, 0.0) for x in np.arange(-4, 5) * 0.01))
    legs = [(-0.04, 0, 0.001, 0), (-0.04, 0, -0.005, 0.02), (0.04, 0, -0.005, 0.04)]
    points = way_through(np.array(legs), DT)
    forces = felt(made, points)[:, 2]
    assert error(forces, tissue.forces(points, DT)[:, 2]) < 0.05
    assert np.abs(np.diff(forces[200:])).max() < 0.1


def test_texture_is_overlaid_only_while_it_slides_and_noise_is_no_texture():
    made = material(Tissue(viscosity=0.0, ridges=0.15, ridge_spacing=0.001))
    legs = [(0, 0, 0.001, 0), (0, 0, -0.005, 0.02), (0.03, 0, -0.005, 0.02)]
    points = way_through(np.array(legs), DT)
    ripple = felt(made, points) - felt(made, points, texture=0.0)
    assert not ripple[:150].any()
    assert 0.05 < ripple[300:, 0].std() < 0.4
    assert len(material().track) == 0


def test_a_smooth_ball_is_replayed_in_frames_that_turn_and_has_no_texture():
    def forces_on(points):
        shear, forces = np.zeros(3), []
        for last, point in zip(np.vstack([points[:1], points[:-1]]), points, strict=True):
            normal = point / np.linalg.norm(point)
            push = 3e4 * max(0.03 - point @ normal, 0) ** 1.5
            shear = shear - 2500 * (point - last)
            shear -= normal * (shear @ normal)
            shear *= min(0.4 * push / (np.linalg.norm(shear) + 1e-12), 1)
            forces.append(push * normal + shear)
        return np.array(forces)

    ball, top = surface_of(np.array(trimesh.creation.icosphere(5, 0.03).triangles)), (0, 0, 0.03)
    time, position, _ = ELASTIC.probed([(0.0, 0.0)])
    noise = np.random.default_rng(0).normal(0, 0.03, position.shape)
    made, _ = material_of(Recording(time, position + top, forces_on(position + top) + noise), ball)
    replay, points = Replay(ball, feel_of(made), np.eye(4), DT), strokes(3, 0.005, 0.008, DT, 3)
    assert error(np.array(list(map(replay.step, points + top))), forces_on(points + top)) < 0.07
    assert len(made.track) == 0


def pressed(legs, sign=1, lift=0.0):
    points = way_through(np.array([(0, 0, 0.002, 0), *legs, (0, 0, 0.002, 0.01)]), 0.01)
    forces = sign * ELASTIC.forces(points, 0.01)
    return Recording(0.01 * np.arange(len(points)), points + np.array([0, 0, lift]), forces)


DOWN = (0, 0, -0.006, 0.002)


@pytest.mark.parametrize(
    ("recording", "reason"),
    [
        (pressed([(0, 0, 0.001, 0.01)]), "no contact"),
        (pressed([(0, 0, -0.006, 0.1)]), "distinct samples"),
        (pressed([DOWN]), "only in and out"),
        (pressed([DOWN, (0.001, 0, -0.006, 0.002), (-0.001, 0, -0.006, 0.002), DOWN]), "sideways"),
        (pressed([DOWN], sign=-1), "--on-object"),
        (pressed([DOWN], lift=0.01), "register"),
    ],
)
def test_poor_recordings_are_refused_with_the_reason(recording, reason):
    with pytest.raises(RefusedError, match=reason):
        material_of(recording, SLAB)


def test_the_file_keeps_a_material_and_damage_is_named(tmp_path):
    save_material(path := tmp_path / "a.touch", material())
    (site,), data = load_material(path).sites, path.read_bytes()
    assert site.forces == pytest.approx(material().sites[0].forces, abs=1e-5)
    tensors = load(data)
    for content, said in (
        (data[:-9], "damaged"),
        (b"", "damaged"),
        (save(tensors, {FORMAT: "2"}), "newer"),
        (save(tensors | {"0/forces": tensors["0/forces"] * np.nan}, {FORMAT: "1"}), "damaged"),
        (save(tensors | {"0/forces": tensors["0/forces"][1:]}, {FORMAT: "1"}), "damaged"),
    ):
        path.write_bytes(content)
        with pytest.raises(InputError, match=said):
            load_material(path)


def test_a_logged_state_is_enough_to_go_on_from():
    feel, points = feel_of(material()), strokes(1, DEPTH, 0.02, DT, seed=7)
    first, second = (Replay(SLAB, feel, np.eye(4), DT) for _ in range(2))
    for point in points[:600]:
        first.step(point)
    second.restore(json.loads(json.dumps(first.state())))
    assert all((first.step(point) == second.step(point)).all() for point in points[600:])


def test_registration_finds_what_the_points_determine_and_refuses_a_misfit():
    random, true = np.random.default_rng(2), transform((0.504, -0.003, 1.002), (0.02, -0.03, 0.05))
    spots = random.uniform((-0.07, -0.07, -0.03), (0.07, 0.07, -0.01), (18, 3))
    spots[:6, 2], spots[6:12, 0], spots[12:, 1] = 0.0, 0.1, -0.1
    points, guess = spots @ true[:3, :3].T + true[:3, 3], transform((0.5, 0, 1))
    found = register(SLAB, points + random.normal(0, 5e-5, points.shape), guess, 0.001)
    assert (found.undetermined, found.world_T_object) == (0, pytest.approx(true, abs=1e-3))
    assert register(SLAB, points[:6], guess, 0.001).undetermined == 3
    assert register_pairs(spots, points, 0.001).world_T_object == pytest.approx(true)
    points[3, 2] += 0.004
    with pytest.raises(RefusedError, match="point 4 stays"):
        register(SLAB, points, guess, 0.001)
    with pytest.raises(RefusedError, match="one line"):
        register_pairs(np.outer([0, 1, 2], [1, 1, 0.0]), points[:3], 0.001)
