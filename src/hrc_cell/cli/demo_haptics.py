"""`hrc demo haptics`: probe a pad, feel it again beside the real one, and learn a maze."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hrc_cell.cli import haptics_lesson
from hrc_cell.cli.options import RUNS
from hrc_cell.cli.output import JsonOption, print_json, progress, say
from hrc_cell.cli.session import announce_view, check_view, demo_arguments, own_cell
from hrc_cell.files import new_folder, write_atomic
from hrc_cell.haptics.terms import CURRICULA

if TYPE_CHECKING:
    from hrc_cell.cell.load import Cell
    from hrc_cell.haptics.material import Material
    from hrc_cell.robot.frames import Array

_MISPLACED = 0.002
"""m by which the cell file has the pad too high, until it is registered."""
_LEAST_FORCE = 2.0


def haptics(
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="For noise and trainee.")] = 0,
    out: Annotated[Path, typer.Option(help="The run gets a new folder in here.")] = RUNS,
    view: Annotated[bool, typer.Option("--view", help="Show the blending in a browser.")] = False,
    view_port: Annotated[int, typer.Option(min=1, max=65535, help="That view's port.")] = 8080,
    as_json: JsonOption = False,
) -> None:
    """A simulated arm probes a pad, a script feels it again, and another learns a blind maze."""
    from hrc_cell.cell.load import load_cell
    from hrc_cell.haptics.tasks import course_of
    from hrc_cell.launching.haptics import haptics_of
    from hrc_cell.view import haptics_pictures as pictures

    check_view(port := view_port if view else None)
    folder = new_folder(out, time.strftime("haptics_%Y%m%d_%H%M%S")).absolute()
    cell, material, result = _probed(folder, seed)
    rows, reason = _blended(cell, folder, port)
    maze = load_cell("haptics_maze")
    with progress() as show:
        runs, ways = haptics_lesson.simulated(maze, list(CURRICULA), 1, [seed], show)
    result |= _judged(rows, reason) | {"guidance": haptics_lesson.document(runs)}
    summary = result["message"] or (
        "The hand felt {real_force_n:.1f} N of the real pad, through the coupling's spring, and "
        "{virtual_force_n:.1f} N of the replayed one.".format(**result)
    )
    layout = [["normal", "shear"], ["blend", "blend"]]
    figure, plots = pictures.canvas(f"Simulated. {summary}", layout, (11, 7.5))
    pictures.draw_samples(plots["normal"], plots["shear"], material)
    pictures.draw_blend(plots["blend"], rows)
    write_atomic(folder / "run.png", pictures.png(figure))
    if lesson := haptics_of(maze).lesson:
        write_atomic(folder / "lesson.png", pictures.lesson_picture(course_of(lesson), ways))
    result |= {"picture": str(folder / "run.png"), "bag": str(min(folder.glob("bag_*")))}
    say("\n".join([summary, haptics_lesson.SIMULATED, *haptics_lesson.table(result["guidance"])]))
    say(f"The recording, touch file, bag and pictures are in {folder}.")
    if as_json:
        print_json(result | {"simulated": True})
    raise typer.Exit(int(not result["completed"]))


def _probed(folder: Path, seed: int) -> tuple["Cell", "Material", dict[str, Any]]:
    """What `probe`, `register` and `import` do. The cell then has the pad that they found."""
    import numpy as np

    from hrc_cell.cell.load import load_cell
    from hrc_cell.client import simulate
    from hrc_cell.commissioning.editing import set_values
    from hrc_cell.haptics.contacts import COLUMNS, find_contacts, material_of, recording_of
    from hrc_cell.haptics.material import save_material
    from hrc_cell.haptics.registration import register
    from hrc_cell.haptics.scene import surface_for
    from hrc_cell.launching.haptics import object_of
    from hrc_cell.robot.frames import rpy_of, transform
    from hrc_cell.scripting.haptics_probe import Prober, Probing
    from hrc_cell.tabular import write_numbers

    write_atomic(path := folder / "cell.yaml", load_cell("haptics").to_yaml().encode())
    with simulate(path, seed=seed) as simulation, progress() as show:
        show("probing a pad; the first run compiles for a minute or two", 0.0)
        prober = Prober(simulation, simulation.arm(), Probing())
        prober.run([], show)
    write_numbers(folder / "pad.csv", COLUMNS, prober.rows())
    recording, (_, pad) = (
        recording_of(prober.rows(), "the probe"),
        object_of(load_cell("haptics"), ""),
    )
    touches = np.array([contact.touch for contact in find_contacts(recording)])
    guess = transform((0, 0, _MISPLACED)) @ pad.pose.matrix
    pose = register(surface_for(pad), touches, guess, 0.001).world_T_object
    material, _ = material_of(recording.seen_from(pose), surface_for(pad))
    save_material(folder / "pad.touch", material)
    found = {"xyz": pose[:3, 3].round(6).tolist(), "rpy": rpy_of(pose).round(6).tolist()}
    set_values(path, ("teleop", "haptics", "objects", 0), {"pose": found, "touch": "pad.touch"})
    error = 1e3 * float(np.linalg.norm(pose[:3, 3] - pad.pose.xyz))
    result = {"samples": material.samples, "registration_error_mm": round(error, 3)}
    return load_cell(str(path)), material, result


def _blended(cell: "Cell", folder: Path, port: int | None) -> tuple["Array", str]:
    arguments = demo_arguments(folder, port) | {"operator": "false"}
    with own_cell(arguments, folder / "nodes.log", "haptics") as client, progress() as show:
        from hrc_cell.nodes.haptics_script import press_and_blend
        from hrc_cell.nodes.teleop_script import PATIENCE, Script

        show("starting", 0.0)
        script = Script(client, cell)
        for name in ("recorder", *["view"] * bool(port)):
            script.wait_for(name, PATIENCE)
        script.get_ready()
        announce_view(port)
        return press_and_blend(client, script, show)


def _judged(rows: "Array", reason: str) -> dict[str, Any]:
    """By the forces on the leader at the two ends of the change of alpha."""
    _, alpha, _, _, felt, warning = rows.T
    changing = (alpha > 0) & (alpha < 1)
    first = int(changing.argmax()) if changing.any() else 0
    last = int((alpha == 1).argmax()) if changing.any() else 0
    real, virtual = (float(felt[first - 1]), float(felt[last])) if last > first else (0.0, 0.0)
    failures = {
        f"The session ended early: {reason}.": bool(reason),
        "The pads were not both felt.": min(real, virtual) < _LEAST_FORCE,
        "The forbidden region gave no warning.": not (warning >= 0).any(),
    }
    message = next((text for text, failed in failures.items() if failed), "")
    forces = {"real_force_n": round(real, 2), "virtual_force_n": round(virtual, 2)}
    return {"completed": not message, "message": message, **forces}
