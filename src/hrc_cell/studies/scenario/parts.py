"""Reads links, fixtures and toys from a valid document."""

import math

import numpy as np

from hrc_cell.robot.frames import Array, from_quaternion, transform
from hrc_cell.studies.scenario.document import Document, Element, label_of
from hrc_cell.studies.scenario.terms import Joint, Limit, Motor, Part, Sensor, Shape, Signal

_WATER = 1000.0
_DENSEST, _LARGEST, _FASTEST = 25_000.0, 100.0, 100.0
"""kg/m^3, m, and m/s or rad/s."""


def read_part(document: Document, element: Element, label: str = "") -> Part:
    """`label` is for one that has none."""
    joint = _joint(document, document.one(element, "JOINT"))
    shapes = tuple(_shape(document, s) for s in element.iterchildren("BOX", "SPHERE", "CYLINDER"))
    if element.tag in ("TOY", "FIXTURE") and not shapes:
        raise document.error(element, "it has no shape. Give it a <BOX>, <SPHERE> or <CYLINDER>.")
    return Part(
        label_of(element) or label,
        _pose(document, element),
        shapes,
        joint,
        tuple(_sensor(document, s, joint, bool(shapes)) for s in element.findall("SENSOR")),
        tuple(
            tuple(read_part(document, link) for link in chain.findall("LINK"))
            for chain in element.findall("LINKCHAIN")
        ),
        document.number(element, "bounce") if element.tag == "TOY" else 0.0,
        element.tag == "FIXTURE" and document.flag(element, "touchable"),
    )


def _position(document: Document, element: Element) -> Array:
    position = document.one(element, "POSITION")
    return np.array([document.number(position, name) for name in "xyz"])


def _pose(document: Document, element: Element) -> Array:
    turn, position = document.one(element, "QUATERNION"), _position(document, element)
    if not (angle := document.number(turn, "angle")):
        return transform(position)
    axis = np.array([document.number(turn, name) for name in ("ux", "uy", "uz")])
    if (length := math.hypot(*axis)) < 1e-9:
        raise document.error(turn, 'it has an angle and no axis. Give one, such as uz="1".')
    if abs(angle) > 6.3:
        raise document.error(turn, "the angle is more than a turn. <UNITS> says radians.")
    return from_quaternion(position, [*(axis / length * math.sin(angle / 2)), math.cos(angle / 2)])


def _axis(word: str) -> Array:
    return np.asarray(np.eye(3)["xyz".index(word[-1])] * (-1.0 if word[0] == "-" else 1.0))


def _shape(document: Document, element: Element) -> Shape:
    if element.tag == "BOX":
        size = tuple(document.number(element, name) / 2 for name in ("width", "depth", "length"))
        volume = 8 * math.prod(size)
    elif element.tag == "CYLINDER":
        size = document.number(element, "radius"), document.number(element, "length") / 2
        volume = 2 * math.pi * size[0] ** 2 * size[1]
    else:
        size = (document.number(element, "radius"),)
        volume = 4 / 3 * math.pi * size[0] ** 3
    units, density = document.units, document.number(element, "density", _WATER)
    if 2 * max(size) > _LARGEST:
        raise document.error(
            element, f"it is over {_LARGEST:g} m across. Lengths are in {units['length']}."
        )
    if density > _DENSEST:
        raise document.error(
            element, f"nothing is that dense. Densities are in {units['density']}."
        )
    if "mass" in element.attrib and "density" in element.attrib:
        raise document.error(element, "it has a mass and a density. Keep one.")
    colour = tuple(byte / 255 for byte in bytes.fromhex(document.word(element, "colour")[1:]))
    mass = document.number(element, "mass", density * volume)
    friction = document.number(element, "friction")
    return Shape(
        element.tag.lower(), size, _pose(document, element), mass, friction, colour or None
    )


def _joint(document: Document, element: Element) -> Joint | None:
    if element.getparent() is None:
        return None
    linear, start = document.flag(element, "linear"), document.number(element, "start")
    lower, upper = (_limit(document, element.find(tag)) for tag in ("LOWERLIMIT", "UPPERLIMIT"))
    if lower and upper and lower.at > upper.at:
        raise document.error(element, "its lower limit is above its upper one. Swap them.")
    if (lower and start < lower.at) or (upper and start > upper.at):
        raise document.error(element, "it starts beyond a limit. Give it a start between them.")
    return Joint(
        label_of(element),
        linear,
        _axis(document.word(element, "axis")),
        _position(document, element),
        start,
        document.number(element, "damping"),
        lower,
        upper,
        _motor(document, element.find("MOTOR"), linear),
        document.word(element, "follows"),
    )


def _limit(document: Document, element: Element) -> Limit | None:
    if element is None:
        return None
    return Limit(*(document.number(element, name) for name in ("range", "stiffness", "damping")))


def _joint_unit(quantity: str, linear: bool) -> str:
    units = {"position": ("rad", "m"), "speed": ("rad/s", "m/s"), "force": ("Nm", "N")}
    return units[quantity][linear]


def _motor(document: Document, element: Element, linear: bool) -> Motor | None:
    if element is None:
        return None
    mode = document.word(element, "mode")
    if mode == "force" and "maxspeed" in element.attrib:
        raise document.error(element, "a force has no maxspeed. Give the joint a damping.")
    return Motor(
        Signal(label_of(element), _joint_unit(mode, linear), "demand"),
        mode,
        document.number(element, "maxforce"),
        document.number(element, "maxspeed", _FASTEST),
    )


def _sensor(document: Document, element: Element, joint: Joint | None, solid: bool) -> Sensor:
    kind, axis = document.word(element, "type"), document.word(element, "axis")
    if axis and kind in ("slip", "speed"):
        raise document.error(element, f"a {kind} sensor has no axis. Remove it.")
    if not axis and kind in ("position", "speed"):
        if joint is None:
            fix = ", or an axis of the world" if kind == "position" else ""
            raise document.error(element, f"it has nothing to measure. Give its link a joint{fix}.")
        unit = _joint_unit(kind, joint.linear)
    elif not axis and kind in ("force", "slip") and not solid:
        raise document.error(element, "it has nothing to feel with. Give its link a shape.")
    else:
        unit = {"position": "m", "force": "N", "acceleration": "m/s^2", "slip": "m/s"}[kind]
    gain = document.number(element, "gain")
    return Sensor(
        Signal(label_of(element), unit if gain == 1 else f"{unit}*{gain:g}", kind),
        _pose(document, element),
        _axis(axis) if axis else None,
        document.number(element, "size", math.inf),
        gain,
        document.number(element, "noise"),
        document.flag(element, "logged"),
    )
