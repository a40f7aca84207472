"""What a run showed: its events, its penetration and rest, and what became of the ball."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hrc_cell.mechanisms.finger.anatomy import BALL, GROUND, Anatomy, Postures
from hrc_cell.mechanisms.finger.distances import penetration
from hrc_cell.mechanisms.finger.simulation import Run
from hrc_cell.robot.frames import Array
from hrc_cell.studies.finger.rating import Rating, on_ground, pressure, rate
from hrc_cell.studies.finger.statics import Pinch, imbalance, simulated_pinch, solve_pinch

AT_REST = 1e-8
"""m/s"""
REST_SHARE = 0.1
"""The last part of a run, in which its rest is judged."""
MOST_EVENTS = 100
_SLIPPING = 1e-3
"""m/s, of a ball that no longer counts as held."""
_SLACK, _LYING = 1e-6, 1e-9
"""m"""


class Event(NamedTuple):
    """It happened within the step that ends at `row`."""

    row: int
    what: str


@dataclass(frozen=True)
class Verdict:
    """Penetration and balance are judged apart from the solver."""

    run: Run
    penetration: Array
    speeds: Array
    events: list[Event]
    held: bool
    rating: Rating | None
    pinches: tuple[Pinch, Pinch] | None
    """The closed form and the run's end, where the closed form applies."""

    @property
    def rest_speed(self) -> float:
        """The greatest speed of any point in the last part of the run, m/s."""
        return float(last_part(self.speeds).max())

    @property
    def rests_from(self) -> float | None:
        """The time from which nothing moves. None if something does in the last part."""
        if self.rest_speed > AT_REST:
            return None
        moving = np.flatnonzero(self.speeds > AT_REST)
        return self.run.time_at(moving[-1] + 1) if len(moving) else 0.0

    @property
    def outcome(self) -> str:
        """In the words of a scenario's `expect`."""
        return "held" if self.held else "lost"

    @property
    def problems(self) -> list[str]:
        """Why the run has failed, if it has."""
        found, failed, expected = [], self.run.unconverged, self.run.anatomy.scenario.expect
        if failed:
            found.append(
                f"{len(failed)} of the steps did not converge, the first at {failed[0]:.4g} s, "
                "so do not trust what follows it. Try a shorter 'step'."
            )
        if expected and expected != self.outcome:
            found.append(f"The ball is {self.outcome}, but the scenario has 'expect: {expected}'.")
        return found

    def summary(self) -> dict[str, Any]:
        """For JSON."""
        run, rating = self.run, self.rating
        grasp = rating and {
            "time_s": run.time_at(rating.row),
            "contacts": rating.contacts,
            "squeeze_n": rating.squeeze,
            "squeeze_needed_n": rating.needed,
            **rating.quality._asdict(),
        }
        return {
            "completed": not self.problems,
            "problems": self.problems,
            "scheme": run.scheme,
            "step_s": run.anatomy.scenario.step,
            "asked_step_s": run.asked_step,
            "split_steps": run.split,
            "unconverged_steps": len(run.unconverged),
            "ball": self.outcome,
            "ball_moved_m": (run.postures.ball[-1] - run.postures.ball[0]).tolist(),
            "angles_rad": run.postures.angles[-1].tolist(),
            "penetration_m": float(self.penetration.max()),
            "rest_speed": self.rest_speed,
            "rests_from_s": self.rests_from,
            "imbalance_n": None if self.rests_from is None else imbalance(run),
            "most_slack_m": float(run.slack.max()),
            "events": [{"time_s": run.time_at(row), "what": what} for row, what in self.events],
            "contacts": [
                {
                    "between": [one.first, one.second],
                    "point_m": one.point.tolist(),
                    "force_n": one.force.tolist(),
                    "normal_force_n": pressure(one),
                }
                for one in run.touches[-1]
            ],
            "grasp": grasp,
            "statics": self.pinches
            and {"closed_form": self.pinches[0]._asdict(), "simulated": self.pinches[1]._asdict()},
        }


def judge(run: Run) -> Verdict:
    """Everything that is said of a run."""
    speeds = point_speeds(run.anatomy, run.rates, run.ball_spins)
    held = _is_held(run)
    solved, simulated = solve_pinch(run.anatomy), simulated_pinch(run)
    return Verdict(
        run,
        penetration(run.anatomy, run.postures),
        np.maximum(speeds, np.abs(run.slider_speed)),
        _events(run),
        held,
        rate(run, held),
        (solved, simulated) if solved and simulated else None,
    )


def point_speeds(anatomy: Anatomy, rates: Postures, ball_spins: Array) -> Array:
    """At each moment, a speed that no point of a finger or of the ball exceeds, in m/s."""
    fingers = (np.abs(rates.angles) @ anatomy.reaches).max(axis=1) + np.abs(rates.lift)
    rim = anatomy.scenario.ball.radius * np.linalg.norm(ball_spins, axis=1)
    return np.asarray(np.maximum(fingers, np.linalg.norm(rates.ball, axis=1) + rim))


def last_part(rows: Array) -> Array:
    """Those in which rest is judged."""
    return rows[-max(round(REST_SHARE * len(rows)), 1) :]


def _is_held(run: Run) -> bool:
    """Pressed by a finger, not slipping, and for a gripper off the ground."""
    pressed = any(one.second == BALL and not on_ground(one) for one in run.touches[-1])
    slip = np.linalg.norm(run.rates.ball[-1] - [0, 0, run.rates.lift[-1]])
    left_lying = run.anatomy.scenario.palm and _is_lying(run, -1)
    return bool(pressed and not left_lying and slip < _SLIPPING)


def _is_lying(run: Run, row: int) -> bool:
    """By its height, since the ground need not bear a force."""
    return bool(run.postures.ball[row, 2] < run.anatomy.scenario.ball.radius + _LYING)


def _events(run: Run) -> list[Event]:
    """When a contact begins or ceases to bear a force."""
    names, events = run.anatomy.names, []
    before: dict[str, str] = {}
    for row, touches in enumerate(run.touches):
        now = {
            f"{one.second} meets {one.first}": f"{one.second} leaves {one.first}" for one in touches
        }
        if _is_lying(run, row):
            now[f"{BALL} meets {GROUND}"] = f"{BALL} leaves {GROUND}"
        for index in np.flatnonzero(run.stops[row]):
            now[f"the notch before {names[index]} closes"] = (
                f"the notch before {names[index]} opens"
            )
        if run.slack[row].max() > _SLACK:
            now["the cable goes slack"] = "the cable is taut again"
        if row > 1:  # What bears a force in the first step has touched from the start.
            events += [Event(row, begins) for begins in now if begins not in before]
            events += [Event(row, ends) for begins, ends in before.items() if begins not in now]
        before = now
    if (more := len(events) - MOST_EVENTS) > 1:
        events[MOST_EVENTS:] = [Event(events[MOST_EVENTS].row, f"{more} more events, not listed")]
    return events
