"""The wire planner's step log. One step is one game's plan, from the photo to the arm's moves."""

import base64
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from hrc_cell.errors import HrcError

if TYPE_CHECKING:
    from hrc_cell.wire.arm_motion import Move
    from hrc_cell.wire.planning import WirePlan

COLUMNS = (
    "step",
    "now",  # s, monotonic.
    "status",  # As in PlayWire's result.
    "min_clearance",  # m; 0 without a plan.
)


@dataclass
class Planning:
    """The inputs, and the outputs as far as it came."""

    photo: bytes
    """A picture file."""
    scale: float
    seed: int
    ends_at_border: bool
    joints: list[float] = field(default_factory=list)
    speed: float | None = None
    """m/s, if `wire.speed` has been changed since the cell was started."""
    plan: "WirePlan | None" = None
    moves: "list[Move]" = field(default_factory=list)
    refusal: HrcError | None = None

    @property
    def min_clearance(self) -> float:
        """In m; 0 without a plan."""
        return float(self.plan.min_clearance) if self.plan else 0.0

    def row(self, step: int, now: float) -> list[float]:
        """The `COLUMNS`."""
        status = self.refusal.exit_status if self.refusal else 0
        return [step, now, status, self.min_clearance]

    def consumed(self, step: int) -> dict[str, Any]:
        """The event with the inputs."""
        return {
            "step": step,
            "kind": "Game",
            "scale": self.scale,
            "seed": self.seed,
            "ends_at_border": self.ends_at_border,
            "joints": self.joints,
            "photo_base64": base64.b64encode(self.photo).decode(),
            **({} if self.speed is None else {"speed": self.speed}),
        }

    def given(self, step: int) -> list[dict[str, Any]]:
        """The events with the outputs."""
        events: list[dict[str, Any]] = []
        if plan := self.plan:
            path = {"times": plan.times.tolist(), "poses": plan.poses.tolist()}
            events.append({"kind": "Plan", "episodes": int(plan.episodes), **path})
        for stage, waypoints in self.moves:
            path = {"times": waypoints.times.tolist(), "positions": waypoints.positions.tolist()}
            events.append({"kind": "Move", "stage": stage, **path})
        if self.refusal:
            events.append({"kind": "Refused", "reason": str(self.refusal)})
        return [{"step": step, **event} for event in events]
