"""`hrc demo hand`: the hand lifts a ball and makes gestures, and then a leader feels through it."""

import time
from pathlib import Path
from typing import Annotated, Any

import typer

from hrc_cell.cli.hand_forces import held, keep_run
from hrc_cell.cli.options import RUNS
from hrc_cell.cli.output import JsonOption, print_json, progress, say
from hrc_cell.cli.session import announce_view, check_view, demo_arguments, own_cell
from hrc_cell.errors import InputError
from hrc_cell.files import new_folder, write_atomic

_LIFTED = 0.8
"""The share of the hand's rise by which the ball must have risen."""
_FINGER_FORCE = 5.0


def hand(
    leader: Annotated[str, typer.Option(help="A simulated haptic device, or iiwa14.")] = "haptic",
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="For all noise.")] = 0,
    out: Annotated[Path, typer.Option(help="The run gets a new folder in here.")] = RUNS,
    view: Annotated[bool, typer.Option("--view", help="Show the touching in a browser.")] = False,
    view_port: Annotated[int, typer.Option(min=1, max=65535, help="That view's port.")] = 8080,
    as_json: JsonOption = False,
) -> None:
    """A simulated hand lifts a ball and makes gestures. Then a leader feels its fingertips."""
    if leader not in ("haptic", "iiwa14"):
        raise InputError(f"there is no leader '{leader[:80]}'. Use haptic or iiwa14.")
    check_view(port := view_port if view else None)
    folder = new_folder(out, time.strftime("hand_%Y%m%d_%H%M%S")).absolute()
    result = {"simulated": True, "folder": str(folder), "leader": leader}
    parts = {"lift": _lift(folder), "gestures": _gestures(folder, seed)}
    parts["touch"] = _touch(folder, leader, seed, port)
    completed = parts["lift"]["completed"] and parts["touch"]["completed"]
    say(f"The film, the pictures, the tables and the bag are in {folder}.")
    if as_json:
        print_json({"completed": completed, **result, **parts})
    raise typer.Exit(int(not completed))


def _lift(folder: Path) -> dict[str, Any]:
    from hrc_cell.mechanisms.hand import runs
    from hrc_cell.mechanisms.hand.dynamics import Mechanism
    from hrc_cell.mechanisms.hand.hand_file import load_hand_file
    from hrc_cell.resources import shipped_files

    file = load_hand_file(str(shipped_files("hands")["lift"]))
    motion = runs.motion_of(file)
    assert motion is not None  # noqa: S101
    mechanism = Mechanism(file, motion.values[0])
    with progress() as show:
        run = runs.simulate(mechanism, 2.5, motion, progress=lambda share: show("lifting", share))
    result = keep_run(mechanism, run, folder, folder / "lift.gif")
    ball, wrist = (result["moved_m"][name][2] for name in ("ball", "wrist"))
    grasps = [held(name, one) for name, one in result["grasps"].items()]
    say(
        " ".join([f"The hand rose by {1e3 * wrist:.0f} mm, the ball by {1e3 * ball:.0f}.", *grasps])
    )
    return {"completed": ball > _LIFTED * wrist, **result}


def _gestures(folder: Path, seed: int) -> dict[str, Any]:
    from hrc_cell.mechanisms.hand.gestures import train
    from hrc_cell.mechanisms.hand.signing import simulated_examples
    from hrc_cell.view.hand_plots import gesture_plot

    q, labels = simulated_examples(100, seed)
    model = train(q, labels, simulated=True)
    model.save(folder / "gestures.yaml")
    write_atomic(folder / "gestures.png", gesture_plot(model, q, labels))
    unseen, labels = simulated_examples(100, seed + 1)
    right = sum(a == b for a, b in zip(model.recognise(unseen)[0], labels, strict=True))
    say(f"{right} of {len(labels)} unseen, simulated gestures are recognised.")
    return {"unseen": len(labels), "recognised": right}


def _touch(folder: Path, leader: str, seed: int, port: int | None) -> dict[str, Any]:
    from hrc_cell.cell.load import load_cell
    from hrc_cell.mechanisms.hand.trial import judge
    from hrc_cell.sim.teleop_cells import teleop_cell
    from hrc_cell.view.hand_plots import trial_plot

    shipped = load_cell("hand").settings.teleop
    assert shipped and shipped.world and shipped.world.hand  # noqa: S101, PT018
    world = {"walls": [], "hand": shipped.world.hand.model_dump() | {"finger_force": _FINGER_FORCE}}
    cell = teleop_cell(leader, "wall", seed=seed, world=world)
    write_atomic(folder / "cell.yaml", cell.to_yaml().encode())
    arguments = demo_arguments(folder, port) | {"operator": "false"}
    with own_cell(arguments, folder / "nodes.log", "hand") as client, progress() as show:
        from hrc_cell.nodes.hand_demo import HandDirector

        show("starting; the first run compiles for a minute or two", 0.0)
        director = HandDirector(client, cell, shipped.world.hand)
        director.get_ready("recorder", *["view"] * bool(port))
        announce_view(port)
        trial = director.run(show)
    result = judge(trial)
    summary = result["message"] or (
        "The five fingertips met {fingertips_together_n:.1f} N together, and the leader felt "
        "{leader_force_n:.1f} N.".format(**result)
    )
    write_atomic(folder / "touch.png", trial_plot(trial, f"Simulated {leader} leader. {summary}"))
    say(summary)
    return result
