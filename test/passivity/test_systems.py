import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.linalg import expm

from hrc_cell.errors import HrcError, InputError
from hrc_cell.passivity import Hamiltonian, PortHamiltonian, Quadratic, UnilateralSpring

TURN = np.array([[0.0, 1], [-1, 0]])
UPDATES = ["approximate", "bisection"]
PENDULUM = Hamiltonian(
    lambda x: 7 - 9.81 * math.cos(x[0]) + x[1] ** 2 / 2,
    lambda x: [9.81 * math.sin(x[0]), x[1]],
    [0, 0],
)


def drawn(seed):
    rng = np.random.default_rng(seed)
    size, axes = rng.integers(1, 6, 2)
    Q, J, R = rng.normal(size=(3, size, size))
    matrices = {"J": J - J.T, "R": R @ R.T * (seed % 2) / 4, "G": rng.normal(size=(size, axes))}
    return rng, Q @ Q.T + np.eye(size) / 2, matrices


def general(Q):
    return Hamiltonian(lambda x: x @ Q @ x / 2, lambda x: Q @ x, np.zeros(len(Q)))


@pytest.mark.parametrize("leap", ["euler", "symmetric"])
@pytest.mark.parametrize("update", [*UPDATES, "euler"])
def test_the_state_holds_what_came_in_less_what_was_lost_plus_the_error(update, leap):
    for seed in range(20):
        rng, Q, matrices = drawn(seed)
        system = PortHamiltonian(Quadratic(Q), 0.01, **matrices, update=update, leap=leap)
        inputs = 10 * rng.normal(size=(500, system.axes))
        states = system.run(inputs)
        slopes = states[:-1] @ Q
        power = (slopes @ matrices["G"] * inputs).sum() - (slopes @ matrices["R"] * slopes).sum()
        held = states[-1] @ Q @ states[-1] / 2
        assert held == pytest.approx(0.01 * power + system.energy_error, rel=1e-10, abs=1e-9)
        assert held == pytest.approx(system.energy)


@pytest.mark.parametrize("update", UPDATES)
def test_left_alone_a_system_gains_nothing_and_tends_to_the_true_motion(update):
    for seed in range(20):
        rng, Q, matrices = drawn(seed)
        x, errors = rng.normal(size=len(Q)), []
        true = expm((matrices["J"] - matrices["R"]) @ Q / 10) @ x
        for steps in (100, 1000):
            system = PortHamiltonian(Quadratic(Q), 0.1 / steps, **matrices, x=x, update=update)
            states = system.run(steps)
            assert np.diff((states @ Q * states).sum(axis=1)).max() <= 1e-12
            errors.append(np.abs(states[-1] - true).max())
        assert errors[1] <= errors[0] / 5 + 1e-12


@pytest.mark.parametrize("leap", ["euler", "symmetric"])
def test_a_hamiltonian_given_as_functions_steps_as_the_compiled_one(leap):
    for seed in (0, 1, 11, 14):
        rng, Q, matrices = drawn(seed)
        inputs = 3 * rng.normal(size=(30, matrices["G"].shape[1]))
        quick, slow = (
            PortHamiltonian(stores, 0.01, **matrices, leap=leap).run(inputs)
            for stores in (Quadratic(Q), general(Q))
        )
        assert slow == pytest.approx(quick, abs=1e-7)


def test_a_flux_line_that_is_followed_in_moves_ends_near_the_exact_one():
    for seed in range(20):
        rng, Q, matrices = drawn(seed)
        x, u = rng.normal(size=len(Q)), 3 * rng.normal(size=(1, matrices["G"].shape[1]))
        ways = (Quadratic(Q), "bisection"), (general(Q), "bisection"), (Quadratic(Q), "euler")
        exact, followed, trial = (
            PortHamiltonian(stores, 0.02, **matrices, x=x, update=update).run(u)[1]
            for stores, update in ways
        )
        assert np.linalg.norm(followed - exact) <= 0.1 * np.linalg.norm(trial - exact) + 1e-9


def test_bisection_lands_on_the_flux_line_of_equation_3_19():
    stores, x = Quadratic([5.0, 2.0]), np.array([1.0, 1.0])
    trial = x + 0.1 * TURN @ stores.Q @ x
    landed = PortHamiltonian(stores, 0.1, J=TURN, x=x, update="bisection").run(1)[1]
    assert landed[1] / trial[1] == pytest.approx((landed[0] / trial[0]) ** (2 / 5))
    assert stores.energy(landed) == pytest.approx(3.5)


@pytest.mark.parametrize(
    ("update", "speed"), [("approximate", 0), ("bisection", 0), ("bisection", 6)]
)
def test_a_pendulum_keeps_its_energy_and_its_pace(update, speed):
    system = PortHamiltonian(PENDULUM, 0.004, J=TURN, G=[0, 1], x=[2.5, speed], update=update)
    states = system.run(400)
    assert np.ptp([PENDULUM.energy(x) for x in states]) < 1e-9
    true = solve_ivp(lambda _, x: TURN @ PENDULUM.gradient(x), (0, 1.6), states[0], rtol=1e-9)
    assert states[-1] == pytest.approx(true.y[:, -1], abs=0.1)


def test_a_matrix_may_depend_on_the_state():
    def spin(p):
        return np.cross(np.eye(3), p)

    stores = Quadratic([1, 1 / 2, 1 / 3])
    states = PortHamiltonian(stores, 0.01, J=spin, x=[0.05, 5, 0.05]).run(600)
    assert np.ptp([stores.energy(x) for x in states]) < 1e-9
    assert states[:, 1].min() < -4, "a body that spins about its middle axis turns over"


def test_a_deadlock_is_left_by_an_euler_step_that_is_paid_back():
    mass = PortHamiltonian.mass(2.0, 0.1)
    assert mass.step(4.0) == [0]
    assert (*mass.x, mass.energy_error, mass.faults) == pytest.approx((0.4, 0.04, 1))
    mass.step(4.0)
    assert mass.energy_error == pytest.approx(0.7 * 0.04)
    mass.run(np.full(100, 4.0))
    assert (mass.energy_error, mass.faults) == pytest.approx((0, 1), abs=1e-9)


@pytest.mark.parametrize(("leap", "stretch"), [("euler", -2.0), ("symmetric", -1.0)])
def test_a_leap_is_written_down(leap, stretch):
    spring = PortHamiltonian.spring(2.0, 1.0, 1.0, leap=leap)
    spring.step(-3.0)
    assert (*spring.x, spring.energy_error) == pytest.approx((stretch, stretch**2 + 5))


def test_a_debt_greater_than_the_state_is_still_paid():
    spring = PortHamiltonian.spring(2.0, 1.0, 1.0)
    spring.step(-1.01)
    owed = spring.energy_error
    spring.run(np.full(5, -0.01))
    assert 0 < spring.energy_error < owed


def test_a_unilateral_spring_never_pulls_and_is_reset_by_a_gap():
    rng, gap = np.random.default_rng(0), [0.0]
    spring, work = UnilateralSpring(3000, 1e-3, lambda: gap[0]), 0.0
    forces = []
    for flow in rng.normal(0.05, 0.3, 2000):
        gap[0] = rng.uniform(-1, 0.02)
        work += 1e-3 * flow * spring.step(flow)[0]
        forces.append(spring.output[0])
        assert forces[-1] == 0 if gap[0] > 0 else forces[-1] >= 0
        assert forces[-1] ** 2 / 6000 == pytest.approx(work + spring.energy_error, abs=1e-12)
    assert max(forces) > 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"J": [[0, 1], [1, 0]]}, "skew"),
        ({"J": lambda _: np.eye(2)}, "skew"),
        ({"R": [[1, 2], [2, 1]]}, "semidefinite"),
        ({"R": [[1, 1], [0, 1]]}, "symmetric"),
        ({"J": np.zeros((3, 3))}, "2 rows and 2 columns"),
        ({"G": [1, 2, 3]}, "2 rows"),
        ({"G": [[1, 2], [3]]}, "real numbers"),
        ({"x": [0, math.nan]}, "finite"),
        ({"x": ["1", "2"]}, "real numbers"),
        ({"x": [1j, 2]}, "real numbers"),
        ({"x": [1]}, "length 2"),
        ({"dt": 0}, "above 0"),
        ({"dt": "1"}, "above 0"),
        ({"recovery": 1.5}, "share"),
        ({"update": "exact"}, "one of"),
        ({"leap": "far"}, "one of"),
        ({"hamiltonian": np.eye(2)}, "Quadratic"),
        ({"hamiltonian": Hamiltonian(lambda x: x @ x, lambda x: x, [0]), "x": 1}, "slope is 2"),
        ({"hamiltonian": Hamiltonian(lambda x: x @ x, lambda x: 2 * x, [1])}, "minimum"),
    ],
)
def test_a_bad_system_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        PortHamiltonian(**{"hamiltonian": Quadratic([1, 1]), "dt": 1e-3} | options)


@pytest.mark.parametrize("Q", [[1, 0], [1, -1], [[1, 1], [0, 1]], [[1, 0, 0], [0, 1, 0]], []])
def test_a_bad_energy_is_refused(Q):
    with pytest.raises(InputError, match="Q must"):
        Quadratic(Q)


def test_bad_input_and_overflow_leave_the_state_alone():
    system = PortHamiltonian(Quadratic([1, 1]), 1.0, J=TURN, G=[0, 1], x=[1, 0], update="euler")
    for bad in (math.nan, [1, 2], "push"):
        with pytest.raises(InputError):
            system.step(bad)
    for bad in (0, 2.5, 10**12, [0, math.inf], np.zeros((5, 2)), []):
        with pytest.raises(InputError):
            system.run(bad)
    with pytest.raises(HrcError, match="overflowed"):
        system.run(5000)
    assert (*system.x, system.energy, system.energy_error) == (1, 0, 0.5, 0)
