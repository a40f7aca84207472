"""The work at one tray: look, take what is wanted, bin it, and look again."""

from collections.abc import Callable, Mapping, Sequence
from itertools import cycle

from hrc_cell.cell.pick_place import Bin, PickPlace, Tray
from hrc_cell.cell.scene import CAMERA
from hrc_cell.client import Cell, Pose, Sighting
from hrc_cell.errors import NoPathError
from hrc_cell.pick_place.clearing import Clearing
from hrc_cell.pick_place.hand import Hand
from hrc_cell.pick_place.heap import Floor, Heap
from hrc_cell.pick_place.judging import Judge
from hrc_cell.pick_place.load import Load
from hrc_cell.pick_place.moves import Moves
from hrc_cell.robot.frames import Array

_VIEWS = ((0.0, 0.0), (0.035, 0.025), (-0.035, -0.025), (0.035, -0.025), (-0.035, 0.025))
"""m from above the tray's centre. Glints, holes and shadows move with the camera."""
_MOST_LOOKS = 500
_PATIENCE = 20.0
"""s for a picture, in which a camera that has dropped out can come back."""


class Visit:
    """It can be interrupted at any moment; the next one starts from what is there."""

    def __init__(
        self,
        cell: Cell,
        settings: PickPlace,
        tray: Tray,
        moves: Moves,
        hand: Hand,
        heaps: Mapping[str, Heap],
        tell: Callable[[str], None],
    ) -> None:
        self._cell, self._tray, self._moves, self._hand = cell, tray, moves, hand
        self._heaps, self._tell = [heaps[one.name] for one in tray.bins], tell
        self._judge = Judge(settings, tray)
        self._settings, self._floor = settings, Floor(tray)
        self._clearing = Clearing(settings, self._judge.wanted)
        self._fresh: set[Heap] = set()
        self.full: set[str] = set()
        """The bins that have had no room for a part."""
        self.left: list[str] = []

    def work(self, enough: Callable[[], bool]) -> None:
        """Until nothing more can be taken, or it is `enough`."""
        self._hand.resume()
        self._moves.enter(self._tray)
        for heap in self._heaps:
            heap.forget()
        fruitless = 0
        for _, shift in zip(range(_MOST_LOOKS), cycle(_VIEWS), strict=False):
            if not self._set_down() or enough():
                self.left = ["parts that were not looked at again"]
                return
            verdict = self._judge.judge(self._look(shift), self._shut())
            self.left, fruitless = verdict.left, fruitless + 1
            if verdict.to_take:
                self._pick(verdict.to_take[0], aside=False)
                fruitless = 0
            elif fruitless >= self._settings.looks and self._clear(verdict.here):
                fruitless = 0
            elif fruitless >= (len(_VIEWS) if verdict.in_doubt else self._settings.looks):
                return

    def _look(self, shift: tuple[float, float]) -> list[Sighting]:
        self._tell("looking")
        self._to_view(self._tray, shift)
        return self._cell.look(_PATIENCE)

    def _to_view(self, place: Tray | Bin, shift: tuple[float, float]) -> None:
        """Only the view from straight above has to be in reach."""
        try:
            self._moves.to_view(self._tray, place, shift)
        except NoPathError:
            if not any(shift):
                raise

    def _shut(self) -> set[str]:
        """The labels for which no bin has room."""
        labels = {label for heap in self._heaps for label in heap.bin.takes}
        return {label for label in labels if not self._open_for(label)}

    def _open_for(self, label: str) -> list[Heap]:
        return [h for h in self._heaps if label in h.bin.takes and h.bin.name not in self.full]

    def _clear(self, sightings: Sequence[Sighting]) -> bool:
        """Says whether it has tried to move a part."""
        if not (part := None if self._shut() else self._clearing.choose(sightings)):
            return False
        self._fresh.discard(self._floor)
        self._floor.forget()
        if not self._pick(part, aside=True) and part.pose:
            self._clearing.leave(part.pose)
        return True

    def _pick(self, part: Sighting, *, aside: bool) -> bool:
        """Says whether the gripper has it."""
        loads = [Load.of(part, grasp, self._tray, aside=aside) for grasp in part.grasps]
        if not (room := self._room_for(loads[0])):
            return False
        self._tell("picking")
        fitting = [load for load in loads if self._hand.place_in(room[0], load) is not None]
        try:
            problem = self._hand.take(fitting)
        except NoPathError as error:
            if self._hand.load:
                raise
            self._judge.failed(part, f"no grasp can be reached: {error}", for_good=True)
            self._moves.rise()
            return False
        if problem:
            self._judge.failed(part, problem)
        else:
            self._judge.taken(part)
        return not problem

    def _set_down(self) -> bool:
        """Whatever the gripper holds. False if it keeps it, for want of room."""
        if (load := self._hand.load) and (room := self._room_for(load)):
            self._tell("placing")
            self._fresh.discard(room[0])
            place = self._hand.put(load, *room)
            if load.aside:
                self._clearing.leave(place)
        return self._hand.load is None

    def _room_for(self, load: Load) -> tuple[Heap, Array] | None:
        """A bin is called full only after a look, because parts settle."""
        for heap in [self._floor] if load.aside else self._open_for(load.label):
            if self._hand.place_in(heap, load) is None and heap not in self._fresh:
                self._look_into(heap, load)
            if (place := self._hand.place_in(heap, load)) is not None:
                return heap, place
            self.full |= set() if load.aside else {heap.bin.name}
        return None

    def _look_into(self, heap: Heap, load: Load) -> None:
        """A part in the gripper can hide some of it, so then it may take several views."""
        self._fresh.add(heap)
        if heap.bin.capacity is not None:
            return
        self._tell("finding room")
        for shift in _VIEWS if self._hand.load else _VIEWS[:1]:
            self._to_view(heap.bin, shift)
            picture = self._cell.photograph(_PATIENCE)
            world_T_camera = self._cell.express(Pose(frame=CAMERA)).matrix
            points = picture.points() @ world_T_camera[:3, :3].T + world_T_camera[:3, 3]
            heap.measure(points, again=any(shift))
            if self._hand.place_in(heap, load) is not None:
                return
