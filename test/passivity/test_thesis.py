"""The thesis's experiments, in runs shorter than the benchmark's."""

import importlib
import re
from pathlib import Path

import numpy as np
import pytest

from hrc_cell.passivity import Network, PortHamiltonian
from pages import blocks


@pytest.fixture(scope="module")
def library():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
        return importlib.import_module("_teleop_library")


def test_mass_and_spring_keep_their_energy_where_forward_euler_does_not(library):
    figures = library.mass_and_spring(50_000)
    assert figures["forward_euler_after_1000_steps"] > 1e9
    for update in ("approximate", "bisection"):
        assert figures[update]["from_states"] < 1e-9
        assert figures[update]["frequency_hz"] == pytest.approx(25.16, rel=0.06)
    for leap in ("euler", "symmetric"):
        assert figures[f"two_blocks_{leap}_leap"]["less_bookkeeping"] < 1e-9
        assert figures[f"two_blocks_{leap}_leap"]["from_states"] < 0.12


def test_the_cases_of_figure_6_5_have_the_e_norm_that_it_gives(library):
    for stiffness, period in library.CASES:
        assert library.e_norm(stiffness, 0.2, period) == pytest.approx(0.2, abs=0.03)


def test_the_benchmarks_compiled_loop_is_a_network(library):
    spring, mass = PortHamiltonian.spring(400, 1e-3, 0.2), PortHamiltonian.mass(0.2, 11e-3)
    network = Network([(spring, mass)])
    for row in library.runs.two_blocks(40, ratio=11, stiffness=400, stretch=0.2):
        found = [*spring.x, *mass.x, *network.energy_errors().values()]
        assert found == pytest.approx(row[:5], abs=1e-6)
        for _ in range(11):
            network.step()


def test_the_ball_stays_bounded(library):
    _, energy, pcdc, wall = library.runs.bouncing_ball(3).T
    assert np.ptp(energy - pcdc - wall) < 1e-9
    assert wall.max() > 0
    assert library.ball(20)["peak_energy_ratio"] < 1.06


def test_the_soft_object_takes_energy_through_a_late_force(library):
    figures = library.soft_object(3)
    assert figures["most_energy_made_mj"] < 2
    assert figures["energy_absorbed_mj"] > 100


def test_the_pcdc_triples_the_stiffness(library):
    assert library.stiffnesses(0, "trapezoidal", 12)["smooth"]["ratio"] >= 3


def test_a_correction_does_not_run_away_through_a_damper(library):
    for stiffness in np.linspace(4e4, 9e4, 40):
        assert np.abs(library.runs.coupled(stiffness, 0, "trapezoidal", True, 20)[:, 2]).max() < 20


@pytest.mark.parametrize("example", blocks("passivity.md", "python"), ids=lambda _: "example")
def test_the_manuals_examples_print_what_they_say(example, capsys):
    exec(example, {})
    said = re.findall(r"^print\(.*  # (.*)$", example, re.MULTILINE)
    assert said
    assert capsys.readouterr().out.splitlines() == said
