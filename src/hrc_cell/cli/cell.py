"""`hrc cell`: write a cell file, and check one."""

import shlex
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hrc_cell.cli.options import require_png
from hrc_cell.cli.output import JsonOption, print_json, say
from hrc_cell.cli.safety_check import save_picture
from hrc_cell.errors import InputError, RefusedError
from hrc_cell.files import check_outputs, create_file
from hrc_cell.text import printable

if TYPE_CHECKING:
    from hrc_cell.commissioning.review import Review

app = typer.Typer(no_args_is_help=True, help="Write a cell file of your own, and check it.")


@app.command()
def new(
    file: Annotated[Path, typer.Argument(help="The cell file to write, such as lab.yaml.")],
    *,
    robot: Annotated[
        str, typer.Option(help="A shipped robot, or your own URDF. Default: the driver's usual.")
    ] = "",
    driver: Annotated[str, typer.Option(help="What the servo will talk to.")] = "sim",
    mounting: Annotated[str, typer.Option(help="floor, wall or ceiling.")] = "floor",
    as_json: JsonOption = False,
) -> None:
    """Write a commented cell file that runs in the simulator as it is. Nothing is overwritten."""
    from hrc_cell.commissioning.template import new_cell

    if file.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{file}: a cell file is YAML. Give a name that ends in .yaml.")
    check_outputs([file])
    if not create_file(file, new_cell(file, robot, driver, mounting).encode()):
        raise InputError(f"{file}: File exists. Choose another name.")
    if as_json:
        print_json({"cell": str(file.absolute())})
    name = shlex.quote(f"./{file}" if str(file).startswith("-") else str(file))
    say(f"Wrote {file}. Its safety devices are placeholders, which a real arm refuses. Next:")
    say(f"  hrc cell check {name}\n  hrc launch cell cell:={name} view:=true")


@app.command()
def check(
    cell: Annotated[str, typer.Argument(help="A cell file, or the name of a shipped cell.")],
    *,
    robot: Annotated[str, typer.Option(help="Check it with this robot instead.")] = "",
    out: Annotated[
        Path | None, typer.Option(help="The picture (PNG). Without it, a new CELL.png in runs/.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Validate a cell, look for collisions and gaps in its guards, and draw it. Nothing moves.

    Exit status 3 means that it fails; each problem is named.
    """
    from hrc_cell.cell.load import cell_path, load_cell
    from hrc_cell.commissioning.picture import cell_picture
    from hrc_cell.commissioning.review import review

    path = cell_path(cell)
    check_outputs([out], [path])
    require_png(out, "--out")
    loaded = load_cell(cell, robot=robot)
    found = review(loaded, path)
    out = save_picture(cell_picture(loaded, found, printable(path.stem)), out, path.stem)
    if as_json:
        print_json(
            {
                "cell": str(path),
                "passed": not found.failures,
                "picture": str(out) if out else None,
                "checks": [asdict(remark) for remark in found.remarks],
                "real_arm_refuses": list(found.refusals),
            }
        )
    else:
        verdict = f"{path.stem} {'FAILS' if found.failures else 'passes'}."
        lines = _text(found, simulated=loaded.arm.simulated)
        typer.echo("\n".join([*lines, "", verdict + (f" Picture: {out}" if out else "")]))
    if found.failures:
        raise typer.Exit(RefusedError.exit_status)


def _text(found: "Review", *, simulated: bool) -> list[str]:
    def row(head: str, text: str) -> str:
        return textwrap.fill(text, 100, initial_indent=f"{head:<9}", subsequent_indent=" " * 9)

    lines = [
        row(r.verdict.upper() if r.verdict == "failed" else r.verdict, f"{r.subject}: {r.message}")
        for r in found.remarks
    ]
    if simulated and found.refusals:
        lines += ["", "A real arm would not start yet:", *(row("", why) for why in found.refusals)]
    return lines
