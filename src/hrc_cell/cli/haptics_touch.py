"""`hrc haptics probe`, `register` and `import`: from a real object to one that can be replayed."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hrc_cell.cli.options import NamespaceOption, require_png
from hrc_cell.cli.output import JsonOption, print_json, progress, say
from hrc_cell.cli.session import client_of
from hrc_cell.errors import InputError
from hrc_cell.files import check_outputs, write_atomic

if TYPE_CHECKING:
    from hrc_cell.haptics.contacts import Recording
    from hrc_cell.robot.frames import Array

OverwriteOption = Annotated[bool, typer.Option("--overwrite", help="Replace a file that exists.")]
_Cell = Annotated[str, typer.Option(help="The cell file that has the object.")]
_Object = Annotated[str, typer.Option("--object", help="Its name, if there are several.")]
_Arm = Annotated[str, typer.Option(help="For a bag: the arm whose pose and wrench to read.")]
_PoseTopic = Annotated[str, typer.Option(help="Or a PoseStamped topic, in the world.")]
_WrenchTopic = Annotated[str, typer.Option(help="And a WrenchStamped topic.")]
_BagNamespace = Annotated[str, typer.Option(help="For a bag of several cells: this one's.")]
_POINTS = ("x_m", "y_m", "z_m")
_MARKS = ("object_x_m", "object_y_m", "object_z_m")


def probe(
    out: Annotated[Path, typer.Argument(help="The CSV file for positions and forces.")],
    force: Annotated[float, typer.Option(help="Of the deepest press, in N.")] = 10.0,
    max_force: Annotated[float, typer.Option(help="More ends the probing.")] = 60.0,
    max_travel: Annotated[float, typer.Option(help="The longest approach, in m.")] = 0.05,
    speed: Annotated[float, typer.Option(help="Of a press, in m/s.")] = 0.008,
    stroke: Annotated[float, typer.Option(help="Sideways, in m.")] = 0.006,
    directions: Annotated[int, typer.Option(help="Of those strokes.")] = 8,
    levels: Annotated[int, typer.Option(help="Of depth. 0 only touches, to register.")] = 2,
    columns: Annotated[int, typer.Option(help="Of sites, along the tool's x.")] = 1,
    rows: Annotated[int, typer.Option(help="Along its y.")] = 1,
    spacing: Annotated[float, typer.Option(help="Between the sites, in m.")] = 0.02,
    pose: Annotated[
        list[str] | None, typer.Option(help="A taught pose to probe from; repeat it for more.")
    ] = None,
    may_touch: Annotated[list[str] | None, typer.Option(help="If it is a fixture.")] = None,
    arm: Annotated[str, typer.Option(help="Which, if the cell has several.")] = "",
    simulate: Annotated[str, typer.Option(help="Simulate this cell, with no running one.")] = "",
    namespace: NamespaceOption = "",
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Press on an object along the tool's z, and record the forces. This moves the arm."""
    from hrc_cell import client
    from hrc_cell.haptics.contacts import COLUMNS
    from hrc_cell.scripting.haptics_probe import Prober, Probing
    from hrc_cell.settings import validate_settings
    from hrc_cell.tabular import write_numbers

    given = {"force": force, "max_force": max_force, "max_travel": max_travel, "speed": speed}
    given |= {"stroke": stroke, "directions": directions, "levels": levels, "spacing": spacing}
    sites = {"columns": columns, "rows": rows, "may_touch": may_touch or []}
    plan = validate_settings({**given, **sites}, Probing, "the options")
    if max_force < 2 * force:
        raise InputError(f"--max-force must be at least twice --force: {2 * force:g} N.")
    check_outputs([out], overwrite=overwrite)
    with ExitStack() as stack:
        cell = client.simulate(simulate) if simulate else client.connect(namespace, 10.0)
        stack.enter_context(cell)
        if not arm and len(cell.arms) > 1:
            raise InputError(f"the cell has several arms. Give --arm {' or '.join(cell.arms)}.")
        chosen, stamped = cell.arm(arm), None
        chosen.wrench()  # An arm that senses no force is refused here.
        if not simulate:
            from hrc_cell.nodes.haptics_client import probe_tape

            stamped = probe_tape(stack.enter_context(client_of(namespace)), chosen.name).rows
        prober = Prober(cell, chosen, plan, stamped)
        try:
            with cell, progress() as show:  # Leaving it stops the arm, before a file is written.
                prober.run(pose or [], show)
        finally:
            if len(recorded := prober.rows()) and prober.has_moved:
                write_numbers(out, COLUMNS, recorded)
                say(f"{len(recorded)} samples are in {out}.")
    simulated = cell.settings.arms[0].simulated
    if prober.hard:
        say(f"Sites that gave way by less than 0.5 mm, and were only touched: {prober.hard}.")
    if as_json:
        result = {"samples": len(recorded), "hard_sites": prober.hard, "simulated": simulated}
        print_json(result | {"recording": str(out)})


def register(
    points: Annotated[Path, typer.Argument(help="A recording as CSV or bag, or a CSV of points.")],
    cell: _Cell,
    name: _Object = "",
    tolerance_mm: Annotated[float, typer.Option(help="The most that a point may be off.")] = 1.0,
    save: Annotated[bool, typer.Option("--save", help="Put the pose in the cell file.")] = False,
    arm: _Arm = "arm",
    pose_topic: _PoseTopic = "",
    wrench_topic: _WrenchTopic = "",
    namespace: _BagNamespace = "",
    as_json: JsonOption = False,
) -> None:
    """Find where the real object is, from points that were touched on it."""
    import numpy as np

    from hrc_cell.cell.load import cell_path, load_cell
    from hrc_cell.commissioning.editing import require_editable, set_value
    from hrc_cell.haptics import registration
    from hrc_cell.haptics.contacts import COLUMNS, find_contacts, recording_of
    from hrc_cell.haptics.scene import surface_for
    from hrc_cell.launching.haptics import object_of
    from hrc_cell.robot.frames import rpy_of

    if not 0 < tolerance_mm <= 100:
        raise InputError(f"--tolerance-mm is {tolerance_mm:g}. Give above 0, up to 100.")
    (index, thing), tolerance = object_of(load_cell(cell), name), tolerance_mm / 1e3
    if save:
        require_editable(cell_path(cell))
    if _is_a_bag(points):
        rows = np.column_stack(_read(points, arm, pose_topic, wrench_topic, namespace))
    else:
        rows = _table_of_points(points)
    if rows.shape[1] == len(COLUMNS):
        rows = np.array([one.touch for one in find_contacts(recording_of(rows, str(points)))])
    if np.abs(rows).max() > 100:
        raise InputError(f"{points}: a point is over 100 m away. For mm, name the columns x_mm.")
    if rows.shape[1] == 6:
        found = registration.register_pairs(rows[:, 3:], rows[:, :3], tolerance)
    else:
        found = registration.register(surface_for(thing), rows, thing.pose.matrix, tolerance)
    xyz, rpy = found.world_T_object[:3, 3], rpy_of(found.world_T_object)
    pose = {"xyz": (xyz.round(6) + 0.0).tolist(), "rpy": (rpy.round(6) + 0.0).tolist()}
    moved = 1e3 * float(np.linalg.norm(xyz - thing.pose.xyz))
    say(f"{len(rows)} points fit to {1e3 * found.rms:.2f} mm RMS. It moves by {moved:.1f} mm.")
    if found.undetermined:
        say(
            f"These points leave {found.undetermined} of the 6 degrees of freedom as the cell file "
            "has them. To find those too, touch faces that point other ways."
        )
    if save:
        set_value(cell_path(cell), ("teleop", "haptics", "objects", index, "pose"), pose)
        say(f"The pose of {thing.name} is saved. It counts from the next launch.")
    if as_json:
        fit = {"points": len(rows), "rms_mm": 1e3 * found.rms, "undetermined": found.undetermined}
        print_json({"pose": pose, **fit, "saved": save})
    else:
        typer.echo(f"pose: {{xyz: {pose['xyz']}, rpy: {pose['rpy']}}}")


def import_touch(
    recording: Annotated[Path, typer.Argument(help="Positions and forces, as CSV or a bag.")],
    out: Annotated[Path, typer.Argument(help="The touch file to write.")],
    cell: _Cell,
    name: _Object = "",
    velocity: Annotated[
        bool, typer.Option("--velocity", help="Let the force depend on the depth's rate too.")
    ] = False,
    on_object: Annotated[
        bool, typer.Option("--on-object", help="The forces are the probe's on the object.")
    ] = False,
    picture: Annotated[Path | None, typer.Option(help="Draw the samples to this PNG.")] = None,
    arm: _Arm = "arm",
    pose_topic: _PoseTopic = "",
    wrench_topic: _WrenchTopic = "",
    namespace: _BagNamespace = "",
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Make a touch file of a recording, with the object where the cell file has it."""
    from hrc_cell.cell.load import cell_path, load_cell
    from hrc_cell.haptics.contacts import material_of
    from hrc_cell.haptics.feel import feel_of
    from hrc_cell.haptics.material import TRACK_STEP, save_material
    from hrc_cell.haptics.scene import surface_for
    from hrc_cell.launching.haptics import object_of
    from hrc_cell.view.haptics_pictures import canvas, draw_samples, png

    require_png(picture, "--picture")
    _, thing = object_of(load_cell(cell), name)
    check_outputs([out, picture], [recording, cell_path(cell), thing.mesh], overwrite=overwrite)
    read = _read(recording, arm, pose_topic, wrench_topic, namespace)
    read = read._replace(force=-read.force if on_object else read.force)
    material, notes = material_of(
        read.seen_from(thing.pose.matrix), surface_for(thing), velocity=velocity
    )
    feel_of(material)  # What a launch would refuse is not written.
    save_material(out, material)
    if picture:
        figure, plots = canvas(recording.name, [["normal", "shear"]], (10, 4.2))
        draw_samples(plots["normal"], plots["shear"], material)
        write_atomic(picture, png(figure))
    result = {
        "sites": len(material.sites),
        "samples": material.samples,
        "deepest_mm": round(1e3 * max(s.interactions[:, 2].max() for s in material.sites), 2),
        "greatest_force_n": round(max(s.forces[:, 2].max() for s in material.sites), 2),
        "texture_mm": round(1e3 * TRACK_STEP * len(material.track), 1),
    }
    for note in notes[:10]:
        say(f"Left out: {note}.")
    say(
        "Sites: {sites}. Samples: {samples}, up to {deepest_mm} mm and {greatest_force_n} N. "
        "Texture: {texture_mm} mm.".format(**result)
    )
    say(f"To feel it, give {thing.name} 'touch: {out.absolute()}'.")
    if as_json:
        print_json(result | {"left_out": notes, "touch": str(out)})


def _table_of_points(path: Path) -> "Array":
    from hrc_cell.haptics.contacts import COLUMNS, layouts, metres
    from hrc_cell.tabular import read_table

    parts = [(*_POINTS, one) for one in (*_MARKS, *COLUMNS[4:])]  # Or they would be ignored.
    kinds = [one for some in (COLUMNS, _POINTS + _MARKS, *parts, _POINTS) for one in layouts(some)]
    rows = metres(*read_table(path, kinds, "file of points"))
    if rows.shape[1] == len(parts[0]):
        raise InputError(
            f"{path}: a column is missing. Give {','.join(_POINTS)}: alone, with "
            f"{','.join(_MARKS)}, or with t_s and {','.join(COLUMNS[4:])}."
        )
    return rows


def _is_a_bag(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in (".mcap", ".db3", ".bag", ".zstd")


def _read(path: Path, arm: str, pose: str, wrench: str, namespace: str) -> "Recording":
    from hrc_cell.haptics.contacts import read_recording, recording_of
    from hrc_cell.recording.haptics_logs import probe_rows
    from hrc_cell.recording.reader import Bag

    if not _is_a_bag(path):
        return read_recording(path)
    with Bag(path, namespace) as bag:
        rows = probe_rows(bag, pose or f"{arm}/pose", wrench or f"{arm}/wrench")
        for warning in bag.warnings:
            say(f"{path}: {warning}")
    return recording_of(rows, str(path))
