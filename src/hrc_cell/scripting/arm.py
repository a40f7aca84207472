"""The client of one arm: its moves, its gripper and its signals."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from hrc_cell.cell.grippers import checked_signal
from hrc_cell.cell.parts import HeldPart
from hrc_cell.cell.scene import WORLD
from hrc_cell.drivers.grippers import Grip, allowed_force
from hrc_cell.errors import HrcError, InputError, NoPathError, RefusedError
from hrc_cell.planning.planner import Planner
from hrc_cell.planning.terms import Arc, Situation, Speed, Step
from hrc_cell.robot.frames import Array
from hrc_cell.robot.trajectory import Waypoints
from hrc_cell.scripting.forces import ForceArm
from hrc_cell.scripting.places import Places
from hrc_cell.scripting.session import Session
from hrc_cell.scripting.terms import Goal, Part, Pose
from hrc_cell.settings import validate_settings

Pace = float | Speed | None
_ARRIVED, _STILL_THERE, _SETTLING = 2e-4, 2e-3, 0.3
"""rad, rad and s."""


class Arm(ForceArm):
    """One arm, as `Cell.arm` returns it. A move returns when the arm is at rest at its goal.

    A `speed` is the tool point's in m/s, or a `Speed`.
    """

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session, name)
        self._speed = Speed()
        self._limb = self._view.limb(name)
        self._touching: tuple[str, ...] = ()
        self._declared_at: int | None = None
        self._last_end: Array | None = None

    @property
    def speed(self) -> Speed:
        """For the moves that are given none."""
        return self._speed

    @speed.setter
    def speed(self, speed: float | Speed) -> None:
        self._speed = self._pace(speed)

    def joints(self) -> Array:
        """As measured, from the base outwards."""
        with self._session.call() as link:
            measured = link.joints()
        return np.array([measured[joint] for joint in self._limb.joints])

    def taught_pose(self, name: str, frame: str = WORLD) -> Pose:
        """Where the tool point is in a taught pose."""
        with self._session.call():
            places = self._session.places()
            return places.express(Pose.from_matrix(self._pose_at(places, name)), frame)

    def move(self, goal: Goal, speed: Pace = None, *, reconfigure: bool = False) -> None:
        """By any short way round whatever is in between. Only `reconfigure` flips a joint."""
        pace = self._pace(speed)
        self._go(
            lambda now, at: self._planner.free(
                now, at.goal(self.name, goal), pace, reconfigure=reconfigure
            )
        )

    def move_joint(self, goal: Goal, speed: Pace = None) -> None:
        """Along the straight line in joint space."""
        pace = self._pace(speed)
        self._go(lambda now, at: self._planner.joint(now, at.goal(self.name, goal), pace))

    def move_linear(self, goal: Goal, speed: Pace = None) -> None:
        """The tool point goes straight."""
        pace = self._pace(speed)
        self._go(lambda now, at: self._planner.linear(now, at.goal(self.name, goal), pace))

    def move_circular(self, via: Goal, goal: Goal, speed: Pace = None) -> None:
        """The tool point goes round the circle through `via`."""
        self.move_blended([Arc(via, goal)], speed)

    def move_blended(self, steps: Sequence[Step], speed: Pace = None) -> None:
        """Several steps as one move."""
        pace = self._pace(speed)
        self._go(lambda now, at: self._planner.blended(now, self._steps(at, steps), pace))

    def follow_path(self, name: str, speed: Pace = None) -> None:
        """A free move to the start of a taught path, and then along it."""
        pace = self._pace(speed)
        self._go(lambda now, at: self._planner.taught(now, at.path(self.name, name), pace))

    def grip(self, part: Part | None = None, *, gap: float = 0.0, force: float = 0.0) -> Grip:
        """Close the gripper, and `hold` the part unless the gripper's sensor finds none."""
        before = self._session.held.get(self.name)
        with self._session.command(f"the gripper of {self.name}") as link:
            allowed_force(link.gripper(self.name), self._checked_gap(gap), force)
            if part:  # First, because a grip that is cut short may have taken it.
                self.hold(part)
            end = link.when_allowed(partial(link.grip, self.name, gap, force))
            if part and end.holds is False:
                self._declare(before, self._touching)
            return end

    def release(self, gap: float | None = None) -> Grip:
        """Open the gripper, by default all the way. The tool then holds nothing."""
        with self._session.command(f"the gripper of {self.name}") as link:
            gripper = link.gripper(self.name)
            # To one that is only open or closed, a small gap would be the order to close.
            gap = gripper.stroke if gap is None else gripper.opening(self._checked_gap(gap))
            allowed_force(gripper, gap, 0.0)
            end = link.when_allowed(partial(link.grip, self.name, gap, 0.0))
            if self.name in self._session.held or not link.holder(self.name):
                self.hold(None)
            return end

    @property
    def has_gripper(self) -> bool:
        """Whether its tool has one."""
        return bool(self._limb.tool and self._limb.tool.gripper)

    def holds(self) -> bool | None:
        """Whether the gripper's sensor finds a part now; None if it has no sensor."""
        with self._session.call() as link:
            return link.holds(self.name) if link.gripper(self.name).senses else None

    def hold(self, part: Part | None) -> None:
        """Tell the planner and the gate what the tool holds. The arm must stand still."""
        if part and not isinstance(part, Part):
            raise InputError("give the part as Part(size), or None")
        fields = part and {"size": part.size, "pose": {"xyz": part.xyz, "rpy": part.rpy}}
        held = validate_settings(fields, HeldPart, "the part") if fields else None
        with self._session.call():
            self._declare(held, self._touching)

    @contextmanager
    def touching(self, *names: str) -> Iterator[None]:
        """Inside the `with`, the tool and its part may touch these fixtures. No link may."""
        before, session = self._touching, self._session
        with session.call():
            self._declare(session.held.get(self.name), (*before, *map(str, names)))
        try:
            yield
        except BaseException:
            self._touching, self._declared_at = before, -1
            with suppress(HrcError):  # Then the next move does it.
                self._declare(session.held.get(self.name), before)
            raise
        with session.call():
            self._declare(session.held.get(self.name), before)

    def read(self, signal: str) -> bool:
        """A digital input or output of the robot's controller."""
        with self._session.call() as link:
            return link.signal(self.name, _signal(signal), None)

    def write(self, output: str, on: bool) -> None:
        """Set a digital output. In a safety pause, this waits."""
        if on not in (True, False):
            raise InputError(f"give True or False for {output!s:.80}, and not {on!r:.80}")
        with self._session.command(f"the output {_signal(output)} of {self.name}") as link:
            link.when_allowed(partial(link.signal, self.name, output, bool(on)))

    @cached_property
    def _planner(self) -> Planner:
        return Planner(self._session.link.cell, self.name)

    def _checked_gap(self, gap: float) -> float:
        if not 0.0 <= gap <= (gripper := self._session.link.gripper(self.name)).stroke:
            raise InputError(f"the gap is {gap:g} m. Give 0 to {gripper.stroke:g}")
        return gap

    def _declare(self, part: HeldPart | None, touching: tuple[str, ...]) -> None:
        session = self._session
        stops = session.link.stops
        session.link.declare(self.name, part, touching)
        self._touching, self._declared_at = touching, stops
        session.held.pop(self.name, None)
        session.held |= {self.name: part} if part else {}

    def _renew(self) -> None:
        """A stop may have been a new controller, which knows of no part."""
        if self._declared_at not in (None, self._session.link.stops):
            self._declare(self._session.held.get(self.name), self._touching)

    def _pace(self, speed: Pace) -> Speed:
        if speed is None:
            return self.speed
        return speed if isinstance(speed, Speed) else replace(self.speed, tool=speed)

    def _pose_at(self, places: Places, goal: Goal) -> Array:
        found = places.goal(self.name, goal)
        return found if found.ndim == 2 else places.tool_at(self.name, found)

    def _steps(self, at: Places, steps: Sequence[Step]) -> list[Step]:
        """With numbers in the world, in place of names and frames."""
        if not (isinstance(steps, Sequence) and all(isinstance(step, Step) for step in steps)):
            raise InputError("give a list of steps, each a Joint, a Line or an Arc")
        placed = [replace(step, goal=at.goal(self.name, step.goal)) for step in steps]
        return [
            replace(step, via=self._pose_at(at, step.via)) if isinstance(step, Arc) else step
            for step in placed
        ]

    def _go(self, plan: Callable[[Situation, Places], Waypoints]) -> None:
        session, names = self._session, self._limb.joints
        with session.command(self.name) as link:
            self._leave_mode()
            self._renew()
            places = session.places()
            measured, end = [places.joints[joint] for joint in names], self._last_end
            if end is not None and np.abs(end - measured).max() < _STILL_THERE:
                # From the command, so that the encoders' noise does not add up over relative moves.
                places.joints.update(zip(names, end.tolist(), strict=True))
            joints = {a.name: [places.joints[j] for j in a.joints] for a in link.cell.all_limbs}
            now = Situation(joints, link.safety().closed_stations, session.held, self._touching)
            try:
                waypoints = plan(now, places)
            except RefusedError as error:
                raise NoPathError(str(error)) from None
            link.clock.check()
            link.require_no_stop()
            self._last_end = None
            link.follow(self.name, waypoints)
            self._last_end = end = waypoints.positions[-1]
            link.clock.wait(lambda: np.abs(self.joints() - end).max() < _ARRIVED, _SETTLING)


def _signal(name: str) -> str:
    try:
        if checked_signal(str(name)):
            return name
    except ValueError as error:
        raise InputError(str(error)) from None
    raise InputError("give the signal's name")
