"""The loose parts of a cell. Only those that move, or are near a tool, cost any time."""

import itertools
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from hrc_cell.cell.load import Cell
from hrc_cell.errors import InputError
from hrc_cell.robot.frames import Array
from hrc_cell.settings import nearest
from hrc_cell.sim.loose import suction
from hrc_cell.sim.loose.hand import Hand
from hrc_cell.sim.loose.shapes import body_of
from hrc_cell.sim.loose.stage import STEP, Stage, ground
from hrc_cell.sim.loose.store import Mask, Store
from hrc_cell.sim.loose.tally import Tally
from hrc_cell.sim.loose.wiring import Feedback
from hrc_cell.sim.placed import Placed

TICK = 0.02
MOST_PARTS = 128
_DEEPEST, _FARTHEST = 0.003, 100.0
_FAST, _FASTEST = 0.5, 10.0
"""m/s of a part that is not held: above the first, steps are halved; the second is never passed."""


class LooseParts:
    """Call `advance` about once in a `TICK`. The arms move the parts, and do not feel them."""

    def __init__(self, cell: Cell) -> None:
        """Raises `InputError` if a part starts inside something."""
        sim = cell.settings.sim
        self.hands = {
            limb.name: Hand(view, limb) for view in cell.views for limb in view.limbs if limb.tool
        }
        self.tally = Tally()
        self._kinds = {kind.name: body_of(kind) for kind in sim.part_kinds}
        self._ground, self._store = ground(cell.settings.blocks), Store()
        self._numbers, self._time = itertools.count(1), 0.0
        self._stage: tuple[object, Stage] | None = None
        try:
            self.add([(part.kind, part.pose.matrix) for part in sim.parts])
        except InputError as error:
            raise InputError(f"'sim.parts': {error}") from error

    @property
    def at_rest(self) -> bool:
        """Whether every part that is not held lies still."""
        return not (self._store.restless & ~self._held()).any()

    def placed(self) -> list[Placed]:
        """In the order of their numbers."""
        return self._store.placed()

    def holders(self) -> dict[int, str]:
        """The arm that has each held part."""
        return {hand.held: arm for arm, hand in self.hands.items() if hand.held}

    def feedback(self, arm: str, time: float) -> Feedback:
        """`time` is its robot's, as of the last tick."""
        hand = self.hands[arm]
        return Feedback(time, hand.gap, hand.moves, hand.holds)

    def add(self, parts: Sequence[tuple[str, Array]], instead_of: Iterable[int] = ()) -> list[int]:
        """Takes kinds and poses, and returns numbers. If it raises, nothing has changed."""
        store, gone = self._store, set(instead_of)
        if unknown := gone - store.bodies.keys():
            raise InputError(f"there is no part {min(unknown)}")
        if len(store.bodies) - len(gone) + len(parts) > MOST_PARTS:
            raise InputError(f"the simulator takes {MOST_PARTS} parts. Remove some")
        for kind, pose in parts:
            if kind not in self._kinds:
                hint = f"The nearest is '{nearest(kind[:80], self._kinds)}'"
                raise InputError(f"'sim.part_kinds' has no '{kind[:80]}'. {hint}")
            if not (np.abs(pose) <= _FARTHEST).all():
                raise InputError(f"give the {kind} a pose within {_FARTHEST:g} m of the origin")
        numbers = [next(self._numbers) for _ in parts]
        for number, (kind, pose) in zip(numbers, parts, strict=True):
            store.add(number, self._kinds[kind], pose)
        misfit = next(filter(None, (self._misfit(number, gone) for number in numbers)), "")
        for number in numbers if misfit else gone:
            store.remove(number)
            for hand in self.hands.values():
                hand.held *= hand.held != number
        if misfit:
            raise InputError(misfit)
        return numbers

    def slip(self, arm: str) -> int:
        """The part that this arm holds falls out. Returns its number."""
        if (hand := self.hands.get(arm)) is None or not hand.held:
            raise InputError(f"'{arm[:80]}' holds no part")
        hand.lost, hand.held = hand.held, 0
        return hand.lost

    def settle(self, patience: float) -> bool:
        """Let parts fall for up to that many seconds, as if there were no tools and no clock."""
        store, free = self._store, ~self._held()
        for _ in range(round(patience / TICK)):
            if self.at_rest:
                break
            self._step(store.with_neighbours(store.restless & free, TICK) & free, [], TICK)
        return self.at_rest

    def advance(self, dt: float, tools: Mapping[str, Sequence[float]]) -> None:
        """`tools` has, for each arm, what `Physics.tool_states` gives at the end of the tick."""
        store, near = self._store, []
        self._time += dt
        awake, reach = store.restless, store.reach(dt)
        for arm, state in tools.items():
            (hand := self.hands[arm]).follow(state, dt)
            travel = dt * (np.linalg.norm(hand.velocity[:3]) + np.abs(hand.velocity[3:]).sum() / 4)
            close = hand.distances(store.qpos[:, :3]) < reach + travel
            if hand.lost and not (hand.closing and hand.lost in store.numbers[close]):
                hand.lost *= bool(hand.moves and hand.lost in store.bodies)
            if close.any():
                awake = awake | close
                near.append(hand)
            elif hand.fingers:
                hand.held = 0
                hand.close_freely(dt)
        if awake.any():
            self._step(store.with_neighbours(awake, dt), near, dt)

    def _held(self) -> Mask:
        held = np.zeros(len(self._store.numbers), bool)
        held[[self._store.row(number) for number in self.holders()]] = True
        return held

    def _build(self, rows: Mask, hands: Sequence[Hand]) -> Stage:
        store = self._store
        chosen = zip(store.numbers[rows].tolist(), store.qpos[rows], strict=True)
        return Stage(self._ground, {n: (store.bodies[n], pose) for n, pose in chosen}, hands)

    def _misfit(self, number: int, gone: set[int]) -> str:
        store = self._store
        rows = store.with_neighbours(store.numbers == number, 0.0)
        hands = [hand for hand in self.hands.values() if hand.pose.any()]
        depth, other = self._build(rows & ~np.isin(store.numbers, list(gone)), hands).overlap(
            number
        )
        if depth <= _DEEPEST:
            return ""
        kind, at = store.bodies[number].kind.name, store.qpos[store.row(number), :3].round(3)
        return f"the {kind} at {tuple(at.tolist())} is {1e3 * depth:.0f} mm inside {other}. Move it"

    def _step(self, rows: Mask, hands: Sequence[Hand], dt: float) -> None:
        store = self._store
        grips = [(h.name, h.command, h.lost, h.cup_radius and h.held) for h in hands]
        key = store.numbers[rows].tolist(), grips
        if self._stage is None or self._stage[0] != key:
            self._stage = key, self._build(rows, hands)
        stage = self._stage[1]
        stage.qpos[:], stage.qvel[:] = store.qpos[rows], store.qvel[rows]
        fastest = np.abs(store.qvel[rows & ~self._held(), :3]).max(initial=0.0)
        contacts = stage.advance(dt, STEP / 2 if fastest > _FAST else STEP)
        if not (np.abs(stage.data.qvel) < 1e4).all():  # Crushed past what can be computed.
            self._stage, store.qvel[rows] = None, 0.0
            self.tally.strikes += bool(hands)
            return
        stage.qvel[:, :3] = stage.qvel[:, :3].clip(-_FASTEST, _FASTEST)
        store.move(rows, stage.qpos, stage.qvel, dt)
        if hands:
            self.tally.observe(self._time, stage, contacts)
        for hand in hands:
            if hand.cup_radius and hand.closing:
                self._suck(stage, hand)

    def _suck(self, stage: Stage, hand: Hand) -> None:
        if not hand.held:
            number = suction.sealed_on(stage, hand)
            hand.held = number * (number != hand.lost)
            return
        middle = self._store.qpos[self._store.row(hand.held), :3]
        if suction.is_torn_off(stage, hand, middle, self._store.bodies[hand.held].kind.friction):
            self.slip(hand.name)
