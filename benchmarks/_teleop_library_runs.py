"""The thesis's experiments, on the passivity library. Long ones call its kernels directly."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numba import njit

from hrc_cell.passivity import (
    Device,
    Network,
    PortHamiltonian,
    Quadratic,
    SoftObject,
    UnilateralSpring,
    World,
)
from hrc_cell.passivity.compiling import Records, records
from hrc_cell.passivity.connectors import HOLD, PCDC, hold_sample, hold_tick, pcdc_flow, pcdc_hold
from hrc_cell.passivity.levels import BOOK, LEAPS, RECOVERY, WORK_ROWS, linear_step, next_level
from hrc_cell.robot.frames import Array

DT, GRAVITY = 1e-3, 9.81
STIFFNESS, MASS = 5000.0, 0.2
COUPLINGS = ("trapezoidal", "algorithm_2", "forward_euler")
_ROBOT_MASS, _FRICTION, _COUPLING_DAMPING = 1.0, 0.3, 10.4
_AMPLITUDE, _RATE = 0.25, 2 * math.pi * 0.25
_HAND_STIFFNESS, _HAND_DAMPING = 50.0, 5.0
"""The thesis does not give its operator's gains."""
NEEDED_FORCE = _AMPLITUDE * _RATE * math.hypot(_ROBOT_MASS * _RATE, _FRICTION)
"""N: the most that the follower needs to make the reference's motion."""


def one_block(steps: int, update: str) -> Array:
    """Section 6.1, model a. Rows of stretch and momentum."""
    stores, J = Quadratic([STIFFNESS, 1 / MASS]), [[0, 1], [-1, 0]]
    return PortHamiltonian(stores, DT, J=J, G=[0, 1], x=[1, 0], update=update).run(steps)


def two_blocks(
    steps: int,
    leap: str = "euler",
    ratio: int = 1,
    *,
    stiffness: float = STIFFNESS,
    mass: float = MASS,
    stretch: float = 1.0,
) -> Array:
    """Models b and c, and with a slower mass section 6.2.

    A row for each of the mass's steps: stretch, momentum, the energy errors of spring, mass and
    hold, and the force that the mass is about to get.
    """
    books = records(BOOK, 2, recovery=RECOVERY, leap=LEAPS.index(leap))
    books["energy"][0] = stiffness * stretch**2 / 2
    one = np.ones((1, 1))
    models = tuple((q * one, 0 * one, one, q * one[0], one) for q in (stiffness, 1 / mass))
    return _two_blocks(books, records(HOLD, reach=1), models, stretch, ratio, steps)


@njit
def _two_blocks(
    books: Records, holds: Records, models: Any, stretch: float, ratio: int, steps: int
) -> Array:
    rows, work, hold = np.zeros((steps, 6)), np.zeros((WORK_ROWS, 1)), holds[0]
    q, p, u = np.full(1, stretch), np.zeros(1), np.zeros(1)
    stiffness, lightness = models[0][0][0, 0], models[1][0][0, 0]
    for row in rows:
        force = hold_sample(hold, -stiffness * q[0], lightness * p[0], ratio * DT)
        row[0], row[1], row[2], row[3] = q[0], p[0], books[0].owed, books[1].owed
        row[4], row[5] = -hold.stored, force
        for _ in range(ratio):
            u[0] = hold_tick(hold, -stiffness * q[0], DT)
            linear_step(books[0], models[0], q, u, DT, work)
        u[0] = force
        linear_step(books[1], models[1], p, u, ratio * DT, work)
    return rows


def bouncing_ball(seconds: float) -> Array:
    """Section 6.3. Rows of height, energy, and the energy errors of the PCDC and the wall."""
    height, speed, rows = 1.0, 0.0, np.zeros((round(seconds / DT), 4))
    ball = Device(height, DT, name="ball")
    wall = UnilateralSpring(3000.0, DT, lambda: ball.position, name="wall")
    network = Network([(ball, wall)])
    for row in rows:
        energy, owed = MASS * (GRAVITY * height + speed**2 / 2) + wall.energy, wall.energy_error
        ball.position = height
        network.step()
        row[:] = height, energy, ball.energy_error, owed
        change = DT * (ball.force[0] / MASS - GRAVITY)
        height, speed = height + DT * (speed + change / 2), speed + change
    return rows


def soft_object(seconds: float, delay: int = 2) -> Array:
    """Chapter 7, with a simulated hand on a mass of 0.2 kg, whose force comes `delay` steps late.

    Rows of the hand's and the surface's positions, the force, the PCDC's and the whole energy
    error, and the work that the device has truly done on the world, less what that holds.
    """
    thing = SoftObject((0.08, 0, 0))
    world, rows = World([thing], DT, delay=delay), np.zeros((round(seconds / DT), 6))
    position, speed, work, forces = -0.02, 0.0, 0.0, [0.0] * delay
    for step, row in enumerate(rows):
        surface = world.shapes()[thing.name].link_T_shape[0, 3] - thing.radius
        kept, owed = world.energy, world.energy_errors()[thing.name]
        forces.append(world.step((position, 0, 0))[0])
        error, force = world.energy_errors()["pcdc"], forces.pop(0)
        row[:] = position, surface, force, error, error + owed, work - kept
        phase = min(step * DT % 5 / 1.5, 1)
        aim = -0.02 + 0.04 * (1 - math.cos(2 * math.pi * phase))
        change = DT * (force + 600 * (aim - position) - 10 * speed) / MASS
        moved = DT * (speed + change / 2)
        position, speed, work = position + moved, speed + change, work - force * moved
    return rows


def drops(world: World, seconds: float) -> Iterator[float]:
    """The energy at each step of that ball, dropped onto a world whose floor is at zero."""
    height, speed = 1.0, 0.0
    for _ in range(round(seconds / DT)):
        yield MASS * (GRAVITY * height + speed**2 / 2) + world.energy
        change = DT * (float(world.step((0, 0, height))[2]) / MASS - GRAVITY)
        height, speed = height + DT * (speed + change / 2), speed + change


def coupled(stiffness: float, delay: int, coupling: str, pcdc: bool, seconds: float) -> Array:
    """Section 8.3.1, with `delay` steps each way. The coupling is at the follower.

    Rows of both positions, the coupling's force, and the energy error of the leader's PCDC.
    """
    pcdcs = records(PCDC, 2, reach=float(pcdc))
    return _coupled(pcdcs, stiffness, delay, COUPLINGS.index(coupling), round(seconds / DT))


@njit(error_model="numpy")
def _coupled(pcdcs: Records, stiffness: float, delay: int, coupling: int, steps: int) -> Array:
    rows, flows, efforts = np.zeros((steps, 4)), np.zeros(steps + delay), np.zeros(steps + delay)
    q, v, moved, stretch, owed = np.zeros(2), np.zeros(2), np.zeros(2), 0.0, 0.0
    direct = _COUPLING_DAMPING + (stiffness * DT / 2 if coupling == 0 else 0.0)
    # With no delay, both corrections act on the force at once.
    pcdcs[0].impedance, pcdcs[1].impedance = (0.0, direct) if delay else (2 * direct, 2 * direct)
    for k in range(steps):
        # The force depends on the velocities, so the PCDCs go by what their estimates give.
        guess = stiffness * stretch + direct * (
            (flows[k] if delay else moved[0] / DT) - moved[1] / DT
        )
        flows[k + delay] = pcdc_flow(pcdcs[0], moved[0], efforts[k] if delay else guess, DT)
        flow = flows[k] - pcdc_flow(pcdcs[1], moved[1], -guess, DT)
        effort = efforts[k + delay] = stiffness * stretch + direct * flow
        rows[k, 0], rows[k, 1], rows[k, 2], rows[k, 3] = q[0], q[1], effort, -pcdcs[0].stored
        pcdc_hold(pcdcs[0], efforts[k], DT)
        pcdc_hold(pcdcs[1], -effort, DT)
        energy = stiffness * stretch**2 / 2
        balance, stretch = energy + DT * stiffness * stretch * flow, stretch + DT * flow
        if coupling == 1:
            level = next_level(energy, balance, stiffness * stretch**2 / 2, owed, RECOVERY)
            if level >= 0:
                stretch = math.copysign(math.sqrt(2 * level / stiffness), stretch)
            owed += stiffness * stretch**2 / 2 - balance
        # The masses, by their mean velocities: with these a held force does its exact work.
        angle = _RATE * (k + 0.5) * DT
        hand = _HAND_STIFFNESS * (_AMPLITUDE * math.sin(angle) - q[0])
        hand += _HAND_DAMPING * _AMPLITUDE * _RATE * math.cos(angle)
        drag = _FRICTION + _HAND_DAMPING + _HAND_STIFFNESS * DT / 2
        for side, force, losses in ((0, hand - efforts[k], drag), (1, effort, _FRICTION)):
            mean = (2 * _ROBOT_MASS * v[side] + DT * force) / (2 * _ROBOT_MASS + DT * losses)
            moved[side], v[side] = DT * mean, 2 * mean - v[side]
            q[side] += moved[side]
    return rows
