"""Recorded touch: the samples of each probed site, a texture track, and the file that keeps them.

A sample is an interaction and the force on the probe, in the frame of its contact: x and y along
the surface, and z out of it. The interaction is the shift along x and y since the contact began,
the depth, and perhaps the depth's rate. Sites are in the object's own frame.
"""

import json
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from hrc_cell.errors import InputError, RefusedError
from hrc_cell.files import read_bytes, write_atomic
from hrc_cell.robot.frames import Array

FORMAT, VERSION = "hrc_cell touch", "1"
MAX_BYTES, MAX_SITES, MAX_SAMPLES, MAX_TRACK = 16 * 2**20, 256, 50_000, 20_000
TRACK_STEP = 1e-4
"""m of sliding from one row of the texture track to the next."""
LEAST_SAMPLES = 30
_LEAST_SHIFT, _LEAST_DEPTH, _LEAST_RATE, _THINNEST, _LEAST_SIDE = 5e-5, 1e-4, 2e-3, 0.03, 0.05
_LARGEST, _HARD = 1e3, 5e-4


class Site(NamedTuple):
    """One place on the surface."""

    place: Array
    interactions: Array
    forces: Array


class Material(NamedTuple):
    """The track has the ripple against the sliding and along the normal, over the normal force."""

    sites: tuple[Site, ...]
    track: Array

    @property
    def samples(self) -> int:
        """Of all sites."""
        return sum(len(site.forces) for site in self.sites)


def contact_axes(normal: Array) -> Array:
    """Rows x, y and z. Its x is the object's, or its y where that is near the normal."""
    a, b, c = normal.tolist()
    x, y, z = (1 - a * a, -a * b, -a * c) if abs(a) < 0.9 else (-a * b, 1 - b * b, -b * c)
    size = math.hypot(x, y, z)
    x, y, z = x / size, y / size, z / size
    return np.array([[x, y, z], [b * z - c * y, c * x - a * z, a * y - b * x], [a, b, c]])


def flaw_of(site: Site) -> str:
    """Why nothing can be interpolated in it; empty if something can."""
    given = site.interactions
    few = len(given) < LEAST_SAMPLES
    if len(given) and given[:, 2].max() < _HARD and (few or _flatness(given)):
        return "it gives way by less than 0.5 mm. For so hard a thing, give 'stiffness'"
    if few:
        return (
            f"it has {len(given)} distinct samples, and needs {LEAST_SAMPLES}. Press more often, "
            "or more slowly"
        )
    if given[:, 2].max() < _LEAST_DEPTH or site.forces[:, 2].mean() <= 0:
        return "it does not give way by 0.1 mm and push back. For so hard a thing, give 'stiffness'"
    return _flatness(given)


def _flatness(given: Array) -> str:
    angles = np.arange(8) * math.tau / 8
    sides = (given[:, :2] @ [np.cos(angles), np.sin(angles)]).max(axis=0)
    if sides.max() < _LEAST_SHIFT:
        return "its samples are flat: the probe went only in and out. Also move it sideways"
    if sides.min() < _LEAST_SIDE * sides.max():
        return (
            f"its samples are flat: the probe never went sideways at {45 * sides.argmin()} degrees "
            "from the object's x. Move it in three or more directions all round"
        )
    if given.shape[1] > 3 and min(given[:, 3].max(), -given[:, 3].min()) < _LEAST_RATE:
        return (
            "its samples are flat in velocity: it was not both pressed and released at 2 mm/s or "
            "more without a slip. Do that, or leave the velocity out"
        )
    spread = np.linalg.svd((given - given.mean(axis=0)) / np.abs(given).max(axis=0), False, False)
    if spread[-1] < _THINNEST * spread[0]:
        return "its samples are flat: they lie in one plane. Vary the depth apart from the shift"
    return ""


def save_material(path: Path, material: Material) -> None:
    """As safetensors, which hold numbers and no code."""
    tensors = {"track": material.track}
    for index, site in enumerate(material.sites):
        tensors |= {f"{index}/{name}": values for name, values in site._asdict().items()}
    plain = {name: np.ascontiguousarray(values, np.float32) for name, values in tensors.items()}
    write_atomic(path, save(plain, {FORMAT: VERSION}))


def load_material(path: Path) -> Material:
    """Raises `InputError` for a bad file, and `RefusedError` for samples that are too poor."""
    data = read_bytes(path, MAX_BYTES, "touch file")
    damaged = InputError(
        f"{path}: this is no touch file, or it is damaged. Make one with 'hrc haptics import'."
    )
    try:
        tensors = {name: values.astype(float) for name, values in load(data).items()}
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        if header["__metadata__"][FORMAT] != VERSION:
            raise InputError(f"{path}: a newer hrc_cell wrote this touch file. Update to read it.")
        sites = tuple(
            Site(*(tensors[f"{index}/{name}"] for name in Site._fields))
            for index in range(len(tensors) // len(Site._fields))
        )
        material = Material(sites, tensors["track"])
    except InputError:
        raise
    except (SafetensorError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise damaged from error
    if not (all((np.abs(v) < _LARGEST).all() for v in tensors.values()) and _is_sound(material)):
        raise damaged
    for index, site in enumerate(sites):
        if flaw := flaw_of(site):
            raise RefusedError(f"{path}: site {index + 1} cannot be replayed: {flaw}.")
    return material


def _is_sound(material: Material) -> bool:
    sites, track = material
    return (
        0 < len(sites) <= MAX_SITES
        and all(
            place.shape == (3,)
            and given.shape[1:] in ((3,), (4,))
            and forces.shape == (len(given), 3)
            for place, given, forces in sites
        )
        and material.samples <= MAX_SAMPLES
        and track.shape[1:] == (2,)
        and len(track) <= MAX_TRACK
        and bool((np.abs(track) <= 1).all())
    )
