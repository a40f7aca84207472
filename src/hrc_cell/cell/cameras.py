"""The cell's camera."""

from hrc_cell.cell.common import Pose
from hrc_cell.settings import Count, Number, Settings, setting


class Camera(Settings):
    """A camera on a flange, or a fixed one."""

    pose: Pose = setting(
        doc="Its optical frame in the flange's or, if fixed, the world's: x right, y down, z ahead."
    )
    width: Count = setting(640, unit="px", ge=64, le=4096, doc="Simulated image width.")
    height: Count = setting(480, unit="px", ge=64, le=4096, doc="Simulated image height.")
    field_of_view: Number = setting(
        0.9, unit="rad", ge=0.1, le=2.0, doc="Simulated field of view, top to bottom."
    )
