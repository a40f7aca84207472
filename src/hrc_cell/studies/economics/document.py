"""The comparison as plain data, for `--json`."""

from typing import Any

from hrc_cell.studies.economics import model
from hrc_cell.studies.economics.comparison import Comparison
from hrc_cell.studies.economics.gaps import PHASES
from hrc_cell.studies.economics.options import COBOT, MANUAL

_UNITS = {
    "mixed_cycle_time": "_s",
    "cycle_time": "_s",
    "piece_time": "_s",
    "payback": "_years",
    "discounted_payback": "_years",
}


def document(comparison: Comparison) -> dict[str, Any]:
    """An option that cannot be worked out has no `net_present_value`."""
    station, options = comparison.station, dict[str, dict[str, Any]]()
    options[MANUAL] = {"eligible": True}
    if station:
        options[MANUAL] |= _with_units(model.by_hand(station)._asdict())
        options[MANUAL] |= {"cycle_time_s": station.manual_time, "net_present_value": 0.0}
    for name, option in comparison.options.items():
        options[name] = {
            "eligible": not (name == COBOT and comparison.no_contact),
            "speeds_m_s": option.speeds,
            "sources": option.sources,
            "shift": option.measured and option.measured._asdict(),
        }
        if station and (robot := option.robot):
            options[name] |= _with_units(model.evaluate(station, robot)._asdict()) | {
                "interaction": robot.interaction,
                "shares": robot.shares,
                "cycle_times_s": dict(robot.cycle_times),
                "investment": robot.investment,
                "cash_out": robot.running_cost,
                "cash_flows": [flow for flow, _ in model.cash_flows(station, robot)],
                "sensitivity": model.sensitivity(station, robot),
            }
    for name, value in comparison.cautious_values.items():
        options[name]["net_present_value_if_slower"] = value
    for name, formulas in comparison.formulas.items():
        options[name]["formulas"] = [formula._asdict() for formula in formulas]
    gaps = comparison.gaps
    return {
        "best": comparison.best,
        "best_if_slower": comparison.rival or comparison.best,
        "currency": comparison.worksheet.currency,
        "contact_ruled_out": comparison.no_contact or None,
        "options": options,
        "break_even": [
            {
                "options": one.options,
                "better_without_interaction": one.better_without_interaction,
                "crossings": [
                    {"interaction": at, "better_above": who} for at, who in one.crossings
                ],
            }
            for one in comparison.break_evens
        ],
        "missing": {p: [gap._asdict() for gap in gaps if gap.phase == p] for p in PHASES},
        "notes": comparison.notes,
    }


def _with_units(values: dict[str, Any]) -> dict[str, Any]:
    return {key + _UNITS.get(key, ""): value for key, value in values.items()}
