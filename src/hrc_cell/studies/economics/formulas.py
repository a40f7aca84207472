"""Each formula in symbols, and again with its numbers."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from hrc_cell.studies.economics.model import ENDLESS, Robot, Station, by_hand, evaluate, loss_each
from hrc_cell.studies.shift.tally import COLLABORATIVE, FULL_SPEED, MOVING, SEPARATION, STOPPED

Origin = Literal["reconstructed", "added", "textbook", "safety core"]
ORIGINS: Mapping[Origin, str] = {
    "reconstructed": "the paper names the quantity and what enters it; the formula is ours",
    "added": "not in the paper",
    "textbook": "ordinary investment appraisal",
    "safety core": "as the interlock has it, after ISO/TS 15066 from secondary sources",
}
SYMBOLS = {
    "C, W": "Labour cost and working hours, a year",
    "VC, N, S_n": "Value of a workpiece, batches wanted a year, and workpieces in a batch",
    "ET_M, t_P": "Time of all manual steps, and of those that stay with the person",
    "c_M, c": "Changeover between batches, by hand and with the robot",
    "alpha, k_*": "Share of the time with somebody near, and the part of that in each mode",
    "FS, SSM, CS": "Full speed, speed and separation monitoring, collaborative speed",
    "I_0, COF, L": "Investment, running cost a year, and residual value",
    "T, i": "Years of use, and interest",
    "l, t_d": "Way of the tool in a cycle, and the time with no motion",
    "s, v_max": "Speed scale that the interlock grants, and the link speed at scale 1",
    "v_h, T_r, T_s, CZ": "Walking speed, reaction and stopping time, reach plus tolerances",
    "M, m_T, m_L": "Mass of the moving links, the tool and the workpiece",
    "F, k, m_H": "Permitted force, stiffness and mass of the body region",
}
TAGS = {FULL_SPEED: "FS", SEPARATION: "SSM", COLLABORATIVE: "CS", STOPPED: "stop"}
MONEY, MONEY_A_YEAR = "money", "money/year"


class Formula(NamedTuple):
    """`numbers` is `symbols` with the values put in."""

    symbol: str
    meaning: str
    symbols: str
    numbers: str
    value: float
    unit: str
    origin: Origin


class Working:
    """Formulas one below the other; each may use the symbols of those above."""

    def __init__(self, **known: float) -> None:
        self.known = known
        self.lines: list[Formula] = []

    def add(
        self, equation: str, meaning: str, value: float, unit: str, origin: Origin = "reconstructed"
    ) -> None:
        """`equation` is such as "v = {s} / {t}"."""
        symbol, _, template = equation.partition(" = ")
        symbols = template.format_map({name: name for name in self.known})
        values = {name: f"({plain(v)})" if v < 0 else plain(v) for name, v in self.known.items()}
        numbers = template.format_map(values)
        self.lines.append(Formula(symbol, meaning, symbols, numbers, value, unit, origin))
        self.known[symbol] = value


def plain(value: float) -> str:
    """To six digits or its whole part, as a calculator takes it."""
    if abs(value) >= ENDLESS * (1 - 1e-9):
        return "inf"
    return f"{value:.0f}" if abs(value) >= 1e5 else f"{value + 0.0:.6g}"


def of_manual_work(station: Station) -> Working:
    """The baseline."""
    manual, s = by_hand(station), station
    sheet = Working(C=s.labour_cost, W=s.hours, VC=s.value, N=s.batches, S_n=s.batch_size)
    sheet.known |= {"ET_M": s.manual_time, "c_M": s.manual_changeover, "t_P": s.left_time}
    sheet.known |= {"T": s.years, "i": s.interest}
    add = sheet.add
    add("t_M = {ET_M} + {c_M} / {S_n}", "Time a workpiece", manual.piece_time, "s", "added")
    add("O_M = min({N} * {S_n}, 3600 * {W} / {t_M})", "Output", manual.output, "a year")
    add("H_M = {O_M} * {t_M} / 3600", "Operator's time", manual.labour_hours, "h/year")
    return sheet


def of_a_robot(station: Station, robot: Robot) -> list[Formula]:
    """Against that baseline."""
    sheet, r, shares = (
        Working(**of_manual_work(station).known),
        evaluate(station, robot),
        robot.shares,
    )
    sheet.known |= {"alpha": robot.interaction, "c": robot.changeover, "I_0": robot.investment}
    sheet.known |= {"COF": robot.running_cost, "L": robot.residual_value}
    sheet.known |= {f"ET_{TAGS[mode]}": time for mode, time in robot.cycle_times.items()}
    add = sheet.add
    add("p_FS = 1 - {alpha}", "Share at full speed", shares[FULL_SPEED], "")
    for mode, words in (
        (SEPARATION, "slowed"),
        (COLLABORATIVE, "collaborative"),
        (STOPPED, "stopped"),
    ):
        if shares[mode]:
            tag = TAGS[mode]
            sheet.known[f"k_{tag}"] = robot.near[mode]
            add(f"p_{tag} = {{alpha}} * {{k_{tag}}}", f"Share {words}", shares[mode], "")
    rates = " + ".join(f"{{p_{TAGS[m]}}} / {{ET_{TAGS[m]}}}" for m in MOVING if shares[m]) or "0"
    add(f"ET_mix = 1 / ({rates})", "Mixed cycle time", r.mixed_cycle_time, "s")
    add("ET = max({ET_mix}, {t_P})", "Cycle, with the manual steps", r.cycle_time, "s", "added")
    add("t = {ET} + {c} / {S_n}", "Time a workpiece", r.piece_time, "s", "added")
    add("O = min({N} * {S_n}, 3600 * {W} / {t})", "Output", r.output, "a year")
    add("dO = {O} - {O_M}", "Change in output", r.output_change, "a year")
    tending = "max({alpha} * {ET}, {t_P}) + {c} / {S_n}"
    add(f"H = {{O}} * ({tending}) / 3600", "Operator's time", r.labour_hours, "h/year")
    add("LRG = 1 - {H} / {H_M}", "Labour release", r.labour_release, "")
    if fewer := r.output_change < 0:
        loss = "VL = max({VC}, {C} * {t_M} / (3600 * {W}))"
        add(loss, "Loss for a workpiece fewer than today", loss_each(station), MONEY, "added")
    cash_in = "CIF = {LRG} * {C} * {H_M} / {W} + {dO} * " + ("{VL}" if fewer else "{VC}")
    add(cash_in, "Cash in", r.cash_in, MONEY_A_YEAR)
    add("CF = {CIF} - {COF}", "Cash flow", r.cash_flow, MONEY_A_YEAR, "textbook")
    annuity = "(1 - (1 + {i})^-{T}) / {i}" if station.interest else "{T}"
    add(f"a = {annuity}", "Present value of 1 a year", r.annuity, "", "textbook")
    value = "NPV = -{I_0} + {CF} * {a} + {L} / (1 + {i})^{T}"
    add(value, "Net present value", r.net_present_value, MONEY, "textbook")
    if r.payback is not None:
        add("PB = {I_0} / {CF}", "Payback", r.payback, "years", "textbook")
    if r.discounted_payback is not None and station.interest:
        discounted = "PB_d = -ln(1 - {PB} * {i}) / ln(1 + {i})"
        add(discounted, "Payback with interest", r.discounted_payback, "years", "textbook")
    return sheet.lines
