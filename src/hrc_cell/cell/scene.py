"""The URDF of a whole cell: the robot on its base, with its tools, the fixtures and the sensors.

The simulator, the kinematics, the collision check and `robot_description` all start from it.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from xml.etree import ElementTree as ET

from hrc_cell.cell.arms import Ring, Tool
from hrc_cell.cell.common import Pose
from hrc_cell.cell.fixtures import Solid
from hrc_cell.cell.grippers import CUP_LENGTH, Gripper
from hrc_cell.cell.schema import CellFile, WireGame
from hrc_cell.errors import InputError
from hrc_cell.robot.description import Robot

WORLD = "world"
BOARD = "wire_board"
"""Its origin is in the wire's plane."""
CAMERA = "camera_color_optical_frame"

_STEEL, _BLACK, _MATT = (0.8, 0.8, 0.83, 1.0), (0.1, 0.1, 0.11, 1.0), (0.06, 0.06, 0.07, 1.0)
_YELLOW = (0.95, 0.75, 0.05, 1.0)
_FAINT = (0.8, 0.8, 0.83, 0.45)
_RING_PIECES = 16
_BOARD_THICKNESS, _BOARD_BORDER = 0.01, 0.03


def tcp_frame(arm: str) -> str:
    """The frame of an arm's tool point."""
    return f"{arm}_tcp"


def tool_link(arm: str) -> str:
    """The link that carries the shapes of an arm's tool."""
    return f"{arm}_tool"


def cell_urdf(cell: CellFile, robot: Robot, tools: Mapping[str, tuple[str, Tool | None]]) -> str:
    """`tools` gives, for the name of each of the robot's arms, its flange link and its tool."""
    scene = _Scene(robot.urdf)
    scene.link(WORLD)
    scene.joint(WORLD, robot.root_link, cell.arms[0].base)
    for arm, (flange, tool) in tools.items():
        _add_tool(scene, arm, flange, tool)
    for fixture in cell.fixtures:
        _add_solid(scene.link(fixture.name, WORLD, fixture.pose), fixture, Pose(), fixture.colour)
    for frame in cell.frames:
        scene.link(frame.name, WORLD, frame.pose)
    for scanner in cell.safety.scanners:
        link = scene.link(scanner.name, WORLD, scanner.pose)
        below_the_beam = Pose(xyz=(0, 0, -0.05))
        _shape(link, "cylinder", below_the_beam, _YELLOW, solid=False, radius=0.05, length=0.08)
    if cell.camera:
        _add_camera(scene, WORLD, cell.camera.pose)
    if cell.wire:
        _add_board(scene, cell.wire)
    return ET.tostring(scene.root, encoding="unicode")


class _Scene:
    def __init__(self, urdf: str) -> None:
        self.root = ET.fromstring(urdf)  # noqa: S314 (the robot loader has vetted it)

    def link(self, name: str, parent: str = "", pose: Pose | None = None) -> ET.Element:
        if any(link.get("name") == name for link in self.root.findall("link")):
            raise InputError(f"two parts of the cell are called '{name}'. Rename one of them.")
        if parent:
            self.joint(parent, name, pose or Pose())
        return ET.SubElement(self.root, "link", name=name)

    def joint(self, parent: str, child: str, pose: Pose) -> None:
        joint = ET.SubElement(self.root, "joint", name=f"{parent}-{child}", type="fixed")
        ET.SubElement(joint, "parent", link=parent)
        ET.SubElement(joint, "child", link=child)
        _origin(joint, pose)


def _numbers(values: float | Iterable[float]) -> str:
    return " ".join(repr(float(v)) for v in (values if isinstance(values, Iterable) else [values]))


def _origin(parent: ET.Element, pose: Pose) -> None:
    ET.SubElement(parent, "origin", xyz=_numbers(pose.xyz), rpy=_numbers(pose.rpy))


def _shape(
    link: ET.Element,
    kind: str,
    pose: Pose,
    colour: Sequence[float],
    *,
    solid: bool = True,
    seen: bool = True,
    **sizes: float | Iterable[float],
) -> None:
    for role in ("visual",) * seen + ("collision",) * solid:
        element = ET.SubElement(link, role)
        _origin(element, pose)
        geometry = ET.SubElement(element, "geometry")
        ET.SubElement(geometry, kind, {key: _numbers(value) for key, value in sizes.items()})
        if role == "visual":
            material = ET.SubElement(element, "material", name=f"{link.get('name')}_{len(link)}")
            ET.SubElement(material, "color", rgba=_numbers(colour))


def _add_solid(link: ET.Element, solid: Solid, pose: Pose, colour: Sequence[float]) -> None:
    """A mesh is only seen. All that collides is its boxes, which keep its hollows free."""
    if solid.size:
        _shape(link, "box", pose, colour, size=solid.size)
    elif solid.mesh and solid.scale:
        _shape(link, "mesh", pose, colour, solid=False, scale=[solid.scale] * 3)
        next(link[-1].iter("mesh")).set("filename", solid.mesh.as_uri())
        boxes, link_T_mesh = solid.cover(), pose.matrix
        for centre, size in zip(boxes.centres, boxes.sizes, strict=True):
            element = ET.SubElement(link, "collision")
            at = (link_T_mesh @ [*centre, 1.0])[:3].round(9)
            ET.SubElement(element, "origin", xyz=_numbers(at), rpy=_numbers(pose.rpy))
            ET.SubElement(ET.SubElement(element, "geometry"), "box", size=_numbers(size))


def _add_tool(scene: _Scene, arm: str, flange: str, tool: Tool | None) -> None:
    if tool is None:
        scene.link(tcp_frame(arm), flange)
        return
    link = scene.link(tool_link(arm), flange)
    scene.link(tcp_frame(arm), tool_link(arm), tool.tcp)
    inertial = ET.SubElement(link, "inertial")
    (x, y, z), (mass, centre) = tool.tcp.xyz, tool.load
    ET.SubElement(inertial, "origin", xyz=_numbers(centre))
    ET.SubElement(inertial, "mass", value=_numbers(mass))
    moment = _numbers(0.4 * mass * 0.04**2)  # An estimate: a small solid ball.
    ET.SubElement(
        inertial, "inertia", ixx=moment, iyy=moment, izz=moment, ixy="0", ixz="0", iyz="0"
    )
    for part in tool.shapes:
        if part.radius and part.length:
            _shape(link, "cylinder", part.pose, part.colour, radius=part.radius, length=part.length)
        elif part.radius:
            _shape(link, "sphere", part.pose, part.colour, radius=part.radius)
        else:
            _add_solid(link, part, part.pose, part.colour)
    gripper = tool.gripper if tool.gripper and tool.gripper.has_shape else None
    if gripper:
        x, y, z = _on(
            tool.tcp, (0, 0, -(gripper.fingers.length if gripper.fingers else CUP_LENGTH))
        ).xyz
    if tool.ring:
        _add_ring(link, tool.ring, tool.tcp.xyz[2])
    elif not tool.shapes and (length := math.hypot(x, y, z)):
        middle = Pose(xyz=(x / 2, y / 2, z / 2), rpy=(0, math.acos(z / length), math.atan2(y, x)))
        _shape(link, "cylinder", middle, _BLACK, radius=tool.radius, length=length)
    if gripper:
        _add_gripper(link, gripper, tool.tcp)
    if tool.camera:
        _add_camera(scene, tool_link(arm), tool.camera.pose)


def _add_camera(scene: _Scene, parent: str, pose: Pose) -> None:
    """A fixed one is only seen, like a scanner: its stand is a fixture."""
    link, behind = scene.link(CAMERA, parent, pose), Pose(xyz=(0, 0, -0.0135))
    _shape(link, "box", behind, _BLACK, solid=parent != WORLD, size=(0.09, 0.025, 0.025))


def _on(tcp: Pose, point: tuple[float, float, float]) -> Pose:
    return Pose(xyz=(tcp.matrix @ [*point, 1.0])[:3].round(9).tolist(), rpy=tcp.rpy)


def _add_gripper(link: ET.Element, gripper: Gripper, tcp: Pose) -> None:
    """It adds one solid, which is the link's last: the cup, or all that the fingers sweep."""
    if fingers := gripper.fingers:
        for centre in fingers.centres(gripper.stroke):
            _shape(link, "box", _on(tcp, centre), _FAINT, solid=False, size=fingers.size)
        swept = (fingers.width, gripper.stroke + 2 * fingers.thickness, fingers.length)
        _shape(link, "box", _on(tcp, (0, 0, -fingers.length / 2)), _FAINT, seen=False, size=swept)
    elif gripper.cup_diameter:
        middle, radius = _on(tcp, (0, 0, -CUP_LENGTH / 2)), gripper.cup_diameter / 2
        _shape(link, "cylinder", middle, _YELLOW, radius=radius, length=CUP_LENGTH)


def _add_ring(link: ET.Element, ring: Ring, length: float) -> None:
    stem, section = length - ring.outer_radius, ring.thickness / 2
    grip = stem / 3
    _shape(link, "cylinder", Pose(xyz=(0, 0, grip / 2)), _BLACK, radius=0.012, length=grip)
    _shape(link, "cylinder", Pose(xyz=(0, 0, stem / 2)), _STEEL, radius=section, length=stem)
    radius = ring.inner_diameter / 2 + section
    piece = 2 * ring.outer_radius * math.tan(math.pi / _RING_PIECES)
    for index in range(_RING_PIECES):
        angle = 2 * math.pi * index / _RING_PIECES
        at = (0, radius * math.cos(angle), length + radius * math.sin(angle))
        _shape(
            link, "cylinder", Pose(xyz=at, rpy=(angle, 0, 0)), _STEEL, radius=section, length=piece
        )


def _add_board(scene: _Scene, game: WireGame) -> None:
    link = scene.link(BOARD, WORLD, game.pose)
    size = (*(side + 2 * _BOARD_BORDER for side in game.size), _BOARD_THICKNESS)
    _shape(link, "box", Pose(xyz=(0, 0, -game.gap - _BOARD_THICKNESS / 2)), _MATT, size=size)
