"""`hrc export`: a cell, for other software."""

from pathlib import Path
from typing import Annotated

import typer

from hrc_cell.cli.output import JsonOption, print_json, say
from hrc_cell.files import check_outputs, make_folder, write_all

app = typer.Typer(no_args_is_help=True, help="Write a cell in the formats of other software.")


@app.command()
def moveit(
    cell: Annotated[str, typer.Argument(help="A cell file, or a shipped cell.")],
    robot: Annotated[str, typer.Option(help="Replaces the cell's robot.")] = "",
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to fill.")] = Path(
        "moveit_config"
    ),
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the files of an earlier export.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Write the URDF, SRDF, limits, kinematics, controller list and scene for MoveIt 2."""
    from hrc_cell.cell.load import cell_path, load_cell
    from hrc_cell.commissioning.moveit import left_out, moveit_files

    loaded = load_cell(cell, robot=robot)
    files = {output / name: text.encode() for name, text in moveit_files(loaded).items()}
    make_folder(output)
    inputs = [cell_path(cell), *(Path(view.arm.robot) for view in loaded.views)]
    check_outputs(files, inputs, overwrite=overwrite)
    write_all(files)
    for why in (omitted := left_out(loaded)).values():
        say(f"Left out: {why}.")
    say(f"Wrote {', '.join(path.name for path in files)} in {output}.")
    if as_json:
        print_json({"files": list(map(str, files)), "poses_left_out": list(omitted)})
