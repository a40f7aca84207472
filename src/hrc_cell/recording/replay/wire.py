"""Replays the wire planner."""

import base64

import numpy as np

from hrc_cell import wire
from hrc_cell.errors import InputError, RefusedError
from hrc_cell.recording.replay.core import Core, Event, Row
from hrc_cell.wire.log import COLUMNS, Planning


class WireReplay(Core):
    """Traces, plans and solves each game again."""

    name, marker = "wire", "min_clearance"
    tolerance = 1e-6  # Its optimiser and inverse kinematics magnify the last bits of another CPU.
    exact = ("status",)
    reports = ("Plan", "Move", "Refused")
    remembers = False

    def inputs(self, row: Row, events: list[Event]) -> tuple[Row, Planning]:
        """The row, and a planning that has not begun."""
        if tuple(self.columns) != COLUMNS:
            raise InputError("wire/steps has other columns than this release logs.")
        (game,) = (event for event in events if event["kind"] == "Game")
        photo = base64.b64decode(game["photo_base64"])
        scale, seed, at_border = game["scale"], game["seed"], game["ends_at_border"]
        return row, Planning(photo, scale, seed, at_border, game["joints"], speed=game.get("speed"))

    def step(self, inputs: tuple[Row, Planning]) -> tuple[Row, list[Event]]:
        """As the wire_loop node does."""
        from hrc_cell.wire.arm_motion import ArmMotion

        (step, now, *_), game = inputs
        try:
            motion, photo = ArmMotion(self.cells.cell), wire.decode_photo(game.photo, "the photo")
            game.plan = plan = motion.plan(
                photo,
                game.scale,
                seed=game.seed,
                ends_at_border=game.ends_at_border,
                speed=game.speed,
            )
            poses = motion.ring_poses(plan.poses)
            game.moves = motion.along(np.array(game.joints), plan.times, poses)
        except (InputError, RefusedError) as error:
            game.refusal = error
        return game.row(int(step), now), game.given(int(step))

    def decision(self, row: Row) -> str:
        """Refused, or the plan's clearance."""
        return "refused" if row[2] else f"a pass that clears the wire by {1e3 * row[3]:.2f} mm"
