"""Takes a part and sets it down, and knows at every moment what the gripper has."""

from collections.abc import Callable, Sequence

from hrc_cell.cell.pick_place import PickPlace
from hrc_cell.client import Arm, Pose
from hrc_cell.errors import NoPathError, RefusedError, TaskError
from hrc_cell.pick_place.heap import Heap
from hrc_cell.pick_place.load import Load
from hrc_cell.pick_place.moves import Moves
from hrc_cell.robot.frames import Array, transform

_MOST_GRASPS = 6
_MISFIT = 0.006
"""m between a measured gap and the part's width, from which it has taken something else."""


class Hand:
    """`count` is told "binned", "moved", "missed" or "dropped"."""

    def __init__(
        self, arm: Arm, moves: Moves, settings: PickPlace, count: Callable[[str], None]
    ) -> None:
        self._arm, self._moves, self._settings, self._count = arm, moves, settings, count
        self.load: Load | None = None

    def take(self, loads: Sequence[Load]) -> str:
        """Lift it by the first grasp in reach, or say why not. `NoPathError` if none is."""
        refusal = NoPathError("there is no room to set it down")
        for load in loads[:_MOST_GRASPS]:
            self._open(load)
            try:
                self._moves.to_grasp(load.tray, load.grasp.pose)
            except NoPathError as error:
                refusal = error
                continue
            return self._close(load)
        raise refusal

    def place_in(self, heap: Heap, load: Load) -> Array | None:
        """`bin_T_tool` for setting it down, or None if there is no room."""
        turn = self._moves.turn_in(load.tray, heap.bin)
        if (xyz := heap.place(*load.bounds(turn, fingers=True))) is None:
            return None
        bin_T_tool = transform(xyz, (0, 0, 0))
        bin_T_tool[:3, :3] = turn
        return bin_T_tool

    def put(self, load: Load, heap: Heap, bin_T_tool: Array) -> Pose:
        """Set it down there, and return that place in the world."""
        xyz, turn = bin_T_tool[:3, 3], bin_T_tool[:3, :3]
        place = Pose.from_matrix(heap.bin.pose.matrix @ bin_T_tool)
        self._moves.over(heap.bin, place)
        if self.check():
            self._moves.down_to(place)
            load.stage, load.into = "opening", heap
            self._open(load)
            heap.add(xyz, *load.bounds(turn, fingers=False))
            self.load = None
            self._count(load.outcome)
        else:
            heap.forget()  # It may have fallen in.
        self._moves.rise()
        return place

    def check(self) -> bool:
        """Whether it still holds its part. If not, the books are put right."""
        load, holds = self.load, self._arm.holds()
        if load is None and holds:
            raise RefusedError(
                "the gripper holds a part that this run has not taken. Take it out, with "
                "'hrc robot grip', and start again"
            )
        if load is None or holds:
            return bool(holds)
        self._open(load)
        self.load = None
        if load.stage == "opening" and load.into:
            load.into.count += 1
        if load.stage != "closing":
            self._count(load.outcome if load.stage == "opening" else "dropped")
        return False

    def resume(self) -> None:
        """After an interruption at any moment, and before any move."""
        if self.check() and self.load:
            self.load.stage = "carried"
            self._arm.hold(self.load.part)

    def _open(self, load: Load) -> None:
        """A gripper that still has a part would press it into the next."""
        if self._arm.release(load.grasp.opening or None).holds:
            raise TaskError("the gripper has not let go: its sensor still finds a part. Check it")

    def _close(self, load: Load) -> str:
        self.load, problem = load, ""
        try:
            gap, holds = self._arm.grip(load.part, force=self._settings.force)
        except TaskError as error:
            if "no vacuum" not in str(error):
                raise
            gap, holds = 0.0, False
        if not holds:
            problem = "the gripper has missed it"
        elif gap and abs(gap - load.grasp.width) > _MISFIT:
            problem = f"it is {1e3 * gap:.0f} mm wide, and looked {1e3 * load.grasp.width:.0f} mm"
        if problem:
            self._open(load)
            self.load = None
            self._count("missed")
        else:
            load.stage = "carried"
        self._moves.rise()
        return problem or ("" if self.check() else "it has slipped out")
