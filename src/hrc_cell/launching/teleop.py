"""The nodes of a teleoperation, and the checks of its launch arguments."""

from collections.abc import Mapping

from hrc_cell.cell.load import Cell
from hrc_cell.cell.teleop import ROLES, Teleop, roles_of, with_stations
from hrc_cell.errors import InputError
from hrc_cell.launching.arguments import LINK_ARGUMENTS, NodePlan, link_value, truth_value
from hrc_cell.teleop.words import OF_THE_NODES, Flaws


def teleop_of(cell: Cell) -> Teleop:
    """The cell's group."""
    if (settings := with_stations(cell.settings)) is None:
        raise InputError("the cell file has no 'teleop' group. Add one, as in teleop_pair.")
    return settings


def roles_here(settings: Teleop, side: str) -> list[str]:
    """Those of the cell file, or the one that the argument `side` names."""
    roles = [role for role in ROLES if getattr(settings, role)]
    if not side:
        return roles
    if side not in ROLES or len(roles) < 2 or not (settings.leader and settings.leader.device):
        raise InputError(
            f"side:={side[:80]} must be leader or follower, for a cell whose follower is led by a "
            "device. For two arms on two hosts, give each a cell file with its own side."
        )
    return [side]


def flaws_of(cell: Cell, given: Mapping[str, str]) -> Flaws:
    """The simulated link that the arguments ask for."""
    values = [link_value(key, given.get(key, "")) for key in LINK_ARGUMENTS]
    flaws, settings = Flaws(values[0] / 1e3, values[1] / 1e3, values[2]), teleop_of(cell)
    if any(flaws) and (settings.virtual or not cell.arm.simulated):
        why = "a virtual world has no link" if settings.virtual else "this cell is real"
        raise InputError(f"the link cannot be given a delay, jitter or loss: {why}.")
    if flaws.jitter > min(settings.jitter, flaws.round_trip):
        raise InputError(
            f"a jitter of {values[1]:g} ms is more than the round trip, or than the "
            f"{1e3 * settings.jitter:g} ms of 'teleop.jitter'. Lower it, or raise those."
        )
    if flaws.round_trip + flaws.jitter + OF_THE_NODES > settings.max_round_trip and any(flaws):
        raise InputError(
            f"a round trip of {values[0]:g} ms, with its jitter and the nodes' own time, is more "
            f"than the {settings.max_round_trip:g} s of 'teleop.max_round_trip'. Raise that."
        )
    return flaws


def teleop_nodes(
    cell: Cell, given: Mapping[str, str], namespace: str, shared: Mapping[str, str]
) -> list[NodePlan]:
    """The teleop node, and the scripted operator if `given` has that argument and wants one."""
    settings = teleop_of(cell)
    roles = roles_here(settings, given.get("side", ""))
    flaws_of(cell, given)
    _check_sides(cell, settings, roles)
    own = {key: given[key] for key in ("side", *LINK_ARGUMENTS) if given.get(key)}
    nodes = [NodePlan("teleop", namespace, {**shared, **own})]
    unfit, wanted = unfit_for_a_script(cell, roles), given.get("operator", "false")
    if (not unfit) if wanted == "auto" else truth_value("operator", wanted):
        if unfit:
            raise InputError(f"operator:=true is refused: {unfit}.")
        nodes.insert(0, NodePlan("teleop_operator", namespace, shared, optional=True))
    return nodes


def _check_sides(cell: Cell, settings: Teleop, roles: list[str]) -> None:
    """What a node would refuse later."""
    from hrc_cell.control.translate import Translator
    from hrc_cell.teleop.specs import spec_of

    for view in cell.views:
        for role, name in roles_of(settings, view.limbs).items():
            spec_of(settings, role, Translator(view, view.limb(name)), view.robot.home)
    if settings.haptics and "leader" in roles:
        from hrc_cell.haptics.scene import stock_of

        stock_of(settings.haptics)
    if settings.world and (leader := settings.leader):
        from hrc_cell.teleop.partners import make_partner

        dt = cell.view(leader.arm).robot.period if leader.arm else 1 / leader.device_rate
        try:
            make_partner(settings.model_copy(update={"haptics": None}), "leader", dt)
        except InputError as error:
            raise InputError(f"'teleop.world': {error}") from None


def unfit_for_a_script(cell: Cell, roles: list[str]) -> str:
    """Why no scripted operator can work in this cell."""
    settings = teleop_of(cell)
    if not cell.arm.simulated:
        return "a script drives only simulated arms"
    if roles != list(ROLES) and not settings.virtual:
        return "a script needs both sides in its own cell"
    if settings.gamepad.topic.startswith("/"):
        return "another cell may listen to the gamepad's absolute topic"
    in_browser = "browser" in (settings.deadman_source, settings.leader and settings.leader.device)
    return "a script does not work the browser" if in_browser else ""
