"""The simulated platform on its winches, compiled. Nothing damps it while the brakes are open.

A driven cable has its winch's tension, which lags the command. A braked one is a spring that
only pulls, with a little damping of its own, and the brake slips at twice the greatest tension.
"""

import math

from hrc_cell.compiling import Records, layout
from hrc_cell.mechanisms.cable.compiling import compiled
from hrc_cell.mechanisms.cable.dynamics import drift, kick, pull

PLANT = layout(
    "mass lag braked stiffness damping slip step low high least greatest violations",
    state=13,
    goal=4,
    driven=4,
    tensions=4,
    unstretched=4,
)
"""`violations` counts the steps with a true tension outside of `low` to `high`."""


@compiled
def advance(bodies: Records, plants: Records, span: float) -> None:
    """By that many seconds."""
    body, plant = bodies[0], plants[0]
    state, steps = plant.state, math.ceil(span / plant.step - 1e-6)
    for _ in range(steps):
        dt, outside = span / steps, False
        drift(state, dt / 2)
        for cable in range(4):
            change = (plant.goal[cable] - plant.driven[cable]) * (1 - math.exp(-dt / plant.lag))
            tension = plant.driven[cable] + change / 2
            plant.driven[cable] += change
            force, moment, length = pull(body, state, cable)
            if plant.braked:
                held = max(plant.unstretched[cable], length - plant.slip / plant.stiffness)
                plant.unstretched[cable], closing = held, 0.0
                for axis in range(3):
                    closing += force[axis] * state[3 + axis] + moment[axis] * state[10 + axis]
                tension = plant.stiffness * (length - held - plant.damping * closing)
                tension = tension if length > held else 0.0
            else:
                plant.unstretched[cable] = length - tension / plant.stiffness
            plant.tensions[cable] = tension = max(tension, 0.0)
            plant.least, plant.greatest = min(plant.least, tension), max(plant.greatest, tension)
            outside |= not plant.low <= tension <= plant.high
        plant.violations += outside
        kick(body, state, plant.tensions, plant.mass, dt)
        drift(state, dt / 2)
