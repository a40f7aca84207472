import numpy as np
import pytest
import trimesh
from PIL import Image

from hrc_cell.cell import polygons
from hrc_cell.recording.film import render
from hrc_cell.recording.film.sketches import film_motion, frame_of, write_moment
from hrc_cell.robot import sketch as draw
from hrc_cell.robot.frames import transform
from hrc_cell.robot.meshes import MeshPart
from hrc_cell.robot.sketch import Body, Sketch
from hrc_cell.robot.triangles import coarsened
from hrc_cell.view.solids import solids
from sketches import ELL, toy

COMB = [(0, 0), (1, 0), (5, 0), (5, 3), (4, 3), (4, 1), (3, 1), (3, 3), (2, 3), (2, 1), (0, 1)]


@pytest.mark.parametrize("corners", [ELL, ELL[::-1], COMB, COMB[::-1]])
def test_a_prism_is_closed_and_faces_outwards(corners):
    part = draw.prism(corners, 0.5, 2.0)
    mesh = trimesh.Trimesh(part.vertices, part.faces)
    assert mesh.is_volume
    assert mesh.volume == pytest.approx(1.5 * abs(polygons.signed_area(corners)))


def test_a_browser_gets_a_prism_with_sharp_edges():
    (part,) = solids([draw.prism(ELL, 0, 1)])
    mesh = trimesh.Trimesh(part.vertices, part.faces, process=False)
    assert np.allclose(mesh.vertex_normals[mesh.faces], mesh.face_normals[:, None])


def test_a_rod_joins_its_ends_and_an_arrow_points_at_its_tip():
    for start, end in np.random.default_rng(0).normal(size=(20, 2, 3)):
        rod = draw.rod(start, end, 0.1)
        ends = [(rod.link_T_shape @ (0, 0, side * rod.size[1], 1))[:3] for side in (-0.5, 0.5)]
        assert np.allclose(ends, [start, end])
        shaft, *barbs = segments = draw.arrows([start, end], [end - start, (0, 0, 0)])
        assert len(barbs) == 4
        assert np.allclose(shaft[0], start)
        assert np.allclose(segments[:, 1], end)


def test_no_points_give_no_segments():
    assert draw.polyline([]).shape == draw.polyline([(1, 2)]).shape == (0, 2, 3)
    assert draw.arrows([], []).shape == (0, 2, 3)


def test_the_span_holds_a_turned_body():
    parts = (draw.ball(0.3), draw.cylinder(0.2, 1.0, at=(1, 0, 0)), draw.box((0.1, 2, 0.1)))
    pose = transform((1, 2, 3), (0.4, 0.7, 0.8))
    points = draw.span(Sketch({"one": Body(parts, pose)}))
    true = np.vstack([part.vertices for part in solids(parts)]) @ pose[:3, :3].T + pose[:3, 3]
    assert np.ptp(points, axis=0) == pytest.approx(np.ptp(true, axis=0), abs=0.06)


def test_a_coarsened_mesh_keeps_its_shape():
    fine = trimesh.creation.icosphere(subdivisions=4)
    coarse = coarsened(MeshPart(np.array(fine.vertices), np.array(fine.faces), None), 1000)
    assert 300 < len(coarse.faces) <= 1000
    assert np.linalg.norm(coarse.vertices, axis=1) == pytest.approx(1.0, abs=0.02)


def test_a_finger_is_drawn_as_a_hall_is_and_a_clear_box_hides_nothing():
    small, large = (render(frame_of(toy(s).sketches[5]), size=(200, 150)) for s in (0.1, 10.0))
    assert np.abs(small - 1.0 * large).mean() < 0.5
    boxed = draw.ball(0.3, draw.RED), draw.box((1, 1, 1), draw.faint(draw.BLUE))
    picture = render(frame_of(Sketch({"": Body(boxed, np.eye(4))})), floor=None, size=(200, 150))
    red, _, blue = picture.T * 1.0
    assert (red > blue + 50).sum() > 3 * (blue > red + 30).sum() > 0


def test_the_floor_hides_nothing_of_a_mechanism_that_hangs_below_it(tmp_path):
    below = Sketch({"": Body((draw.ball(0.1, draw.RED),), transform((0, 0, -1)))})
    write_moment(tmp_path / "a.png", toy()._replace(times=[0], sketches=[below]), size=(100, 100))
    red, _, blue = np.array(Image.open(tmp_path / "a.png")).T * 1.0
    assert (red > blue + 50).mean() > 0.3


def test_a_film_that_would_be_too_long_is_faster_and_ends_at_the_end(tmp_path, monkeypatch):
    filmed = []
    monkeypatch.setattr(
        "hrc_cell.recording.film.sketches.write_film", lambda _, frames, **__: filmed.extend(frames)
    )
    motion = toy()._replace(times=np.linspace(0, 600, 21))
    assert film_motion(tmp_path / "a.gif", motion) == pytest.approx(10.0)
    assert len(filmed) == 1502
    assert [filmed[k].caption for k in (0, -1)] == [motion.sketches[k].caption for k in (0, -1)]
