"""For scara.xml: proportional control of the joints, and a grip that tightens with slip."""

from hrc_link import Link

# From each time on: the lift in m, the wrist in rad, and whether the jaws are closed.
STAGES = [
    (0.0, -0.12, 0.0, False),  # Lower.
    (2.0, -0.12, 0.0, True),  # Grip.
    (3.0, -0.11, -0.5, True),  # Tilt.
    (4.5, 0.02, -0.5, True),  # Raise.
    (6.5, 0.02, -0.5, False),  # Release.
]

link = Link()
gains, start, slipped, grip = link.parameters, None, 0.0, 0.0
for time, read in link:
    start = start or read
    _, lift, wrist, closed = [stage for stage in STAGES if stage[0] <= time][-1]
    targets = [lift, start["P1"], start["P2"], start["P3"], wrist]
    demands = {
        f"M{joint}": gains["position_gain"] * (target - read[f"P{joint}"])
        for joint, target in enumerate(targets)
    }
    if closed:
        slipped += max(read["SLIP1"], read["SLIP2"]) * link.period
        grip = min(gains["first_grip"] + gains["slip_gain"] * slipped, gains["most_grip"])
    else:  # The grip eases, and the block slides out.
        grip = max(grip - gains["release_rate"] * link.period, 0.0)
    # One motor closes both jaws.
    demands["GRIP"] = 2 * grip + gains["force_gain"] * (grip - read["FORCE1"]) if grip else -2.0
    link.send(demands)
