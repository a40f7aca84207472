"""Pictures are judged by their pixels, and films by reading them back."""

import cv2
import numpy as np
import pytest
from PIL import Image

from hrc_cell.errors import InputError
from hrc_cell.recording import film
from hrc_cell.robot.frames import transform

RED, BLUE, SIZE = (1, 0, 0), (0, 0, 1), (160, 120)
CUBE = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], float)
FROM_X = film.Camera(0.0, 0.0, 1.5 * CUBE)


def where(rgb, channel):
    levels = np.asarray(rgb, int)
    return 2 * levels[..., channel] - levels.sum(axis=2) > 40


def seen(*solids, camera=FROM_X, floor=None, caption=""):
    return film.render(film.Frame(solids, caption), camera=camera, floor=floor, size=SIZE)


def test_solids_that_pass_through_each_other_hide_each_other_pixel_by_pixel():
    rod = film.capsule((-1, -1, 0), (1, 1, 0), 0.1, RED)
    wall = film.box((0, 0, 0), (0.02, 3, 1), BLUE)
    picture = seen(rod, wall)
    assert np.array_equal(picture, seen(wall, rod))
    columns = np.flatnonzero(where(picture, 0).any(axis=0))
    assert 73 < columns.min() < 80
    assert columns.max() > 100  # Seen from x, y is to the right.


def test_each_kind_has_the_size_that_it_is_given():
    def area(solid):
        return where(seen(solid), 0).sum()

    square = area(film.box((0, 0, 0), (0.001, 2, 2), RED))
    assert area(film.hull(CUBE * (0, 1, 1), RED)) == pytest.approx(square, rel=0.04)
    disc = film.cylinder(transform(rpy=(0, np.pi / 2, 0)), 1.0, 0.001, RED)
    for solid in (disc, film.sphere((0, 0, 0), 1.0, RED), film.line([(0, 0, 0)] * 2, 1.0, RED)):
        assert area(solid) == pytest.approx(square * np.pi / 4, rel=0.04)


@pytest.mark.parametrize("scale", [1e-3, 1.0, 1e3])
def test_the_camera_takes_in_a_scene_of_any_size(scale):
    rod = film.capsule(scale * np.array([5, 5, 1]), scale * np.array([6, 6, 2]), scale / 10, RED)
    rows, columns = np.nonzero(where(seen(rod, camera=film.Camera(), floor=0.0), 0))
    assert 0 < rows.min() < 20
    assert 100 < rows.max() < 119
    assert 0 < columns.min() < columns.max() < 159


def test_the_floor_hides_what_is_below_it_and_takes_the_shadow_of_what_is_above():
    camera = film.Camera(0.0, 0.6, 1.5 * CUBE)
    bare = seen(camera=camera, floor=0.0)
    assert np.array_equal(seen(film.sphere((0, 0, -0.6), 0.5, RED), camera=camera, floor=0.0), bare)
    above = seen(film.sphere((0, 0, 1), 0.5, RED), camera=camera, floor=0.0)
    shadow = (above[..., 0] < 0.85 * bare[..., 0]) & (np.ptp(above, axis=2) < 20)
    assert shadow.sum() > 100
    assert np.nonzero(shadow)[0].mean() > np.nonzero(where(above, 0))[0].mean()


def test_a_caption_is_written_at_the_top():
    dark = seen(caption="t = 1 s\x1b\n" + "x" * 10**6).max(axis=2) < 120
    assert dark[:40].any()
    assert not dark[40:].any()


@pytest.mark.parametrize("suffix", [".mp4", ".gif"])
def test_a_film_plays_in_real_time(tmp_path, suffix):
    times, ball = np.linspace(0, 1, 101), film.sphere((0, 0, 0), 0.2, RED)
    frames = [
        film.Frame([ball.moved((0, 2 * times[k] - 1, 0))]) for k in film.frame_rows(times, 30)
    ]
    film.write_film(path := tmp_path / f"a{suffix}", frames, fps=30, camera=FROM_X, size=SIZE)
    if suffix == ".gif":
        pictures, seconds = [], 0
        with Image.open(path) as gif:
            for index in range(gif.n_frames):
                gif.seek(index)
                pictures.append(np.array(gif.convert("RGB")))
                seconds += gif.info["duration"] / 1000
    else:
        reader = cv2.VideoCapture(str(path))
        pictures = [reader.read()[1][..., ::-1] for _ in frames]
        seconds = reader.get(cv2.CAP_PROP_FRAME_COUNT) / reader.get(cv2.CAP_PROP_FPS)
    assert seconds == pytest.approx(31 / 30, abs=0.01)
    assert (np.diff([np.nonzero(where(rgb, 0))[1].mean() for rgb in pictures]) > 0).all()
    assert [file.name for file in tmp_path.iterdir()] == [path.name]


def test_a_film_that_fails_leaves_the_old_one(tmp_path):
    def interrupt(_):
        raise KeyboardInterrupt

    (path := tmp_path / "a.mp4").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        film.write_film(path, [film.Frame([])] * 2, size=SIZE, progress=interrupt)
    assert path.read_text() == "old"


@pytest.mark.parametrize(
    ("attempt", "said"),
    [
        (lambda folder: film.check_film(folder / "a.avi"), "ends in .mp4 or .gif"),
        (lambda folder: film.check_film(folder / "a.mp4", 121), "limit of 120 s"),
        (lambda folder: film.check_film(folder / "a.gif", 100), "or an .mp4"),
        (lambda folder: film.check_film(folder / "no" / "a.gif"), "not an existing folder"),
        (lambda folder: film.write_film(folder / "a.gif", []), "no frame"),
        (lambda folder: film.write_still(folder / "a.jpg", film.Frame([])), "ends in .png"),
        (lambda folder: film.sphere((0, np.nan, 0), 1), "not finite"),
    ],
)
def test_what_cannot_be_filmed_is_refused(tmp_path, attempt, said):
    with pytest.raises(InputError, match=said):
        attempt(tmp_path)
