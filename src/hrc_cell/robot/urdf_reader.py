"""URDF text to a checked `Tree`. Tags for other programs (gazebo, ros2_control...) are ignored."""

import math
import re
from dataclasses import replace
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from hrc_cell.errors import InputError
from hrc_cell.robot.frames import Array, transform
from hrc_cell.robot.tree import Inertial, Joint, Link, Mimic, Shape, Tree

MAX_URDF_BYTES = 8 * 2**20
MAX_LINKS = 2000
"""Enough for a whole cell, in which each fixture and frame is a link too."""
_JOINT_KINDS = ("revolute", "continuous", "prismatic", "fixed")
_OPTIONAL = re.compile(
    "link|joint|origin|xyz|rpy|axis|limit|lower|upper|velocity|effort|mimic|multiplier|offset|"
    "safety_controller|soft_(lower|upper)_limit|inertial?|i[xyz]{2}|visual|collision|scale"
)
"""Tags and attributes that may be left out, and so in another case would be passed over."""

Colours = dict[str, tuple[float, ...]]


def parse_xml(text: str | bytes, lines: dict[Element, int] | None = None) -> Element:
    """The root element. Entity declarations are refused, so nothing is expanded or fetched.

    `lines` is given the line of each element.
    """

    def refuse(name: str, *_: object) -> NoReturn:
        raise InputError(f"it declares the XML entity '{name}'. Write the text out in its place.")

    def start(tag: str, attributes: dict[str, str]) -> None:
        element = builder.start(tag, attributes)
        if lines is not None:
            lines[element] = parser.CurrentLineNumber

    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler = start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = refuse
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise InputError(f"not valid XML: {error}. Correct the file there.") from error
    return builder.close()


def read_urdf(text: str, *, floating: bool = False) -> Tree:
    """Parse and check a URDF. Errors name the link or joint; the caller adds the file.

    With `floating`, a floating joint below a bare root link is dropped, and that link too.
    """
    robot = _set_free(parse_xml(text)) if floating else parse_xml(text)
    if robot.tag != "robot":
        raise InputError(f"the outer element is <{robot.tag}>, not <robot>. Give a URDF or xacro.")
    if len(robot.findall("link")) > MAX_LINKS:
        raise InputError(f"it has more than the limit of {MAX_LINKS} links. Keep only the robot.")
    for element in robot:
        if element.tag.lower() in ("link", "joint"):
            _refuse_capitals(element)
    colours = {
        material.get("name", ""): _numbers(colour, "rgba", 4)
        for material in robot.iterfind("material")
        for colour in material.iterfind("color")
    }
    links: dict[str, Link] = {}
    joints: dict[str, Joint] = {}
    for element in (e for e in robot if e.tag in ("link", "joint")):
        name = _attribute(element, "name")
        try:
            if name in (links if element.tag == "link" else joints):
                raise InputError("the name is used twice. Rename one.")
            if element.tag == "link":
                links[name] = _link(name, element, colours)
            else:
                joints[name] = _joint(name, element)
        except InputError as error:
            raise InputError(f"{element.tag} '{name}': {error}") from error
    root, ordered = _order(links, joints)
    joints = {joint.name: _with_final_leader(joint, joints) for joint in ordered}
    return Tree(robot.get("name") or "robot", root, links, joints)


def _set_free(robot: Element) -> Element:
    children = {child.get("link") for child in robot.iterfind("joint/child")}
    parents = [parent.get("link") for parent in robot.iterfind("joint/parent")]
    for joint in robot.findall("joint[@type='floating']"):
        root = _child(joint, "parent").get("link")
        links = [link for link in robot.iterfind("link") if link.get("name") == root]
        if root not in children and parents.count(root) == len(links) == 1 and not len(links[0]):
            robot.remove(joint)
            robot.remove(links[0])
    return robot


def _refuse_capitals(part: Element) -> None:
    for word in (word for element in part.iter() for word in (element.tag, *element.attrib)):
        if not word.islower() and _OPTIONAL.fullmatch(word.lower()):
            raise InputError(f"{part.tag} '{part.get('name')}': write '{word}' in lower case.")


def _attribute(element: Element, key: str) -> str:
    if not (value := element.get(key)):
        raise InputError(f"<{element.tag}> has no '{key}'. Add it.")
    return value


def _child(element: Element, tag: str) -> Element:
    if (child := element.find(tag)) is None:
        raise InputError(f"<{element.tag}> has no <{tag}>. Add it.")
    return child


def _numbers(element: Element, key: str, count: int, default: str = "") -> tuple[float, ...]:
    text = element.get(key) or default or _attribute(element, key)
    try:
        values = tuple(float(word) for word in text.split())
    except ValueError:
        values = ()
    if len(values) != count or not all(map(math.isfinite, values)):
        wanted = "a finite number" if count == 1 else f"{count} finite numbers with spaces between"
        raise InputError(f"<{element.tag}> has {key}='{text[:80]}'. Give {wanted}.")
    return values


def _number(element: Element, key: str, default: str = "") -> float:
    return _numbers(element, key, 1, default)[0]


def _origin(element: Element) -> Array:
    if (origin := element.find("origin")) is None:
        return np.eye(4)
    return transform(_numbers(origin, "xyz", 3, "0 0 0"), _numbers(origin, "rpy", 3, "0 0 0"))


def _link(name: str, element: Element, colours: Colours) -> Link:
    inertial = element.find("inertial")
    return Link(
        name,
        None if inertial is None else _inertial(inertial),
        tuple(_shape(visual, colours) for visual in element.iterfind("visual")),
        tuple(_shape(collision, colours) for collision in element.iterfind("collision")),
    )


def _inertial(element: Element) -> Inertial | None:
    mass = _number(_child(element, "mass"), "value")
    if mass < 0:
        raise InputError(f"the mass is {mass:g} kg. Give a positive mass, or none for an estimate.")
    given = next(element.iterfind("inertia"), Element("inertia"))
    rows = (("ixx", "ixy", "ixz"), ("ixy", "iyy", "iyz"), ("ixz", "iyz", "izz"))
    inertia = np.array([[_number(given, key, "0") for key in row] for row in rows])
    origin = _origin(element)
    rotation = origin[:3, :3]
    return Inertial(mass, origin[:3, 3], rotation @ inertia @ rotation.T) if mass else None


def _shape(element: Element, colours: Colours) -> Shape:
    form = next(iter(_child(element, "geometry")), Element("nothing"))
    uri = ""
    if form.tag == "box":
        size = _numbers(form, "size", 3)
    elif form.tag == "cylinder":
        size = (_number(form, "radius"), _number(form, "length"))
    elif form.tag == "sphere":
        size = (_number(form, "radius"),)
    elif form.tag == "mesh":
        size, uri = _numbers(form, "scale", 3, "1 1 1"), _attribute(form, "filename")
    else:
        raise InputError(f"<geometry> holds {form.tag}. Use a box, cylinder, sphere or mesh.")
    if min(map(abs, size) if uri else size) <= 0:
        raise InputError(f"a <{form.tag}> has the size {size}. Give sizes above zero.")
    rgba = None
    if (material := element.find("material")) is not None:
        name, colour = material.get("name", ""), material.find("color")
        rgba = colours.get(name) if colour is None else _numbers(colour, "rgba", 4)
        if name and rgba:
            colours.setdefault(name, rgba)
    return Shape(form.tag, size, _origin(element), uri, rgba)


def _joint(name: str, element: Element) -> Joint:
    kind = _attribute(element, "type")
    if kind not in _JOINT_KINDS:
        raise InputError(f"the type '{kind}' is not supported. Use {', '.join(_JOINT_KINDS)}.")
    parent, child = (_attribute(_child(element, tag), "link") for tag in ("parent", "child"))
    if kind == "fixed":
        return Joint(name, kind, parent, child, _origin(element), np.array([1.0, 0.0, 0.0]))

    axis = np.array(_numbers(next(element.iterfind("axis"), Element("axis")), "xyz", 3, "1 0 0"))
    if np.linalg.norm(axis) < 1e-9:
        raise InputError("the axis is zero. Give a direction, such as <axis xyz='0 0 1'/>.")
    if kind == "continuous":
        kind, lower, upper = "revolute", -math.inf, math.inf
        limit = next(element.iterfind("limit"), Element("limit"))
    else:
        limit = _child(element, "limit")
        lower, upper = _number(limit, "lower", "0"), _number(limit, "upper", "0")
        for soft in element.iterfind("safety_controller"):
            lower = max(lower, _number(soft, "soft_lower_limit", repr(lower)))
            upper = min(upper, _number(soft, "soft_upper_limit", repr(upper)))
    if lower > upper:
        raise InputError(f"the lower limit {lower:g} is above the upper {upper:g}. Swap them.")
    velocity, effort = (max(0.0, _number(limit, key, "0")) for key in ("velocity", "effort"))
    mimic = None
    if (follows := element.find("mimic")) is not None:
        gearing = _number(follows, "multiplier", "1"), _number(follows, "offset", "0")
        mimic = Mimic(_attribute(follows, "joint"), *gearing)
    axis /= np.linalg.norm(axis)
    origin = _origin(element)
    return Joint(name, kind, parent, child, origin, axis, lower, upper, velocity, effort, mimic)


def _order(links: dict[str, Link], joints: dict[str, Joint]) -> tuple[str, list[Joint]]:
    """The root link, and the joints depth first."""
    if not links:
        raise InputError("it has no link. If it only defines macros, give the file that uses them.")
    below: dict[str, list[Joint]] = {name: [] for name in links}
    above: dict[str, str] = {}
    for joint in joints.values():
        for link in (joint.parent, joint.child):
            if link not in links:
                raise InputError(f"joint '{joint.name}': there is no link '{link}'. Add the link.")
        if above.setdefault(joint.child, joint.name) != joint.name:
            raise InputError(
                f"link '{joint.child}' is the child of both '{above[joint.child]}' and "
                f"'{joint.name}'. A URDF is a tree: remove one of these joints."
            )
        below[joint.parent].append(joint)
    roots = [name for name in links if name not in above]
    if len(roots) > 1:
        raise InputError(f"the links {', '.join(roots)} are not connected. Join them with joints.")
    ordered = []
    pending = below[roots[0]][::-1] if roots else []
    while pending:
        ordered.append(pending.pop())
        pending += below[ordered[-1].child][::-1]
    if loop := sorted(joints.keys() - {joint.name for joint in ordered}):
        raise InputError(f"the joints {', '.join(loop)} form a loop. A URDF is a tree: remove one.")
    return roots[0], ordered


def _with_final_leader(joint: Joint, joints: dict[str, Joint]) -> Joint:
    """A mimic of a mimic, as a mimic of the independent joint at the end."""
    if (mimic := joint.mimic) is None:
        return joint
    for _ in joints:
        leader = joints.get(mimic.joint)
        if leader is None or not leader.moves:
            break
        if leader.mimic is None:
            return replace(joint, mimic=mimic)
        mimic = Mimic(
            leader.mimic.joint,
            mimic.multiplier * leader.mimic.multiplier,
            mimic.multiplier * leader.mimic.offset + mimic.offset,
        )
    raise InputError(
        f"joint '{joint.name}' mimics '{mimic.joint}', which is not an independent moving joint. "
        "Correct its <mimic>."
    )
