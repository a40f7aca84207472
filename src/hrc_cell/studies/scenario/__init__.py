"""Scenarios: an XML test file, simulated in lock step with a controller on a UNIX socket.

`load_scenario(source, overrides={}) -> Scenario`
    `source` is a file, or the name of a shipped scenario such as "scara". `overrides` maps dotted
    names to numbers, truth values or text, in the file's own units: `{"block.box.density": 2.0,
    "controller.slip_gain": 0, "simulation.duration": 3}`. Raises `InputError` for a bad file or
    value, and for a wrong name, with the nearest ones. `Scenario.settings` maps every such name to
    its value as text, and `Scenario.path` is the file.

`run_scenario(scenario, folder=None, controller=()) -> Outcome`
    Starts the file's controller without asking, or the command `controller` (a sequence of words),
    and steps until either side ends the run. It prints nothing, handles no signal and leaves no
    process behind, so any thread or process may call it. The log goes into `folder`, which must be
    new or empty; with None it is not kept. Raises `InputError` if the run cannot begin. Whatever
    goes wrong later is in the outcome.

`Outcome`
    `ending` is "finished", "failed" (the controller or the physics), "refused" (the gate) or
    "interrupted", and `message` says why. `figures` is a flat dict of finite numbers in SI units,
    the same in every run of a deterministic controller: `time`, `steps`, and `NAME.min`, `NAME.max`
    and `NAME.final` of each logged signal, as `block.z.max`. A slip sensor also has `NAME.total`.
    `realtime_factor` depends on the machine, and is not among them.
"""

from hrc_cell.studies.scenario.reading import load_scenario
from hrc_cell.studies.scenario.running import Outcome, run_scenario
from hrc_cell.studies.scenario.terms import Scenario

__all__ = ["Outcome", "Scenario", "load_scenario", "run_scenario"]
