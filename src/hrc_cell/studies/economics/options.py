"""Gathers one robot's figures, each from the best source that it has, and says which that was."""

from dataclasses import replace
from itertools import pairwise

from hrc_cell.cell.load import Cell
from hrc_cell.studies.economics import speeds
from hrc_cell.studies.economics.formulas import TAGS, Working
from hrc_cell.studies.economics.gaps import Gap, gap_at
from hrc_cell.studies.economics.model import ENDLESS, Robot
from hrc_cell.studies.economics.worksheet import Cobot, Industrial, Worksheet
from hrc_cell.studies.shift.tally import (
    COLLABORATIVE,
    FULL_SPEED,
    MODES,
    MOVING,
    SEPARATION,
    STOPPED,
    Measured,
)

INDUSTRIAL, COBOT, MANUAL = "industrial", "cobot", "manual"
LABELS = {MANUAL: "Manual work", INDUSTRIAL: "Industrial robot", COBOT: "Cobot"}
GRIP_FORCE = 140.0
"""N: the most that the paper allows a cobot's gripper, after ISO/TS 15066."""
SLOWER = 3.0
"""How many times longer than estimated the motions may take. Simulated ones took 2 to 2.8."""
_POOR_FIT = 0.15


class Option:
    """Make it, measure its shift if it has one, and then `settle` it."""

    def __init__(self, worksheet: Worksheet, name: str, *, may_touch: bool) -> None:
        self.name, self._path, self._worksheet = name, f"planning.{name}", worksheet
        self.given: Industrial = getattr(worksheet.planning, name)
        self.touches = may_touch and name == COBOT
        """Whether it goes on when somebody is close."""
        self.sheet = Working()
        self.cell: Cell | None = None
        self.slowed: speeds.Slowed | None = None
        self.speeds: dict[str, float] = {}
        self.sources: dict[str, str] = {}
        """Of "shares", and of "MODE_speed" and "MODE_cycle_time"."""
        self.gaps: list[Gap] = []
        self.notes: list[str] = []
        self.measured: Measured | None = None
        self.robot: Robot | None = None
        """None while something is missing."""
        self._find_speeds()

    @property
    def can_be_simulated(self) -> bool:
        """Without a collaborative speed, a cobot would stop as the other robot does."""
        return self.given.simulate and (COLLABORATIVE in self.speeds or not self.touches)

    @property
    def cautious(self) -> Robot | None:
        """The robot with its estimated motions `SLOWER`. None if it has no estimate."""
        if self.robot is None or "estimated" not in self.sources.values():
            return None
        times, dwell = dict(self.robot.cycle_times), self.given.dwell
        for mode, time in times.items():
            if self.sources[f"{mode}_cycle_time"] == "estimated":
                times[mode] = dwell + SLOWER * (time - dwell)
        return replace(self.robot, cycle_times=times)

    def settle(self) -> None:
        """What is given counts first, then what is measured, and last an estimate."""
        given, shares = self.given, self._shares()
        times = self._cycle_times()
        for key in ("investment", "running_cost"):
            if getattr(given, key) is None:
                self.gaps.append(gap_at(given, self._path, key, needed=True))
        interaction, near = shares or (0.5, {SEPARATION: 0.5, self._close: 0.5})
        for mode in MOVING:
            weight = 1 - interaction if mode == FULL_SPEED else interaction * near.get(mode, 0.0)
            if mode not in times and (mode == FULL_SPEED or near.get(mode)):
                how = "Give it, or measure it" + (
                    "." if mode == FULL_SPEED else ", or give 'path_length' and a permitted speed."
                )
                self.gaps.append(Gap(f"{self._path}.cycle_times.{mode}", how, weight > 0))
        if any(gap.needed for gap in self.gaps):
            return
        by_hand = self._worksheet.analysis.production.changeover
        changeover = by_hand if given.changeover is None else given.changeover
        money = given.investment or 0.0, given.running_cost or 0.0, given.residual_value
        self.robot = Robot(interaction, near, times, changeover, *money)

    @property
    def _close(self) -> str:
        return COLLABORATIVE if self.touches else STOPPED

    def _find_speeds(self) -> None:
        given, limiting = self.given, None
        if given.cell:
            mass = self._worksheet.analysis.workpiece.mass or 0.0
            self.cell = speeds.planned_cell(given, mass, may_touch=self.touches)
            limiting = self.cell.settings.safety.power_and_force
            self.slowed = speeds.separation_speed(self.cell, given.separation_distance, self.sheet)
        else:
            self.gaps.append(gap_at(given, self._path, "cell", needed=False))
        if self.slowed:
            self._note_speed(SEPARATION, self.slowed.speed, "safety core")
        if not (isinstance(given, Cobot) and self.touches):
            return
        if measured := given.measured_speed or (limiting and limiting.measured_speed):
            self._note_speed(COLLABORATIVE, measured, "measured")
        else:
            self.gaps.append(gap_at(given, self._path, "measured_speed", needed=False))
            if self.cell and limiting:
                estimate = speeds.estimated_contact_speed(self.cell, self.sheet)
                self._note_speed(COLLABORATIVE, estimate, "safety core")
            else:
                self.gaps.append(gap_at(given, self._path, "body_regions", needed=given.simulate))
        if given.grip_force is None:
            self.gaps.append(gap_at(given, self._path, "grip_force", needed=False))
        elif given.grip_force > GRIP_FORCE:
            self.notes.append(
                f"its gripper's {given.grip_force:g} N are more than the {GRIP_FORCE:g} N that may "
                "clamp a hand. Lower the force, and hold the workpiece by its form."
            )

    def _note_speed(self, mode: str, speed: float, source: str) -> None:
        self.speeds[mode], self.sources[f"{mode}_speed"] = speed, source
        self.sheet.known[f"S_{TAGS[mode]}"] = speed

    @property
    def _measured_by(self) -> str:
        return "simulated" if self.given.simulate else "recorded"

    def _shares(self) -> tuple[float, dict[str, float]] | None:
        own, common = self.given.interaction, self._worksheet.planning.interaction
        interaction, close = common.share, common.close
        near = None if close is None else {SEPARATION: 1 - close, self._close: close}
        self.sources["shares"] = "given"
        if self.measured:
            self.sources["shares"], seconds = self._measured_by, dict(self.measured.seconds)
            if not self.touches and seconds[COLLABORATIVE]:
                self.notes.append("the recorded time at the collaborative speed counts as stopped.")
                seconds[STOPPED] += seconds.pop(COLLABORATIVE)
            if nearby := sum(seconds.get(mode, 0.0) for mode in MODES[1:]):
                near = {mode: seconds.get(mode, 0.0) / nearby for mode in MODES[1:]}
            else:
                self.notes.append(f"nobody came near it in the {self._measured_by} shift.")
            interaction = min(nearby / self.measured.duration, 1.0)
        if own.share is not None:
            interaction, self.sources["shares"] = own.share, "given"
        if own.close is not None:
            near = {SEPARATION: 1 - own.close, self._close: own.close}
        if interaction is not None and (near or not interaction):
            return interaction, near or {}
        if not self.given.simulate:
            missing = {"share": interaction, "close": near}
            for key in (key for key, value in missing.items() if value is None):
                self.gaps.append(gap_at(common, "planning.interaction", key, needed=True))
        return None

    def _cycle_times(self) -> dict[str, float]:
        given, sheet, times = self.given, self.sheet, dict[str, float]()
        rates, shift = self.measured.rates if self.measured else {}, self._worksheet.planning.shift
        if given.simulate and not (shift.poses or shift.script):  # That cycle is not the user's.
            rates = {}
            self.gaps.append(gap_at(shift, "planning.shift", "poses", needed=False))
            self.notes.append("'planning.shift' has no 'poses', so it gives only the shares.")
        for mode in MOVING if self.touches else MOVING[:2]:
            tag, key = TAGS[mode], f"{mode}_cycle_time"
            if time := getattr(given.cycle_times, mode):
                times[mode], self.sources[key] = time, "given"
            elif self.measured and mode in rates:
                times[mode], self.sources[key] = (
                    1 / max(rates[mode], 1 / ENDLESS),
                    self._measured_by,
                )
                if rates[mode] * self.measured.seconds[mode] < 1:
                    self.notes.append(
                        f"ET_{tag} rests on {self.measured.seconds[mode]:.1f} s in that mode, "
                        "which is less than one cycle. A longer shift would make it surer."
                    )
            elif given.path_length and mode in self.speeds and FULL_SPEED in times:
                moving = max(times[FULL_SPEED] - given.dwell, given.path_length / self.speeds[mode])
                times[mode], self.sources[key] = given.dwell + moving, "estimated"
                sheet.known |= {"ET_FS": times[FULL_SPEED], "t_d": given.dwell}
                sheet.known["l"] = given.path_length
                formula = f"ET_{tag} = {{t_d}} + max({{ET_FS}} - {{t_d}}, {{l}} / {{S_{tag}}})"
                sheet.add(formula, "Cycle time at that speed, at best", times[mode], "s", "added")
        self._judge_the_sources()
        for freer, mode in pairwise(times):
            if times[mode] < 0.99 * times[freer]:
                self.notes.append(
                    f"ET_{TAGS[mode]} is shorter than ET_{TAGS[freer]}, as if a person who comes "
                    "nearer sped it up. See that both are of the same task."
                )
        return times

    def _judge_the_sources(self) -> None:
        measured, sources = self.measured, self.sources
        if measured and not measured.workpieces:
            self.notes.append("the bag counts no workpieces. Give 'cycle_pose' or 'cycle_topic'.")
        elif measured and not measured.rates:
            self.notes.append("the shift has too few cycles to tell its modes apart. Lengthen it.")
        elif measured and measured.misfit > _POOR_FIT:
            self.notes.append(
                f"its cycles differ by {100 * measured.misfit:.0f} % from what their modes "
                "explain, so the cycle time of each mode and the break-even share are rough."
            )
        if sources["shares"] == "simulated" and not self._worksheet.planning.shift.route:
            self.notes.append(
                "'planning.shift' has no 'route', so its shares are those of the cell's "
                "'sim.visitor'. Give the operator's round, and the time 'away'."
            )
        fixed = sources.get("collaborative_cycle_time") in ("given", "recorded")
        if fixed and sources.get("collaborative_speed") == "measured":
            self.notes.append(
                f"ET_CS is {sources['collaborative_cycle_time']}, so the measured speed does not "
                "change it. See that it was timed at that speed."
            )
