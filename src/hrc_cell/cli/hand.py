"""`hrc hand`: the 24-joint hand's model and kinematics, and the group of all its commands."""

from pathlib import Path
from typing import Annotated

import typer

from hrc_cell.cli import hand_forces, hand_gestures
from hrc_cell.cli.hand_options import (
    HandOption,
    LengthOption,
    OutOption,
    OverwriteOption,
    PosturesArgument,
    check_files,
    finish,
    hand_file,
)
from hrc_cell.cli.options import require_png
from hrc_cell.cli.output import JsonOption, print_json
from hrc_cell.errors import InputError, RefusedError
from hrc_cell.files import write_atomic

app = typer.Typer(no_args_is_help=True, help="A human hand of 24 joints, and grasp analysis.")


@app.command()
def urdf(
    out: OutOption,
    hand: HandOption = "",
    length: LengthOption = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write the hand as a URDF, with inertias and its fingertips' shapes."""
    from hrc_cell.mechanisms.hand.model import hand_of

    check_files([out], hand=hand, overwrite=overwrite)
    size = hand_file(hand, length).size
    write_atomic(out, hand_of(size).urdf().encode())
    result = {"urdf": str(out), "length_m": size.length}
    finish(f"A hand of {1e3 * size.length:g} mm is in {out}.", result, as_json=as_json)


@app.command()
def flex(
    finger: Annotated[str, typer.Argument(help="thumb, index, middle, ring or little.")],
    angle: Annotated[float, typer.Argument(help="Of its MCP joint, or the thumb's TMC, in rad.")],
    picture: Annotated[Path | None, typer.Option(help="Draw the hand in this PNG.")] = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Flex one finger of an open hand, and show which joints go with it."""
    from hrc_cell.mechanisms.hand import JOINTS, Hand, flexed

    require_png(picture, "--picture")
    check_files([picture], overwrite=overwrite)
    q = flexed(finger, angle)
    if picture:
        from hrc_cell.view.hand import write_posture

        write_posture(picture, Hand(), q, f"The {finger} flexed by {angle:g} rad")
    joints = dict(zip(JOINTS, q.round(9).tolist(), strict=True))
    if as_json:
        print_json({"joints": joints})
    else:
        moved = [f"{name:<16}{value:.3f} rad" for name, value in joints.items() if value]
        typer.echo("\n".join(moved) or "No joint is flexed.")


@app.command()
def reconstruct(
    postures: PosturesArgument,
    out: OutOption,
    constrain: Annotated[
        bool, typer.Option("--constrain", help="Also change given joints, to keep the constraints.")
    ] = False,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write all 24 joints for each row of a descriptor. The headings say which descriptor it is."""
    from hrc_cell.mechanisms.hand import JOINTS, constrained
    from hrc_cell.mechanisms.hand.tables import read_postures, write_columns

    check_files([out], postures, overwrite=overwrite)
    (times, q), descriptor = read_postures(postures)
    kept = constrained(q)
    worst = float(abs(kept - q).max())
    write_columns(out, times, JOINTS, kept if constrain else q)
    source = f"descriptor {descriptor}" if descriptor else "24 joints"
    finish(
        f"{len(q)} postures from {source} are in {out}. The constraints "
        f"{'moved' if constrain else 'would move'} a joint by up to {worst:.3f} rad.",
        {"postures": len(q), "descriptor": descriptor or None, "off_constraints_rad": worst},
        as_json=as_json,
    )


@app.command()
def tips(
    postures: PosturesArgument,
    out: OutOption,
    hand: HandOption = "",
    length: LengthOption = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Forward kinematics: write each fingertip's pose, in the palm's frame."""
    import numpy as np

    from hrc_cell.mechanisms.hand import FINGERS, tables
    from hrc_cell.mechanisms.hand.model import hand_of

    check_files([out], postures, hand=hand, overwrite=overwrite)
    model = hand_of(hand_file(hand, length).size)
    (times, q), _ = tables.read_postures(postures)
    rows = tables.pose_rows(np.array([model.tips(row) for row in q]))
    tables.write_columns(out, times, tables.pose_columns(FINGERS), rows)
    finish(f"The tips of {len(q)} postures are in {out}.", {"postures": len(q)}, as_json=as_json)


@app.command()
def solve(
    poses: Annotated[Path, typer.Argument(help="A CSV file of some fingertips' poses.")],
    out: OutOption,
    hand: HandOption = "",
    length: LengthOption = None,
    tolerance: Annotated[
        float, typer.Option(help="By which a pose may be missed: in m, and ten times it in rad.")
    ] = 1e-4,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Inverse kinematics: write the joints for fingertips' poses. Other fingers stay straight."""
    import numpy as np

    from hrc_cell.mechanisms.hand import FINGERS, JOINTS, tables
    from hrc_cell.mechanisms.hand.anatomy import SPANS
    from hrc_cell.mechanisms.hand.model import hand_of

    if not 1e-9 <= tolerance <= 0.1:
        raise InputError(f"--tolerance is {tolerance:g}. Give 1e-9 to 0.1 m.")
    check_files([out], poses, hand=hand, overwrite=overwrite)
    model = hand_of(hand_file(hand, length).size)
    fingers, (times, wanted) = tables.read_tips(poses)
    q = np.zeros((len(wanted), len(JOINTS)))
    for row, given in enumerate(wanted):
        for finger, pose in zip(fingers, given, strict=True):
            span = SPANS[FINGERS.index(finger)]
            try:
                q[row, span] = model.solve(
                    finger, pose, q[row - 1, span] if row else None, tolerance
                )
            except RefusedError as error:
                raise RefusedError(
                    f"{poses}: in pose {row + 1}, {error} Check the hand's size, or for measured "
                    "poses raise --tolerance."
                ) from None
    tables.write_columns(out, times, JOINTS, q)
    finish(
        f"{len(q)} postures for the poses of {', '.join(fingers)} are in {out}.",
        {"postures": len(q), "fingers": fingers},
        as_json=as_json,
    )


app.add_typer(hand_gestures.app, name="gestures")
app.command()(hand_forces.thimble)
app.command()(hand_forces.torques)
app.command()(hand_forces.simulate)
app.command()(hand_forces.grasp)
