"""The work at one tray: look, take what is wanted, bin it, and look again."""

from collections.abc import Callable, Mapping
from itertools import cycle

from hrc_cell.cell.pick_place import PickPlace, Tray
from hrc_cell.client import Cell, Pose, Sighting
from hrc_cell.errors import NoPathError
from hrc_cell.pick_place.hand import Hand
from hrc_cell.pick_place.heap import Heap
from hrc_cell.pick_place.judging import Judge
from hrc_cell.pick_place.load import Load
from hrc_cell.pick_place.moves import Moves

_VIEWS = ((0.0, 0.0), (0.035, 0.025), (-0.035, -0.025), (0.035, -0.025), (-0.035, 0.025))
"""m from above the tray's centre. Glints, holes and shadows move with the camera."""
_MOST_LOOKS = 500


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
        if not self._bin_the_load():
            return
        fruitless = 0
        for _, shift in zip(range(_MOST_LOOKS), cycle(_VIEWS), strict=False):
            if enough():
                self.left = []  # The last look is out of date.
                return
            to_take, self.left, in_doubt = self._judge.judge(self._look(shift), self._shut())
            fruitless = 0 if to_take else fruitless + 1
            if to_take:
                self._pick(to_take[0])
            if not (self._bin_the_load() and (to_take or in_doubt)) or fruitless == len(_VIEWS):
                break

    def _look(self, shift: tuple[float, float]) -> list[Sighting]:
        self._tell("looking")
        try:
            self._moves.to_view(self._tray, self._tray, shift)
        except NoPathError:
            if not any(shift):
                raise
        return self._cell.look()

    def _shut(self) -> set[str]:
        """The labels for which no bin has room."""
        labels = {label for heap in self._heaps for label in heap.bin.takes}
        return {label for label in labels if not self._open_for(label)}

    def _open_for(self, label: str) -> list[Heap]:
        return [h for h in self._heaps if label in h.bin.takes and h.bin.name not in self.full]

    def _pick(self, part: Sighting) -> None:
        if not part.grasps or not self._room_for(Load.of(part, part.grasps[0], self._tray)):
            return
        self._tell("picking")
        try:
            problem = self._hand.take(part, self._tray, self._fits)
        except NoPathError as error:
            if self._hand.load:
                raise
            self._judge.failed(part, f"no grasp can be reached: {error}", for_good=True)
            self._moves.rise()
            return
        if problem:
            self._judge.failed(part, problem)
        else:
            self._judge.taken(part)

    def _bin_the_load(self) -> bool:
        """False if the gripper keeps its part, for want of room."""
        while (load := self._hand.load) and (heap := self._room_for(load)):
            self._tell("binning")
            self._fresh.discard(heap)
            self._hand.put(heap)
        return self._hand.load is None

    def _room_for(self, load: Load) -> Heap | None:
        """A bin is called full only after a look, because parts settle."""
        for heap in self._open_for(load.label):
            if not (heap.is_known and self._has_room(heap, load)) and heap not in self._fresh:
                self._look_into(heap)
            if self._has_room(heap, load):
                return heap
            self.full.add(heap.bin.name)
        return None

    def _fits(self, load: Load) -> bool:
        return any(self._has_room(heap, load) for heap in self._open_for(load.label))

    def _has_room(self, heap: Heap, load: Load) -> bool:
        turn = self._moves.turn_in(self._tray, heap.bin)
        return heap.place(*load.bounds(turn, fingers=True)) is not None

    def _look_into(self, heap: Heap) -> None:
        self._fresh.add(heap)
        if heap.bin.capacity is None:
            self._tell("looking into a bin")
            self._moves.to_view(self._tray, heap.bin)
            picture = self._cell.photograph()
            world_T_camera = self._cell.express(Pose(frame=picture.frame)).matrix
            heap.measure(picture.points() @ world_T_camera[:3, :3].T + world_T_camera[:3, 3])
