"""The cell of the wire demo: the shipped bench, fitted to the user's robot, wire and ring."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from hrc_cell import wire
from hrc_cell.cell.load import Cell, build_cell, load_cell
from hrc_cell.cell.schema import CellFile
from hrc_cell.errors import InputError, RefusedError
from hrc_cell.files import read_bytes
from hrc_cell.photo import MAX_SENT_BYTES
from hrc_cell.robot.kinematics import Kinematics
from hrc_cell.settings import validate_settings
from hrc_cell.wire.arm_motion import ArmMotion

DEFAULT_MM_PER_PX = 0.5
_TURNS = (0, 90, 45, -45, 20, -20, 70, -70)


@dataclass(frozen=True)
class Demo:
    """What one run of the demo needs."""

    cell: Cell
    judged_against: str
    photo: bytes = b""
    mm_per_px: float = 0.0


def prepare(
    robot: str,
    driver: str,
    game: wire.Game,
    seed: int,
    photo: Path | None,
    truth: Path | None,
    mm_per_px: float | None,
    say: Callable[[str], None],
) -> Demo:
    """Raises if the files are bad or this robot cannot play that wire, before anything starts."""
    bench = load_cell(robot=robot, driver=driver, stand_in=True)
    data = bench.settings.model_dump()
    ring = {"inner_diameter": game.ring_inner_diameter, "thickness": game.ring_thickness}
    tool, board = data["arms"][0]["tools"][0], data["wire"]
    tool["ring"], board["diameter"], data["sim"]["seed"] = ring, game.wire_diameter, seed
    if (
        len(bench.limbs) > 1
    ):  # The ring is on one of several arms: put the board on that arm's side.
        home = Kinematics(bench.urdf, bench.robot.joints).pose(
            bench.robot.home, bench.limbs[0].flange
        )
        board["pose"]["xyz"] = (home[0, 3], home[1, 3] / 2, board["pose"]["xyz"][2])

    def cell() -> Cell:
        return build_cell(validate_settings(data, CellFile, "the demo's cell"), "the demo's cell")

    if photo is None:
        if truth is not None or mm_per_px is not None:
            raise InputError("--truth and --mm-per-px describe a photo. Give --photo too.")
        return Demo(cell(), "simulated wire")
    if mm_per_px is None:
        mm_per_px = DEFAULT_MM_PER_PX
        say(f"No --mm-per-px is given, so the simulation takes {mm_per_px} mm for each pixel.")
    if not 0 < mm_per_px < math.inf:
        raise InputError(f"--mm-per-px is {mm_per_px:g}. Give a scale above 0.")
    content = read_bytes(photo, MAX_SENT_BYTES, "photo")
    image = wire.decode_photo(content, str(photo))
    if truth is not None:
        from hrc_cell.sim.true_wire import read_mask

        if (mask := read_mask(truth).shape) != image.shape[:2]:
            raise InputError(
                f"{truth}: the mask is {mask[1]} x {mask[0]} pixels and the photo is "
                f"{image.shape[1]} x {image.shape[0]}. Give the mask of this photo."
            )
    board["size"] = [side * mm_per_px / 1e3 for side in image.shape[1::-1]]
    data["sim"]["wire"] = {"mask": truth, "photo": None if truth else photo, "mm_per_px": mm_per_px}
    plan = ArmMotion(cell()).plan(image, mm_per_px / 1e3, seed=seed, ends_at_border=True)
    # Lay the board as a user would: long side across, or else at an angle that suits the wrist.
    across = board["pose"]["rpy"][2] + (math.pi / 2 if image.shape[0] > image.shape[1] else 0.0)
    refusals = []
    for turn in _TURNS:
        board["pose"]["rpy"] = (0.0, 0.0, across + math.radians(turn))
        motion = ArmMotion(laid := cell())
        try:
            motion.along(laid.robot.home, plan.times, motion.ring_poses(plan.poses))
        except RefusedError as refusal:
            refusals.append(refusal)
        else:
            return Demo(laid, "mask" if truth else "traced wire", content, mm_per_px)
    raise refusals[0]
