"""The browser view's 3D scene. Whatever is not fresh is hidden, grey or faint."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import viser

from hrc_cell.cell.load import Cell
from hrc_cell.cell.scene import tcp_frame
from hrc_cell.robot.frames import Array
from hrc_cell.robot.kinematics import Kinematics
from hrc_cell.robot.meshes import MeshPart
from hrc_cell.robot.urdf_reader import read_urdf
from hrc_cell.view import floor, props, stage
from hrc_cell.view.scene_parts import SceneParts
from hrc_cell.view.solids import balls, solids
from hrc_cell.view.status import Safety

_SCAN, _PATH, _FORCE, _GOAL = (255, 170, 70), (0, 210, 255), (240, 80, 210), (110, 160, 255)
_GRID_REACH, _WIDEST_GRID = 8, 100
_METRES_PER_NEWTON, _LEAST_FORCE = 0.01, 2.0
_ROOM_FOR_FEEDERS = 1.1
"""They move right into the corners, which a cell's picture otherwise only touches."""
_ROUND_A_BASE = ((-1.5, -1.5), (1.5, 1.5))


class Scene:
    """Call the `show_` methods from one thread. viser sends only what has changed."""

    def __init__(self, server: viser.ViserServer, cell: Cell) -> None:
        self._cell, self._scene = cell, server.scene
        joints = [joint for view in cell.views for joint in view.robot.joints]
        self._kinematics = Kinematics(cell.description, joints)
        self._home = np.concatenate([view.robot.home for view in cell.views])
        self._q: Array | None = None
        self._tool = self._kinematics.pose(self._home, tcp_frame(cell.limbs[0].name))[:3, 3]
        stage.add_lights(self._scene, (3.0, -1.8, 0.9))
        floors = [feeder.floor for feeder in cell.settings.feeders.values()]
        reach = max([_GRID_REACH, *(np.abs(corners).max() for corners in floors)])
        stage.add_grid(self._scene, 1.0, min(int(np.ceil(reach)), _WIDEST_GRID))
        self._links: dict[str, viser.FrameHandle] = {}
        self._moving: list[tuple[viser.MeshHandle, float | None]] = []
        self._add_links()
        self.parts = SceneParts(self._scene, cell, self._links, self._add_solids)
        self._patches = floor.patches(cell.settings)
        self._painted: list[object] = [None] * len(self._patches)
        self._add_solids("/workpieces", solids(props.workpieces(cell)))
        centres, radii = props.simulated_wire(cell)
        if len(centres):
            self._add_solids("/wire", [balls(centres, radii, props.COPPER)])
        self._person = self._scene.add_frame("/person", show_axes=False, visible=False)
        self._body = self._add_solids("/person", solids(props.PERSON))
        turn = np.linspace(0, 2 * np.pi, 33)
        ring = np.column_stack([0.25 * np.cos(turn), 0.25 * np.sin(turn), np.full(33, 0.03)])
        self._goal = self._add_line("/goal", ring, _GOAL, 3)
        self._goal.visible = False
        self._scans = {
            scanner.name: self._scene.add_point_cloud(
                f"/scans/{scanner.name}",
                np.zeros((0, 3)),
                _SCAN,
                point_size=0.025,
                point_shape="circle",
                precision="float32",
            )
            for scanner in cell.settings.safety.scanners
        }
        self._outlines: dict[floor.Colour, Array] = {}
        self._arrows: dict[str, viser.ArrowsHandle] = {}
        camera = server.initial_camera
        camera.fov = stage.FIELD_OF_VIEW
        camera.position, camera.look_at = self.viewpoint(close=False)

    def viewpoint(self, *, close: bool) -> tuple[Array, Array]:
        """A camera's position and aim: on the tool, or on the whole cell."""
        if close:
            return self._tool + np.array([0.9, -0.9, 0.7]), self._tool
        corners = [patch.corners[:, :2] for patch in self._patches]
        corners += [fixture.footprint() for fixture in self._cell.settings.fixtures]
        feeders = self._cell.settings.feeders.values()
        corners += [feeder.floor for feeder in feeders]
        if visitor := self._cell.settings.sim.visitor:
            corners.append(np.array(visitor.route))
        if not corners:  # Only its own wiring guards this cell, and nothing stands in it.
            corners = [np.add(view.arm.base.xyz[:2], _ROUND_A_BASE) for view in self._cell.views]
        low, high = np.concatenate(corners).min(axis=0), np.concatenate(corners).max(axis=0)
        tall = max((feeder.height for feeder in feeders), default=0.0)
        aim = np.array([*(low + high) / 2, max(0.6, 0.3 * tall)])
        size = np.linalg.norm([*(high - low), tall]) * (_ROOM_FOR_FEEDERS if feeders else 1.0)
        return aim + size * np.array([0.86, -0.74, 0.7]), aim

    def on_lead(self, lead: Callable[[float, float], None]) -> None:
        """While the person is dragged, call `lead` with the world x and y under the pointer."""

        async def dragged(event: viser.SceneNodeDragEvent[Any]) -> None:  # async keeps the order.
            eye = np.array(event.client.camera.position)
            ray, drop = np.array(event.end_position) - eye, event.start_position[2] - eye[2]
            self._goal.visible = event.phase != "end"
            if ray[2] * drop > 1e-6:
                x, y, _ = (eye + ray * drop / ray[2]).tolist()
                self._goal.position = (x, y, 0.0)
                lead(x, y)

        for part in self._body:
            part.on_drag(dragged)

    def show_joints(self, q: Array | None) -> None:
        """Those of every robot in turn. Without them, all stay as last seen, and are faint."""
        for mesh, opacity in self._moving:
            mesh.opacity = stage.FAINT if q is None else opacity
        if q is not None and (self._q is None or np.abs(q - self._q).max() > 1e-4):
            self._q = q
            for _, child, parent_T_child in self._kinematics.link_transforms(q):
                stage.place(self._links[child], parent_T_child)
            self._tool = self._kinematics.pose(q, tcp_frame(self._cell.limbs[0].name))[:3, 3]

    def show_safety(self, safety: Safety | None) -> None:
        """Colour the floor."""
        for index, patch in enumerate(self._patches):
            colour, caption = look = patch.colour(safety), patch.caption(safety)
            if look == self._painted[index]:
                continue
            self._painted[index], name = look, f"/floor/{index}"
            self._add_line(f"{name}/edge", np.vstack([patch.corners, patch.corners[0]]), colour, 3)
            if patch.triangles:
                self._scene.add_mesh_simple(
                    f"{name}/fill",
                    patch.corners,
                    np.array(patch.triangles),
                    color=colour,
                    opacity=patch.opacity,
                )
            if patch.kind == "station":
                middle = patch.corners.mean(axis=0)
                self._scene.add_label(
                    f"{name}/name", caption, position=middle, anchor="center-center"
                )

    def show_scan(self, scanner: str, points: Array | None) -> None:
        """`points` are in the world frame."""
        self._scans[scanner].visible = points is not None
        if points is not None:
            self._scans[scanner].points = points.astype(np.float32)

    def show_person(self, place: tuple[float, float] | None) -> None:
        """Where the simulator has them."""
        self._person.visible = place is not None
        if place is not None:
            self._person.position = (*place, 0.0)

    def show_path(self, points: Array) -> None:
        """The ring's planned path, in the world frame."""
        self._add_line("/path", points, _PATH, 2)

    def show_sightings(self, outlines: Mapping[floor.Colour, Array]) -> None:
        """By colour, the ends of lines in the world frame."""
        for index, (colour, lines) in enumerate(outlines.items()):
            if not np.array_equal(lines, self._outlines.get(colour, lines[:0])):
                self._outlines[colour] = lines
                self._scene.add_line_segments(
                    f"/sightings/{index}", lines, colour, thickness=2, thickness_units="screen"
                )

    def show_forces(self, forces: Mapping[str, Array | None]) -> None:
        """An arrow at each tool point; the forces are in its axes."""
        for limb, force in forces.items():
            if force is not None and np.linalg.norm(force) > _LEAST_FORCE:
                points = np.array([[np.zeros(3), force * _METRES_PER_NEWTON]], np.float32)
                if limb not in self._arrows:
                    self._arrows[limb] = self._scene.add_arrows(
                        f"{self._links[tcp_frame(limb)].name}/force",
                        points,
                        _FORCE,
                        shaft_radius=0.005,
                        head_radius=0.013,
                        head_length=_LEAST_FORCE * _METRES_PER_NEWTON,
                    )
                self._arrows[limb].points, self._arrows[limb].visible = points, True
            elif limb in self._arrows:
                self._arrows[limb].visible = False

    def _add_links(self) -> None:
        tree = read_urdf(self._cell.description)
        edges = self._kinematics.fixed_transforms()
        edges += self._kinematics.link_transforms(self._home)
        poses = {child: parent_T_child for _, child, parent_T_child in edges}
        self._links[tree.root] = self._scene.add_frame("/cell", show_axes=False)
        for index, joint in enumerate(tree.joints.values()):
            name = f"{self._links[joint.parent].name}/link_{index}"
            self._links[joint.child] = self._scene.add_frame(name, show_axes=False)
            stage.place(self._links[joint.child], poses[joint.child])
            meshes = self._add_solids(name, solids(tree.links[joint.child].visuals))
            if tree.drivers_of(joint.child):
                self._moving += [(mesh, mesh.opacity) for mesh in meshes]

    def _add_solids(self, parent: str, parts: Iterable[MeshPart]) -> list[viser.MeshHandle]:
        return stage.add_solids(self._scene, parent, parts)

    def _add_line(
        self, name: str, points: Array, colour: floor.Colour, pixels: float
    ) -> viser.LineSegmentsHandle:
        segments = np.stack([points[:-1], points[1:]], axis=1)
        return self._scene.add_line_segments(
            name, segments, colour, thickness=pixels, thickness_units="screen"
        )
