"""The cell's camera, and the flaws of the simulated one."""

from typing import Literal, Self

from pydantic import model_validator

from hrc_cell.cell.common import TOPIC, FilePath, Pose
from hrc_cell.settings import Count, Number, Settings, setting

LARGEST_SIDE = 4096
DISTORTION_COUNTS = (0, 4, 5, 8, 12, 14)
"""The numbers of coefficients that OpenCV's lens models have."""


class Lens(Settings):
    """A camera's intrinsics. Pixel (0, 0) is the centre of the top left pixel."""

    width: Count = setting(unit="px", ge=64, le=LARGEST_SIDE, doc="Of the images that they fit.")
    height: Count = setting(unit="px", ge=64, le=LARGEST_SIDE, doc="Likewise.")
    fx: Number = setting(unit="px", ge=10, le=1e5, doc="Focal length along a row.")
    fy: Number = setting(unit="px", ge=10, le=1e5, doc="Focal length along a column.")
    cx: Number = setting(unit="px", ge=0, le=LARGEST_SIDE, doc="Column of the optical axis.")
    cy: Number = setting(unit="px", ge=0, le=LARGEST_SIDE, doc="Row of the optical axis.")
    distortion: list[Number] = setting([], max_length=14, doc="OpenCV's: k1, k2, p1, p2, k3...")

    @model_validator(mode="after")
    def _is_a_lens(self) -> Self:
        if len(self.distortion) not in DISTORTION_COUNTS:
            raise ValueError("give 4, 5, 8, 12 or 14 coefficients of 'distortion', or none")
        if self.cx >= self.width or self.cy >= self.height:
            raise ValueError("'cx' and 'cy' lie outside the image; they are near its middle")
        return self


class CameraTopics(Settings):
    """Where the pictures are published, whoever publishes them."""

    colour: str = setting("camera/color/image_raw", pattern=TOPIC, doc="A sensor_msgs/Image.")
    depth: str = setting(
        "camera/aligned_depth_to_color/image_raw", pattern=TOPIC, doc="Another, aligned to it."
    )
    info: str = setting("camera/color/camera_info", pattern=TOPIC, doc="Their CameraInfo.")

    @model_validator(mode="after")
    def _differ(self) -> Self:
        if len({self.colour, self.depth, self.info}) < 3:
            raise ValueError("'colour', 'depth' and 'info' are three different topics")
        return self


class Camera(Settings):
    """A camera on a flange, or a fixed one."""

    pose: Pose = setting(
        doc="Its optical frame in the flange's or, if fixed, the world's: x right, y down, z ahead."
    )
    source: Literal["topics", "realsense", "usb"] = setting(
        "topics",
        doc="With `topics`, you start its driver. A simulated cell has the simulator's camera.",
    )
    depth: bool = setting(False, doc="Whether it measures depth too.")
    width: Count = setting(
        640, unit="px", ge=64, le=LARGEST_SIDE, doc="Asked of the device, or simulated."
    )
    height: Count = setting(480, unit="px", ge=64, le=LARGEST_SIDE, doc="Likewise.")
    field_of_view: Number = setting(
        0.9, unit="rad", ge=0.1, le=2.0, doc="Simulated field of view, top to bottom."
    )
    intrinsics: Lens | None = setting(None, doc="Calibrated ones, which replace the device's.")
    topics: CameraTopics = setting(CameraTopics(), doc="Relative to the cell's namespace.")
    rate: Number = setting(
        6.0, unit="Hz", ge=1, le=30, doc="Most pictures a second from `realsense` or `usb`."
    )
    serial: str = setting("", max_length=32, doc="Which RealSense, if there are several.")
    device: str = setting(
        "", max_length=255, doc="For `usb`: /dev/video0, or better its name in /dev/v4l/by-id."
    )
    recording: FilePath | None = setting(
        None, doc="Played in place of the device: a RealSense's .bag or .db3, or for `usb` a video."
    )

    @model_validator(mode="after")
    def _fits_its_source(self) -> Self:
        for key, sources in {
            "serial": ["realsense"],
            "device": ["usb"],
            "recording": ["realsense", "usb"],
        }.items():
            if getattr(self, key) and self.source not in sources:
                raise ValueError(f"'{key}' is for 'source: {' or '.join(sources)}'; leave it out")
        if self.source == "usb" and self.depth:
            raise ValueError("a USB camera has no depth; leave 'depth' out")
        if self.source == "usb" and not (self.device.startswith("/") or self.recording):
            raise ValueError("give the USB camera's 'device', such as /dev/video0")
        self.require_size_of(self.intrinsics, "'intrinsics'")
        return self

    def require_size_of(self, lens: Lens | None, name: str) -> None:
        """Intrinsics fit one size of image only."""
        if lens and (lens.width, lens.height) != (self.width, self.height):
            raise ValueError(
                f"{name} are for {lens.width} x {lens.height}, and the camera's 'width' and "
                f"'height' are {self.width} x {self.height}; make them agree, or calibrate again"
            )


class SimCameraFlaws(Settings):
    """How the simulated camera falls short. The defaults are like a RealSense D435's."""

    pose: Pose | None = setting(None, doc="Where it really is, if not at the camera's `pose`.")
    intrinsics: Lens | None = setting(None, doc="Its true ones, if not those that the cell has.")
    pixel_noise: Number = setting(
        0.008, ge=0, le=0.2, doc="Standard deviation of a colour, as a share of white."
    )
    light: Number = setting(
        0.25, ge=0, le=0.8, doc="Share by which the light differs from seed to seed."
    )
    depth_noise: Number = setting(
        0.004,
        unit="m",
        ge=0,
        le=0.1,
        doc="Standard deviation of depth at 1 m. It grows with the square of the range.",
    )
    nearest: Number = setting(0.175, unit="m", ge=0.01, le=2, doc="Nearer things have no depth.")
    holes: bool = setting(
        True, doc="Holes and flying pixels: at edges, at grazing angles and on shiny parts."
    )
