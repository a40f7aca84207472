"""Coulomb's law for contacts that slide, and shapes that begin inside each other."""

import mujoco
import numpy as np

_DEEP = 0.001
"""m. Shapes that only rest on each other overlap by far less."""


def keep_sliding_contacts_down(model: mujoco.MjModel, data: mujoco.MjData) -> None:
    """Call it between the two halves of each step.

    MuJoCo's convex friction parts two shapes by the coefficient times their sliding, so a box
    that slides at 1 m/s hops 8 mm high, and a jaw touches in one step of five. This takes that
    term off the normal's reference, as in de Saxce's form of Coulomb's law. The sliding is the
    smaller of two forecasts, with the last step's acceleration and with none, so that an impact
    is not carried over.
    """
    if not data.ncon:
        return
    contacts = data.contact
    active = contacts.efc_address >= 0
    normals, reference = contacts.efc_address[active], data.efc_aref
    if not len(normals):
        return
    last = np.empty(data.nefc)
    mujoco.mj_mulJacVec(model, data, last, data.qacc)
    first, second = normals + 1, normals + 2
    last -= reference
    sliding = np.minimum(
        np.hypot(reference[first], reference[second]), np.hypot(last[first], last[second])
    )
    reference[normals] -= contacts.friction[active, 0] * sliding


def overlaps(model: mujoco.MjModel, data: mujoco.MjData) -> dict[tuple[str, str], float]:
    """By the names of two bodies, how deep in m they are in each other. The floor's is "world"."""
    found: dict[tuple[str, str], float] = {}
    for geoms, distance in zip(data.contact.geom, data.contact.dist.tolist(), strict=True):
        if distance < -_DEEP:
            first, second = (model.body(int(body)).name for body in model.geom_bodyid[geoms])
            found[first, second] = max(found.get((first, second), 0.0), -distance)
    return found
