"""Motors, limits and sensors against what can be worked out by hand."""

import math

import numpy as np
import pytest

from hrc_cell.studies.scenario import load_scenario
from hrc_cell.studies.scenario.rig import Rig
from scenarios import simulated, slider, written

WEIGHT = 2 * 9.81


@pytest.fixture
def run(tmp_path):
    return lambda text, *more: simulated(written(tmp_path, text), *more)


def test_a_speed_motor_holds_and_lifts_within_its_force_and_no_further(run):
    motor = '<MOTOR maxforce="{}" maxspeed="0.3">M</MOTOR>'
    assert run(slider(motor.format(25)), 1)["Q"][-1] == pytest.approx(0, abs=1e-5)
    speeds = run(slider(motor.format(25)), 0.5, [5.0])["V"]
    assert speeds[4] == pytest.approx(0.05 * (25 - WEIGHT) / 2, rel=0.01)
    assert speeds[-1] == pytest.approx(0.3, rel=1e-3)
    assert run(slider(motor.format(10)), 1)["V"][-1] == pytest.approx((10 - WEIGHT) / 2, rel=0.01)


def test_position_and_force_motors(run):
    placed = run(slider('<MOTOR mode="position" maxforce="200" maxspeed="0.2">M</MOTOR>'), 1, [0.1])
    assert (placed["Q"][-1], placed["V"].max()) == pytest.approx((0.1, 0.2), rel=1e-3)
    pushed = run(slider('<MOTOR mode="force" maxforce="3">M</MOTOR>', axis="x"), 1, [-50.0])
    assert pushed["V"][-1] == pytest.approx(-1.5)


@pytest.mark.parametrize(
    ("axis", "sag"), [("z", -0.01 - WEIGHT / 1000), ("-z", 0.02 + WEIGHT / 4000)]
)
def test_each_limit_has_its_own_stiffness(run, axis, sag):
    limits = """<LOWERLIMIT range="-0.01" stiffness="1000" damping="60"/>
        <UPPERLIMIT range="0.02" stiffness="4000" damping="200"/>"""
    assert run(slider(limits, axis=axis), 1.5)["Q"][-1] == pytest.approx(sag, rel=1e-3)


def test_a_limits_damping_is_in_newton_seconds_a_metre(run):
    speeds = run(slider('<LOWERLIMIT range="0" stiffness="0.001" damping="500"/>'), 0.5)["V"]
    assert speeds[-1] == pytest.approx(-WEIGHT / 500, rel=0.01)


def test_sensors_of_a_link_that_is_held_and_of_one_that_falls(run):
    sensors = """<SENSOR label="A" type="acceleration"/><SENSOR label="F" type="force" axis="z"/>
        <SENSOR label="Z" type="position" axis="z" gain="1000"><POSITION z="0.2"/></SENSOR>
        <SENSOR label="AY" type="acceleration" axis="y">
          <QUATERNION angle="-1.5708" ux="1"/></SENSOR>
        <SENSOR label="N" type="position" noise="0.01"/>"""
    text = slider('<MOTOR maxforce="100">M</MOTOR>', sensors)
    held = run(text, 3)
    last = [held[name][-1] for name in ("A", "F", "Z", "AY")]
    assert last == pytest.approx([9.81, -WEIGHT, 1200, -9.81], rel=1e-3)
    assert held["N"].std() == pytest.approx(0.01, rel=0.15)
    assert np.array_equal(held["N"], run(text, 3)["N"])
    assert run(slider("", sensors), 0.1)["A"][-1] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("frictions", "carried"), [((1, 1), True), ((0.1, 1), False), ((1, 0.1), False)]
)
def test_slip_is_the_sliding_speed_and_the_slipperier_shape_decides(run, frictions, carried):
    """A plate is pulled from under a toy at 4 m/s^2 or more."""
    toy = f"""<TOY label="toy"><POSITION z="1.055"/>
        <BOX width="0.02" depth="0.02" length="0.01" mass="0.1" friction="{frictions[0]}"/></TOY>"""
    sensors = """<SENSOR label="S" type="slip"/><SENSOR label="F" type="force"/>
        <SENSOR label="FAR" type="force" size="0.02"><POSITION z="-0.05"/></SENSOR>"""
    motor, shape = (
        '<MOTOR mode="force" maxforce="9">M</MOTOR>',
        f'mass="2" friction="{frictions[1]}"',
    )
    read = run(
        slider(motor, sensors, toy, "x", head='<SIMULATION period="0.002"/>', shape=shape),
        0.14,
        [9.0],
    )
    touching = np.flatnonzero(read["F"] > 0.1)[-1]
    sliding = 0 if carried else read["V"][touching] - 0.981 * 0.002 * touching
    assert read["S"][touching] == pytest.approx(sliding, abs=0.002 if carried else 0.012)
    assert read["F"][10:].mean() == pytest.approx(0.981, rel=0.05)
    assert not read["FAR"].any()


def test_a_box_slides_as_far_as_coulomb_says_and_does_not_hop(tmp_path):
    box = """<FLOOR/><TOY><POSITION x="1" z="0.02"/>
        <BOX width="0.1" depth="0.1" length="0.04" friction="0.5"/></TOY>"""
    text = slider('<MOTOR maxforce="99">M</MOTOR>', scene=box)
    rig, places = Rig(load_scenario(written(tmp_path, text))), []
    rig.advance()
    rig.data.qvel[1] = 1.0
    for _ in range(40):
        rig.advance()
        places.append(rig.data.qpos[1:4].copy())
    x, _, z = np.array(places).T
    assert x[-1] - 1 == pytest.approx(1 / (2 * 0.5 * 9.81), rel=0.02)
    assert z == pytest.approx(0.02, abs=1e-4)


@pytest.mark.parametrize("bounce", [0, 0.4, 0.7])
def test_a_ball_bounces(run, bounce):
    ball = f"""<FLOOR/><TOY label="ball" bounce="{bounce}">
        <POSITION x="1" z="0.52"/><SPHERE radius="0.02"/></TOY>"""
    heights = run(slider('<MOTOR maxforce="99">M</MOTOR>', scene=ball), 0.7)["ball"] - 0.02
    assert math.sqrt(max(heights[34:].max(), 0) / 0.5) == pytest.approx(bounce, abs=0.1)
