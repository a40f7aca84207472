"""Cells with a camera, and RealSense recordings that the real library makes.

That library must never be imported beside rclpy, so it runs as `python camera_rig.py PATH UNIT`.
"""

import importlib.util
import subprocess
import sys
import time
from ctypes.util import find_library

import numpy as np
import pytest
import yaml

needs_realsense = pytest.mark.skipif(
    not (importlib.util.find_spec("pyrealsense2") and find_library("usb-1.0")),
    reason="needs pyrealsense2 and libusb-1.0",
)
BLOCK = {"name": "block", "shapes": [{"size": [0.06, 0.03, 0.02], "colour": [0.1, 0.2, 0.9, 1]}]}
OVERHEAD = {"xyz": [0.6, 0.6, 1.15], "rpy": [np.pi, 0, 0]}
WIDTH, HEIGHT, FOCAL, BASELINE = 128, 96, 100.0, 0.04
SQUARE = np.s_[30:60, 50:80]
"""Where the colour camera of a recording sees a red square at 0.4 m, before a wall at 0.8 m."""


def cell_file(folder, *, fixed=False, sim=None, wire=False, **camera):
    from hrc_cell.cell.load import cell_path
    from live import patient

    data = patient(yaml.safe_load(cell_path("wire_bench").read_text()))
    tool = data["arms"][0]["tools"][0]
    if not wire:
        del data["wire"], tool["ring"]
    if fixed:
        del tool["camera"]
        data["camera"] = {"pose": OVERHEAD} | camera
    else:
        tool["camera"] |= camera
    data["sim"] |= {"part_kinds": [BLOCK, BLOCK | {"name": "shiny", "shine": 0.8}]} | (sim or {})
    (path := folder / "camera_cell.yaml").write_text(yaml.safe_dump(data))
    return path


def record(path, unit):
    subprocess.run([sys.executable, __file__, str(path), str(unit)], check=True)
    return path


def _record(path, unit):
    import pyrealsense2 as rs

    device, profiles, sensors = rs.software_device(), [], []
    for uid, (kind, layout, size) in enumerate(
        [(rs.stream.depth, rs.format.z16, 2), (rs.stream.color, rs.format.bgr8, 3)]
    ):
        lens, stream = rs.intrinsics(), rs.video_stream()
        lens.width, lens.height, lens.fx, lens.fy = WIDTH, HEIGHT, FOCAL, FOCAL
        lens.ppx, lens.ppy = 63.25 + uid / 4, 47.25 + uid / 4  # So that no rounding is a tie.
        lens.model = rs.distortion.brown_conrady
        stream.type, stream.fmt, stream.bpp, stream.uid, stream.fps = kind, layout, size, uid, 30
        stream.width, stream.height, stream.index, stream.intrinsics = WIDTH, HEIGHT, 0, lens
        sensors.append(device.add_sensor(["Depth", "Color"][uid]))
        profiles.append(sensors[-1].add_video_stream(stream).as_video_stream_profile())
    sensors[0].add_read_only_option(rs.option.depth_units, unit)
    apart = rs.extrinsics()
    apart.rotation, apart.translation = np.eye(3).ravel().tolist(), [BASELINE, 0, 0]
    profiles[0].register_extrinsics_to(profiles[1], apart)
    depth = np.full((HEIGHT, WIDTH), round(0.8 / unit), np.uint16)
    depth[30:60, 40:70], depth[:10] = round(0.4 / unit), 0  # 10 pixels of parallax.
    bgr = np.full((HEIGHT, WIDTH, 3), 90, np.uint8)
    bgr[SQUARE] = 0, 0, 255
    recorder = rs.recorder(path, device)
    for sensor, profile in zip(sensors, profiles, strict=True):
        sensor.open(profile)
        sensor.start(lambda _: None)
    for number in range(15):
        for sensor, profile, pixels in zip(sensors, profiles, (depth, bgr), strict=True):
            frame = rs.software_video_frame()
            frame.stride, frame.bpp = pixels[0].nbytes, pixels[0, 0].nbytes
            frame.pixels, frame.profile, frame.depth_units = pixels, profile, unit
            frame.timestamp, frame.frame_number = number * 1000 / 30, number + 1
            frame.domain = rs.timestamp_domain.hardware_clock
            sensor.on_video_frame(frame)
        time.sleep(1 / 30)
    for sensor in sensors:
        sensor.stop()
        sensor.close()
    del recorder


if __name__ == "__main__":
    _record(sys.argv[1], float(sys.argv[2]))
