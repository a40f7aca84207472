"""The baseline: a single finger in MuJoCo, with the same shapes, masses and hinges.

MuJoCo gets an easier cable. The pull acts straight on a tendon through the same guides, as its
users would model it, so that the 1e7 N/m spring costs it neither stability nor time. Its
integrator is `discrete`, the one whose contacts feel the hinges' heavy damping: with `implicitfast`
at this step the ball is shot away.
"""

import time
from itertools import product
from typing import Any, NamedTuple

import mujoco
import numpy as np

from hrc_cell.mechanisms.finger.anatomy import Anatomy, Postures
from hrc_cell.mechanisms.finger.distances import penetration
from hrc_cell.studies.finger.verdict import last_part, point_speeds

_HELD, _CALM = 5e-3, 1e-3
"""m from where the ball should end, and m/s: a stable run is within both."""
_SAMPLED = 0.001
"""s: a shorter step is judged this often only, which can only flatter it."""


class Tuning(NamedTuple):
    """With nothing given, MuJoCo's default contact."""

    contact: str = ""
    """For the notches' limits too."""
    options: str = ""
    refsafe: str = "enable"


def stiffest(anatomy: Anatomy, step: float, ball_x: float) -> dict[str, Any]:
    """Of a grid of tunings, the best stable one by each of three measures."""
    frictions = [""]
    if anatomy.scenario.finger.friction:
        frictions = [f'cone="elliptic" impratio="{ratio}"' for ratio in (1, 10, 100)]
        frictions.append('cone="elliptic" noslip_iterations="10"')
    times = [
        (2.0, "enable"),
        (1.0, "disable"),
        (0.5, "disable"),
        (0.1, "disable"),
        (0.01, "disable"),
    ]
    impedances = (0.95, 0.99, 0.999, 0.9999)
    tunings = [
        Tuning(f'solref="{steps * step:g} 1" solimp="{share} {share} 0.001"', options, refsafe)
        for (steps, refsafe), share, options in product(times, impedances, frictions)
    ]
    runs = [run(anatomy, step, tuning, ball_x) for tuning in tunings]
    stable = [one for one in runs if one["stable"]]
    return {
        "tunings": len(runs),
        "stable": len(stable),
        "least_penetration": min(stable, key=lambda one: one["penetration_m"], default=None),
        "least_creep": min(stable, key=lambda one: one["creep_m"], default=None),
        "nearest": min(stable, key=lambda one: one["ball_error_m"], default=None),
    }


def model_of(anatomy: Anatomy, step: float, tuning: Tuning) -> Any:
    """The ground has the finger's friction."""
    contact, friction = tuning.contact, anatomy.scenario.finger.friction
    scenario, bodies, sites = anatomy.scenario, "", ""
    for index, (offset, setback) in enumerate(zip(anatomy.offsets, anatomy.setbacks, strict=True)):
        limit, start = anatomy.limits[index], anatomy.pitches[index - 1] if index else 0
        block, web = (
            f'type="box" size="{_words(boxes.sides[index] / 2)}" pos="0 0 {boxes.centres[index]}"'
            for boxes in (anatomy.blocks, anatomy.webs)
        )
        bodies += f"""
            <site name="out{index}" pos="{offset} 0 {start - setback}"/>
            <body pos="0 0 {start}">
            <joint axis="0 1 0" range="{-limit} {limit}" stiffness="{anatomy.stiffness[index]}"
                damping="{anatomy.damping[index]}"/>
            <geom {block} mass="{anatomy.masses[index]}"
                contype="2" conaffinity="{3 if index else 2}"/>
            <geom {web} mass="0" contype="0" conaffinity="4"/>
            <site name="in{index}" pos="{offset} 0 {setback}"/>"""
        sites += f'<site site="out{index}"/><site site="in{index}"/>'
    limits = contact.replace("solref", "solreflimit").replace("solimp", "solimplimit")
    return mujoco.MjModel.from_xml_string(f"""
        <mujoco>
        <compiler angle="radian"/>
        <option timestep="{step}" gravity="0 0 {-scenario.gravity}" integrator="discrete"
            {tuning.options}><flag refsafe="{tuning.refsafe}"/></option>
        <default><joint {limits}/>
            <geom condim="{3 if friction else 1}" friction="{friction}" {contact}/></default>
        <worldbody>
        <geom type="plane" size="1 1 1" contype="1" conaffinity="0"/>
        {bodies}{"</body>" * anatomy.shape[1]}
        <body pos="{_words(anatomy.ball_start)}"><freejoint/>
            <geom size="{scenario.ball.radius}" mass="{scenario.ball.mass}" contype="6"/></body>
        </worldbody>
        <tendon><spatial name="cable">{sites}</spatial></tendon>
        <actuator><motor tendon="cable" gear="-1"/></actuator>
        </mujoco>""")


def run(anatomy: Anatomy, step: float, tuning: Tuning, ball_x: float) -> dict[str, Any]:
    """Judged by the same distances and speeds as the exact solver."""
    scenario, hinges = anatomy.scenario, anatomy.shape[1]
    model = model_of(anatomy, step, tuning)
    data, every = mujoco.MjData(model), max(round(_SAMPLED / step), 1)
    times = np.arange(round(scenario.duration / step / every)) * step * every
    q, v = np.zeros((len(times), model.nq)), np.zeros((len(times), model.nv))
    began = time.process_time()
    for row, pull in enumerate(np.interp(times, *np.array(scenario.cable.pull).T)):
        data.ctrl[0] = pull
        mujoco.mj_step(model, data, every)
        q[row], v[row] = data.qpos, data.qvel
    spent = time.process_time() - began
    postures, rates = (
        Postures(rows[:, None, :hinges], 0 * times, rows[:, hinges : hinges + 3]) for rows in (q, v)
    )
    depths, ball = penetration(anatomy, postures), last_part(postures.ball)
    speed = float(last_part(point_speeds(anatomy, rates, v[:, -3:])).max())
    warned = any(warning.number for warning in data.warning)
    return {
        "step_s": step,
        "tuning": tuning._asdict(),
        "stable": bool(not warned and abs(ball[-1, 0] - ball_x) < _HELD and speed < _CALM),
        "ball_error_m": float(abs(ball[-1, 0] - ball_x)),
        "penetration_m": float(depths.max()),
        "rest_penetration_m": float(depths[-1]),
        "rest_speed": speed,
        "creep_m": float(np.linalg.norm(ball - ball[0], axis=1).max()),
        "realtime_factor": scenario.duration / spent,
    }


def _words(numbers: Any) -> str:
    return " ".join(map(str, numbers))
