"""The speeds that the interlock permits with a person near, asked of the interlock's own parts."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from hrc_cell.cell.load import Cell, build_with, cell_path
from hrc_cell.cell.safety import PowerAndForce
from hrc_cell.cell.schema import CellFile
from hrc_cell.errors import InputError
from hrc_cell.safety.contact import REGIONS, region_speed
from hrc_cell.safety.distances import intrusion_distance, reaction_time
from hrc_cell.safety.fleet import Fleet
from hrc_cell.safety.interlock import CONTACT_SCALE
from hrc_cell.safety.separation import SCALES
from hrc_cell.safety.stopping import stopping_time
from hrc_cell.settings import load_settings
from hrc_cell.studies.economics.formulas import Origin, Working
from hrc_cell.studies.economics.worksheet import Cobot, Industrial

_FARTHEST, _DIRECTIONS = 100.0, 24
_CORE: Origin = "safety core"


class Slowed(NamedTuple):
    """Speed and separation monitoring, with the arm at home. Distances are from its base, in m."""

    speed: float
    """m/s of any point of the arm."""
    distance: float
    """At which that holds."""
    close: float
    """Within this it stops, or goes on at the collaborative speed."""
    far: float
    """Beyond this it has its full speed."""


def planned_cell(option: Industrial, payload: float, *, may_touch: bool) -> Cell:
    """The option's cell, with the simulator as its driver and contact as the worksheet says."""
    path = cell_path(option.cell or "")
    settings = load_settings(path, CellFile, "cell file")
    own, limiting = settings.safety.power_and_force, None
    if (
        isinstance(option, Cobot)
        and may_touch
        and (own or option.body_regions or option.measured_speed)
    ):
        own = own or PowerAndForce(body_regions=["hand"])  # Replaced, or else never looked at.
        limiting = PowerAndForce(
            body_regions=option.body_regions or own.body_regions,
            can_clamp=own.can_clamp if option.can_clamp is None else option.can_clamp,
            payload=max(own.payload, payload),
            measured_speed=option.measured_speed or own.measured_speed,
        )

    def built(power_and_force: PowerAndForce | None) -> Cell:
        safety = settings.safety.model_copy(update={"power_and_force": power_and_force})
        replaced = {"robot": option.robot or "", "driver": "sim"}
        return build_with(settings.model_copy(update={"safety": safety}), str(path), replaced)

    cell = built(None)
    if isinstance(option, Cobot) and not all(view.robot.collaborative for view in cell.views):
        raise InputError(f"a robot of {Path(path).name} is no cobot. Choose another 'robot'.")
    if limiting and option.simulate and not settings.safety.separation:
        raise InputError(f"{path}: to work beside a person, a cobot needs 'safety.separation'.")
    return built(limiting) if limiting else cell


def separation_speed(cell: Cell, distance: float | None, sheet: Working) -> Slowed | None:
    """None if the cell has no `separation`."""
    safety, fleet = cell.settings.safety, Fleet(cell)
    if safety.separation is None:
        return None
    around = np.exp(2j * np.pi * np.arange(_DIRECTIONS) / _DIRECTIONS)

    def scale_at(reach: float) -> float:
        places = complex(*cell.arm.base.xyz[:2]) + reach * around
        return fleet.allow(np.column_stack([places.real, places.imag, 0 * places.real])).speed_scale

    def edge(scale: float) -> float:
        low, high = 0.0, _FARTHEST
        while high - low > 1e-3:
            middle = (low + high) / 2
            low, high = (low, middle) if scale_at(middle) >= scale else (middle, high)
        return high

    close, far = edge(CONTACT_SCALE if fleet.contact_speed else float(SCALES[0])), edge(1.0)
    given, distance = distance, distance or (close + far) / 2
    if not (close <= distance < far and (speed := fleet.link_speed(scale := scale_at(distance)))):
        if given is None:  # Such as beside another robot.
            return None
        raise InputError(
            f"'separation_distance' is {distance:g} m, and the robot is slowed only from "
            f"{close + 0.005:.2f} to {far - 0.005:.2f} m. Give a distance between those, or none."
        )
    sheet.known |= {"s": scale, "v_max": speed / scale, "v_h": safety.separation.person_speed}
    sheet.known |= {
        "T_r": max(reaction_time(scanner, safety) for scanner in safety.scanners),
        "T_s": max(stopping_time(view, scale) for view in cell.views),
        "CZ": safety.separation.robot_uncertainty
        + max(intrusion_distance(one.pose.xyz[2]) + one.tolerance for one in safety.scanners),
    }
    k = sheet.known
    meaning = f"Speed with a person {distance:.2f} m from the base"
    sheet.add("S_SSM = {s} * {v_max}", meaning, speed, "m/s", _CORE)
    needed = (k["v_h"] + speed) * (k["T_r"] + k["T_s"]) + k["CZ"]
    formula = "S_p = ({v_h} + {S_SSM}) * ({T_r} + {T_s}) + {CZ}"
    meaning = "Bound on the separation distance; a link that cannot reach so far needs less"
    sheet.add(formula, meaning, needed, "m", _CORE)
    return Slowed(speed, distance, close, far)


def estimated_contact_speed(cell: Cell, sheet: Working) -> float:
    """For a cell with `power_and_force`: that of the body region which allows least."""
    limiting, fleet = cell.settings.safety.power_and_force, Fleet(cell)
    if limiting is None:
        raise InputError("the cell has no 'safety.power_and_force'.")
    masses = [
        (fleet.watch(view.arm.name).envelope.moving_mass, sum(t.mass for t in view.arm.tools))
        for view in cell.views
    ]
    speed, name, (moving, tool) = min(
        (region_speed(name, limiting, *both), name, both)
        for name in limiting.body_regions
        for both in masses
    )
    region, arm = REGIONS[name], (moving - tool) / 2 + tool + limiting.payload
    sheet.known |= {"M": moving - tool, "m_T": tool, "m_L": limiting.payload, "m_H": region.mass}
    sheet.known |= {"F": region.force, "k": region.stiffness}
    sheet.add("m_R = {M} / 2 + {m_T} + {m_L}", "Mass that hits", arm, "kg", _CORE)
    reduced = 1 / (1 / region.mass + 1 / arm)
    sheet.add("mu = 1 / (1 / {m_H} + 1 / {m_R})", "Reduced mass", reduced, "kg", _CORE)
    formula = f"S_CS = {'' if limiting.can_clamp else '2 * '}{{F}} / sqrt({{mu}} * {{k}})"
    meaning = f"Collaborative speed, for the {name.replace('_', ' ')}"
    sheet.add(formula, meaning, speed, "m/s", _CORE)
    return speed
