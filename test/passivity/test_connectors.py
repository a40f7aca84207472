import math

import numpy as np
import pytest

from hrc_cell.errors import InputError
from hrc_cell.passivity import (
    Device,
    Network,
    Pcdc,
    PortHamiltonian,
    SampleAndHold,
    UnilateralSpring,
)

DT = 1e-3
mass, spring = PortHamiltonian.mass, PortHamiltonian.spring


@pytest.mark.parametrize("delay", [0, 2, 31])
@pytest.mark.parametrize("axes", [1, 6])
def test_the_pcdc_keeps_a_true_ledger_and_its_bounds(axes, delay):
    rng, pcdc = np.random.default_rng(axes + delay), Pcdc(DT, axes, delay=delay)
    positions = 3 + np.cumsum(rng.normal(0, 1e-4, (400, axes)), axis=0)
    efforts = rng.normal(0, 5, (400, axes)) * (rng.random((400, axes)) > 0.1)
    stored, estimate, flow = np.zeros((3, axes))
    for k, effort in enumerate(efforts):
        moved = positions[k] - positions[max(k - 1, 0)]
        stored = stored + moved * (efforts[k - 1 - delay] if k > delay else 0)
        bound = np.abs(moved / DT - estimate) + np.abs(moved / DT - flow)
        estimate, flow = moved / DT, pcdc.step(positions[k], effort)
        assert pcdc.energy_error == pytest.approx(-stored.sum(), abs=1e-12)
        paid = np.sign(stored) * np.minimum(DT * np.abs(effort) * bound, np.abs(stored))
        assert DT * effort * (flow - estimate) == pytest.approx(paid, abs=1e-12)
        assert (flow == estimate)[effort == 0].all()
        stored = stored - DT * effort * flow


@pytest.mark.parametrize("ratio", [1, 2, 11])
def test_the_hold_keeps_a_true_ledger_and_its_bounds(ratio):
    rng, hold = np.random.default_rng(ratio), SampleAndHold(DT, ratio, 3)
    stored, sampled = np.zeros((2, 3))
    for _ in range(100):
        fast, slow, before = rng.normal(size=(ratio, 3)), rng.normal(size=3), sampled
        assert hold.due
        held, sampled = hold.step(fast[0], slow)
        for later in fast[1:]:
            assert np.array_equal(hold.step(later, 2 * slow), (slow, sampled))
        most = 2 * ratio * DT * np.abs((fast[0] - before) * slow)
        paid = np.sign(stored) * np.minimum(most, np.abs(stored))
        assert ratio * DT * slow * (sampled - fast[0]) == pytest.approx(paid, abs=1e-12)
        stored = stored + DT * (fast * held).sum(axis=0) - ratio * DT * slow * sampled
        assert hold.energy_error == pytest.approx(-stored.sum(), abs=1e-12)


@pytest.mark.parametrize("seed", range(4))
def test_a_network_holds_its_energy_but_for_the_errors_that_it_shows(seed):
    rng = np.random.default_rng(seed)
    periods = DT * rng.choice([1, 2, 6], 4)
    a, b = (mass(1.0, periods[i], rng.normal(size=2), name=f"mass {i}") for i in (0, 1))
    between = spring(300, periods[2], [0.01, 0], name="between")
    ground = spring(200, periods[3], name="ground")
    network = Network([(between, a), (b, between), (ground, b.port(1))])
    first = network.energy
    while network.time < 0.6:
        for _ in range(6):
            network.step()
        errors = network.energy_errors()
        assert network.energy - sum(errors.values()) == pytest.approx(first, abs=1e-12)
        assert network.energy == pytest.approx(first, rel=0.1)


def test_the_block_that_leaks_stands_out():
    network = Network([(spring(5000, DT, 0.01, update="euler"), mass(0.2, DT))])
    for _ in range(500):
        network.step()
    errors = network.energy_errors()
    assert errors["spring"] > 10 * abs(errors["mass"]) > 0


def test_the_signs_of_a_link_and_of_an_input():
    body, coil = mass(1.0, DT), spring(100, DT)
    network = Network([(coil, body)])
    for _ in range(314):
        network.step({body: 1.0})
    assert coil.x == pytest.approx([0.02], rel=0.03)


def test_a_device_feels_a_spring_at_a_slower_rate():
    device = Device([0.0, 0.0], DT)
    network = Network([(spring(100, 5 * DT), device.port(1))])
    for step in range(1000):
        device.position = 0, 1e-5 * step
        network.step()
    assert device.force == pytest.approx([0, -1], abs=0.03)
    assert set(network.energy_errors()) == {"spring", "device", "hold from device to spring"}


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Pcdc(DT, delay=32), "0 to 31"),
        (lambda: Pcdc(DT, delay=0.002), "whole number"),
        (lambda: Pcdc(DT, reach=-1), "0 or more"),
        (lambda: Pcdc(DT, 2).step([0, math.nan], [0, 0]), "finite"),
        (lambda: SampleAndHold(DT, 0), "ratio"),
        (lambda: SampleAndHold(DT, 2, 3).step([0, 0], [0, 0, 0]), "length 3"),
        (lambda: UnilateralSpring(1, DT, 0.0), "function"),
        (lambda: UnilateralSpring(1, DT, lambda: math.nan).step(1), "gap"),
        (lambda: mass(1, DT).port(1), "0 to 0"),
        (lambda: mass(1, DT, [0, 0]).port(1, 1), "twice"),
        (lambda: Network([]), "at least one"),
        (lambda: Network([mass(1, DT), spring(1, DT)]), "pair"),
        (lambda: Network([(mass(1, DT), mass(1, DT))]), "own name"),
        (lambda: Network([(mass(1, DT), spring(1, 2.5 * DT))]), "multiple"),
        (lambda: Network([(mass(1, DT, [0, 0]), spring(1, DT))]), "axes"),
        (lambda: Network([(Device(0, DT), Device(0, DT, name="other"))]), "to a block"),
        (lambda: Network([(Device(0, 2 * DT), spring(1, DT))]), "to a block"),
        (lambda: Network([(mass(1, DT), spring(1, DT))]).step({mass(1, DT): 1}), "this network"),
    ],
)
def test_bad_input_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()
