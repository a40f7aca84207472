"""The scripted operator of a live scene: a trainee, and the demo's hand."""

import time
from collections.abc import Callable

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Vector3

from hrc_cell.cell.haptics import Lesson
from hrc_cell.haptics.tasks import course_of
from hrc_cell.haptics.terms import RESTING
from hrc_cell.msg import TeleopState
from hrc_cell.nodes import convert
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.haptics_topics import ALPHA, STATE, readout_of
from hrc_cell.nodes.runtime import RELIABLE
from hrc_cell.nodes.teleop_script import Script
from hrc_cell.robot.frames import Array
from hrc_cell.sim.haptics_trainee import trainee_for
from hrc_cell.sim.operator import Gesture, down

_DEPTH = 0.036


def attend(script: Script, lesson: Lesson, seed: int) -> None:
    """Take whatever trials are asked for, until the session ends."""
    trainee, last = trainee_for(course_of(lesson), seed), time.monotonic()
    start = convert.xyz(script.leader.position)
    script.feed.watch(DiagnosticStatus, STATE)

    def act() -> None:
        nonlocal last
        state, leader, now = script.feed.fresh(STATE), script.leader, time.monotonic()
        offset, force = convert.xyz(leader.position) - start, convert.xyz(leader.wrench.force)
        phase = readout_of(state).phase if state else RESTING
        script.offset[:3], last = trainee.aim(offset, force, phase, min(now - last, 0.05)), now

    script.each_tick = act
    while not script.wait(1.0, lambda: script.leader.state == TeleopState.IDLE):
        pass


def press_and_blend(
    client: CellClient, script: Script, show: Callable[[str, float], None]
) -> tuple[Array, str]:
    """Press on the real object, turn to the virtual one while pressing, and go on to a cue.

    Returns rows of time, alpha, the real, virtual and felt force, and the warning; and why the
    session has ended early, if it has.
    """
    alphas, rows = client.node.create_publisher(Vector3, ALPHA, RELIABLE), list[list[float]]()
    script.feed.watch(DiagnosticStatus, STATE)
    stages = [
        (0.0, Gesture("pressing the real pad", 3.0, down(_DEPTH))),
        (0.0, Gesture("pressing the real pad", 1.5, down(_DEPTH))),
        (1.0, Gesture("turning to the recorded one", 2.5, down(_DEPTH))),
        (1.0, Gesture("sliding on it", 2.5, (0.0, -0.015, -_DEPTH, 0.0, 0.0, 0.0))),
        (0.5, Gesture("leaving", 2.5, down(0.0))),
        (0.5, Gesture("going into a forbidden region", 3.0, (0.055, 0.0, 0.0, 0.0, 0.0, 0.0))),
        (0.5, Gesture("going back", 3.0, down(0.0))),
    ]
    alpha = 0.0

    def note() -> None:
        for at, state in script.feed.news.get(STATE, ()):
            alphas.publish(Vector3(x=alpha, y=alpha, z=alpha))
            now, felt = readout_of(state), np.linalg.norm(convert.xyz(script.leader.wrench.force))
            rows.append([at, now.alpha_z, now.real_n, now.virtual_n, float(felt), now.warning])

    script.each_tick = note
    script.wait(0.5)
    with script.engaged():
        rows.clear()
        lasted = True
        for index, (alpha, gesture) in enumerate(stages):  # noqa: B007 (`note` reads it)
            show(gesture.name, index / len(stages))
            if not (lasted := script.perform([gesture])):
                break
        reason = "" if lasted else script.leader.reason or "the session has ended"
    return np.reshape(rows, (-1, 6)), reason
