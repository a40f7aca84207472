import json

import numpy as np
import pytest
import trimesh

from hrc_cell.cli.showing import check_showing, show_motion
from hrc_cell.errors import InputError
from hrc_cell.launching.plan import plan
from hrc_cell.recording import motion as motions
from hrc_cell.recording.motion import Motion, load_motion, save_motion
from hrc_cell.robot import sketch as draw
from hrc_cell.robot.frames import transform
from hrc_cell.robot.sketch import Body, Lines, Sketch
from hrc_cell.robot.tree import Shape
from sketches import toy


@pytest.fixture
def path(tmp_path):
    save_motion(tmp_path / "motion.npz", toy()._replace(speed=0.5, azimuth=2.0))
    return tmp_path / "motion.npz"


def test_a_motion_comes_back_as_it_was(path):
    given, loaded = toy(), load_motion(path)
    assert (loaded.title, loaded.speed, loaded.azimuth) == (given.title, 0.5, 2.0)
    assert np.array_equal(loaded.times, given.times)
    for a, b in zip(given.sketches, loaded.sketches, strict=True):
        assert (list(a.bodies), list(a.lines), a.caption) == (
            list(b.bodies),
            list(b.lines),
            b.caption,
        )
        assert np.allclose(draw.span(a), draw.span(b), atol=1e-6)
        assert [one[1:] for one in a.lines.values()] == [one[1:] for one in b.lines.values()]
        for one, other in zip(a.bodies.values(), b.bodies.values(), strict=True):
            assert [part.rgba for part in one.parts] == [part.rgba for part in other.parts]
    assert loaded.sketches[0].bodies["an/arm"].parts is loaded.sketches[-1].bodies["an/arm"].parts


def test_a_growing_trail_and_parts_that_are_made_anew_are_stored_once(tmp_path):
    trail = draw.polyline(np.random.default_rng(0).normal(size=(300, 3)))
    sketches = [
        Sketch({"b": Body([draw.ball(1.0)], np.eye(4))}, {"t": Lines(trail[:k], draw.RED, 0.01)})
        for k in range(300)
    ]
    save_motion(path := tmp_path / "m.npz", Motion("", range(300), sketches))
    with np.load(path) as arrays:
        assert len(arrays["segments"]) == 299
        assert len(json.loads(arrays["header"].tobytes())["looks"]) == 1
    assert np.allclose(load_motion(path).sketches[7].lines["t"].segments, trail[:7])


def test_a_mesh_file_is_not_needed_again(tmp_path):
    trimesh.creation.box((1, 2, 3)).export(file := tmp_path / "a.stl")
    shape = Shape("mesh", (2.0, 1.0, 1.0), transform((5, 0, 0)), file.as_uri(), draw.BLUE)
    save_motion(tmp_path / "m.npz", Motion("", [0], [Sketch({"": Body([shape], np.eye(4))})]))
    file.unlink()
    ((part,), _) = load_motion(tmp_path / "m.npz").sketches[0].bodies[""]
    assert part.rgba == draw.BLUE
    assert part.vertices.max(axis=0) == pytest.approx((6, 1, 1.5))


def test_a_motion_with_nothing_in_it_can_be_shown(tmp_path):
    save_motion(tmp_path / "m.npz", Motion("", [0], [Sketch({})]))
    assert motions.framing(load_motion(tmp_path / "m.npz").sketches).pitch > 0


def header(**changes):
    def change(arrays):
        text = json.dumps(json.loads(arrays["header"].tobytes()) | changes)
        arrays["header"] = np.frombuffer(text.encode(), np.uint8)

    return change


def spoilt(name, index, value):
    return lambda arrays: arrays[name].__setitem__(index, value)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (header(version=2), "version 2, and this hrc_cell reads 1"),
        (header(format="other"), "something else"),
        (header(speed=0), "'speed' in its header"),
        (header(captions=[]), "one sketch for each time"),
        (header(looks=[]), "'bodies' points at nothing"),
        (lambda arrays: arrays.pop("header"), "something else"),
        (lambda arrays: arrays.pop("poses"), "no array 'poses'"),
        (lambda arrays: arrays.update(times=np.array([{}], object)), "damaged"),
        (lambda arrays: arrays.update(poses=arrays["poses"][1:]), "one pose for each body"),
        (spoilt("times", 3, -1), "go back"),
        (spoilt("poses", (3, 0, 3), np.nan), "not finite"),
        (spoilt("poses", (3, 0, 0), 2), "not a rigid transform"),
        (spoilt("lines", (3, 4), 10**6), "'lines' points at nothing"),
        (spoilt("bodies", (0, 0), 9), "out of order"),
        (spoilt("faces", (0, 0), 10**6), "without its corners"),
    ],
)
def test_a_wrong_file_is_refused_by_name(path, change, words):
    with np.load(path) as archive:
        change(arrays := dict(archive))
    np.savez(path, **arrays)
    with pytest.raises(InputError, match=rf"motion\.npz: .*{words}"):
        load_motion(path)


def test_damage_anywhere_is_refused_or_harmless(path):
    data, random = path.read_bytes(), np.random.default_rng(0)
    whole = draw.span(load_motion(path).sketches[4])
    for at in random.integers(len(data), size=40).tolist():
        path.write_bytes(data[:at])
        with pytest.raises(InputError):
            load_motion(path)
        path.write_bytes(data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :])
        try:
            loaded = load_motion(path)
        except InputError:
            continue
        assert np.array_equal(draw.span(loaded.sketches[4]), whole)


def test_a_file_is_not_unpacked_beyond_the_limit(path, monkeypatch):
    monkeypatch.setattr(motions, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacked, it is over the limit"):
        load_motion(path)


def test_what_could_not_be_loaded_replaces_nothing(path):
    before, lost = path.read_bytes(), Body([draw.ball(1.0)], transform((np.nan, 0, 0)))
    with pytest.raises(InputError, match="cannot be stored, since a number in 'poses'"):
        save_motion(path, Motion("", [0], [Sketch({"": lost})]))
    assert path.read_bytes() == before


def test_a_demo_keeps_a_motion_of_too_many_moments_and_says_how_to_watch_it(tmp_path, capsys):
    count = motions.MAX_MOMENTS + 5
    stored = show_motion(tmp_path, Motion("", range(count), [Sketch({})] * count))
    assert load_motion(stored).times[[0, -1]].tolist() == [0, count - 1]
    said = capsys.readouterr()
    assert (said.out, said.err) == ("", f"To watch it: hrc launch show motion:={stored}\n")


def test_a_demo_refuses_before_its_work(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="--rviz needs rviz2"):
        check_showing(False, True, 1, None)
    with pytest.raises(InputError, match="MP4 or GIF"):
        check_showing(False, False, 1, tmp_path / "a.avi")


def test_the_launch_takes_a_demos_folder_and_nothing_of_a_cell(path):
    (node,) = plan("show", {"motion": str(path.parent), "view": "false"})
    assert (node.executable, node.parameters["motion"]) == ("show", str(path))
    for arguments, words in [
        ({}, "no motion is given"),
        ({"motion": str(path), "driver": "rtde"}, "takes no 'driver'"),
        ({"motoin": str(path)}, "nearest is 'motion'"),
        ({"motion": __file__}, "this is no motion.npz"),
    ]:
        with pytest.raises(InputError, match=words):
            plan("show", arguments)
