"""The channel on the thesis's force-driven masses: is it passive, and is it still good to use?"""

import itertools
import math
from concurrent.futures import Executor
from typing import Any

import numpy as np
from scipy.signal import butter, sosfiltfilt
from scipy.spatial.transform import Rotation

from _teleop_rig import DT, GRIPS, LEVER, TURNING, Run, Scene, simulate
from hrc_cell.passivity import ChannelSettings, LinkSettings

TOLERANCE = 1e-6
"""J that the two ports together may have given out, at any instant, before a case is active."""
SWINGING = 1e-3
"""m, peak to peak, of a mass or its levers, in the sixth second with the hand still."""
AT_400_MS = LinkSettings(round_trip=0.4, jitter=0.1, loss=0.05)
STIFFNESS = ChannelSettings().stiffness
STRONG = {"force_limit": 1000.0}
"""For comparing drag, so that the limit does not hide any."""


def pressing(wall: float, force: float, grip: str) -> float:
    """Where the hand must mean to be, to press with about this force."""
    return wall + force * (1 / GRIPS[grip][0] + 1 / STIFFNESS)


def draw(seed: int) -> tuple[Scene, LinkSettings]:
    """A case. The first sixteen are the corners of the ranges."""
    random = np.random.default_rng([2008, seed])
    grip = ("soft", "stiff")[seed % 2]
    shares = [seed >> bit & 1 for bit in (1, 2, 3)] if seed < 16 else random.random(3)
    round_trip, jitter, loss = np.multiply(shares, (1.0, 0.5, 0.2)).tolist()
    link = LinkSettings(round_trip=round_trip, jitter=jitter, loss=loss, repeats=0.05)
    wall, stop = random.uniform(0.03, 0.08), random.uniform(0.3, 0.6)
    turned = stop + random.uniform(0.3, 1.0) * (1 / GRIPS[grip][0] + 1 / STIFFNESS) / TURNING

    corner = random.uniform(0.01, 0.05) if random.random() < 0.3 else math.inf

    def free() -> list[float]:
        return [*random.uniform(-0.1, (0.0, 0.1, 0.1)), *random.uniform(-1, (1.0, 1.0, 0.0))]

    def press() -> list[float]:
        x = pressing(wall, random.uniform(5, 20), grip)
        y, z = random.uniform(-0.05, 0.05, 2)
        y = pressing(corner, random.uniform(5, 10), grip) if math.isfinite(corner) else y
        return [x, y, z, *random.uniform(-0.1, 0.1, 2), turned]

    first, last, rest = press(), press(), [0.0] * 6
    places = [rest, rest, free(), first, first, free(), last, last]
    spans = [0, 1.6, *random.uniform(0.5, 2.0, 2), 2.5, *random.uniform(0.5, 2.0, 2), 6]
    path = np.column_stack([np.cumsum(spans), places])
    return Scene(path, grip, wall, LEVER * math.sin(stop), corner), link


def chatter(run: Run) -> float:
    """N rms in the leader's force above 20 Hz."""
    rough = sosfiltfilt(butter(2, 20, "high", fs=1 / DT, output="sos"), run.wrench[:, 0, :3].T)
    return float(np.sqrt((rough**2).sum(axis=0).mean()))


def swing(run: Run) -> float:
    """See `SWINGING`."""
    return float(np.ptp(run.position[-1000:], axis=0).max())


def case(seed: int, method: str) -> dict[str, float]:
    """`method` is one of the product's, or `none` for the coupling with no passivity layer."""
    scene, link = draw(seed)
    settings = {"guarded": False} if method == "none" else {"method": method}
    run = simulate(scene, link, seed, **settings)
    return {
        "least": run.least_energy,
        "ended": run.ended or any(side.phase != "engaged" for side in run.sides),
        "swing": swing(run),
        "pressed": float(run.contact[-1000:, 0].mean()),
        "stopped": bool(run.contact[:, 1].any()),
        "travel": float(np.linalg.norm(np.ptp(run.position[:, 1, :3], axis=0))),
        "chatter": chatter(run),
    }


def cases(pool: Executor, count: int, method: str) -> dict[str, Any]:
    """A run that disengages counts as active too."""
    rows = list(pool.map(case, range(count), itertools.repeat(method), chunksize=10))
    got = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    return {
        "cases": count,
        "active_cases": int((~(got["least"] >= -TOLERANCE) | got["ended"]).sum()),
        "disengaged_cases": int(got["ended"].sum()),
        "most_energy_made_j": float(f"{abs(got['least'].min()):.3g}"),
        "swinging_cases": int((got["swing"] > SWINGING).sum()),
        "unstable_cases": int(((got["swing"] > SWINGING) & (got["least"] < -1.0)).sum()),
        "widest_swing_mm": round(1e3 * got["swing"].max(), 2),
        "cases_that_end_pressing_the_wall": int((got["pressed"] > 1.0).sum()),
        "cases_that_reach_the_turning_stop": int(got["stopped"].sum()),
        "least_follower_travel_mm": round(1e3 * got["travel"].min(), 1),
        "worst_chatter_n": round(got["chatter"].max(), 3),
    }


def endurance(minutes: float, grip: str, method: str = "tdpa") -> dict[str, Any]:
    """Large moves and turns, with a press of 4 s about every 9 s, and then 5 s at rest."""
    random, wall = np.random.default_rng(2008), 0.05
    rows, holds = [[0.0] * 7, [1.0] + [0.0] * 6], []
    while rows[-1][0] < 60 * minutes:
        x = pressing(wall, random.uniform(5, 20), grip)
        press = [x, *random.uniform(-0.1, 0.1, 2), *random.uniform(-0.2, 0.2, 2), 0.7]
        free = [*random.uniform(-0.15, (0.0, 0.15, 0.15)), *random.uniform(-1, (1.0, 1.0, 0.0))]
        for span, place in zip((random.uniform(1, 4), 4.0), (press, press), strict=True):
            rows.append([rows[-1][0] + span, *place])
        holds.append(round(rows[-1][0] / DT))
        rows.append([rows[-1][0] + random.uniform(1, 4), *free])
    rows[-1][4:] = [0.8, 0.0, -0.8]  # Clear of the stop.
    rows.append([rows[-1][0] + 5, *rows[-1][1:]])
    run = simulate(Scene(rows, grip, wall, LEVER * math.sin(0.5)), AT_400_MS, method=method)
    felt = np.array([-run.wrench[end - 500 : end, 0, 0].mean() for end in holds])
    true = np.array([run.contact[end - 500 : end, 0].mean() for end in holds])
    leader, follower = run.poses
    turn = Rotation.from_matrix(leader[:3, :3] @ follower[:3, :3].T).magnitude()
    return {
        "drift_mm": float(f"{1e3 * np.linalg.norm(leader[:3, 3] - follower[:3, 3]):.2g}"),
        "drift_degrees": float(f"{math.degrees(turn):.2g}"),
        "steady_force_error": round(float(np.abs(felt / true - 1).max()), 4),
        "contacts": int((true > 1).sum()),
        "chatter_n": round(chatter(run), 3),
        "active": bool(run.least_energy < -TOLERANCE or run.ended),
    }


def along_x(*rows: tuple[float, float]) -> list[list[float]]:
    """A path from rows of time and x."""
    return [[time, x, 0, 0, 0, 0, 0] for time, x in rows]


def sine(hertz: float, amplitude: float, cycles: int) -> list[list[float]]:
    """After 1.5 s at rest."""
    turns = [(1.5 + (k + 1) / (2 * hertz), amplitude * (-1) ** k) for k in range(2 * cycles + 1)]
    return along_x((0, 0), (1.5, 0), *turns)


def rendered_stiffness(warm_up: float = 0.0, **settings: Any) -> float:
    """The leader's force over its way past the wall, at rest after a press of about 10 N.

    Before that the hand goes `warm_up` metres away and back, which fills the reserve.
    """
    x = pressing(0.03, 10.0, "stiff")
    path = along_x((0, 0), (1, 0), (3, -warm_up), (5, 0), (8, x), (24, x))
    run = simulate(Scene(path, wall=0.03), AT_400_MS, **STRONG, **settings)
    return float(-run.wrench[-4000:, 0, 0].mean() / (run.position[-4000:, 0, 0].mean() - 0.03))


def drag(hertz: float, **settings: Any) -> dict[str, float]:
    """N s/m, in free motion at the thesis's top speed, over the last two of four cycles."""
    path = sine(hertz, 0.0625 / hertz, 4)
    end, *place = path[-1]
    run = simulate(Scene([*path, [end + 6, *place]]), AT_400_MS, **STRONG, **settings)
    last = slice(round((end - 2 / hertz) / DT), round(end / DT))
    force, speed = run.wrench[last, 0, 0], np.gradient(run.position[:, 0, 0], DT)[last]
    return {
        "force_over_speed": round(math.sqrt((force**2).mean() / (speed**2).mean()), 2),
        "in_phase_with_speed": round(float(-(force * speed).mean() / (speed**2).mean()), 2),
        "swing_afterwards_mm": round(1e3 * swing(run), 2),
    }


def matched_waves(stiffness: float, impedance: float, damping: float, calming: tuple) -> Any:
    """The softest springs with which these waves render 97 % of the stiffness, if any do."""
    settings = {"wave_impedance": impedance, "damping": damping, "wave_filter": calming[0]}
    settings |= {"wave_matching": calming[1]}
    settings |= {"method": "waves", "smoothing": 0.002, "stiffness": 4 * stiffness}
    for _ in range(6):
        rendered = rendered_stiffness(**settings)
        if 0.97 <= rendered / stiffness <= 1:
            return {"settings": settings, "rendered_stiffness": round(rendered)}
        give = 1 / settings["stiffness"] + 1 / (0.985 * stiffness) - 1 / rendered
        settings["stiffness"] = round(1 / max(give, 2e-5))
    return None


def against_waves(pool: Executor) -> dict[str, Any]:
    """At each frequency the waves have the tuning with the least drag, out of a grid.

    They need match only the lower of our two stiffnesses, that with an empty reserve.
    """
    stiffness = rendered_stiffness()
    impedances = [round(stiffness * time) for time in (0.22, 0.23, 0.25, 0.28, 0.35, 0.5)]
    filter_and_matching = ((0, 0), (0.05, 0), (0, 0.25), (0, 0.5), (0, 1))
    grid = itertools.product([stiffness], impedances, (20, 200), filter_and_matching)
    tunings = list(filter(None, pool.map(matched_waves, *zip(*grid, strict=True))))
    result: dict[str, Any] = {
        "rendered_stiffness": round(stiffness),
        "rendered_stiffness_with_a_full_reserve": round(rendered_stiffness(0.2)),
        "wave_tunings_that_match": len(tunings),
    }
    for hertz in (0.1, 0.25, 0.5):
        jobs = [pool.submit(drag, hertz, **tuning["settings"]) for tuning in tunings]
        waves = [job.result() | tuning for job, tuning in zip(jobs, tunings, strict=True)]
        best = min(waves, key=lambda row: row["force_over_speed"])
        calm = [row for row in waves if row["swing_afterwards_mm"] <= 1e3 * SWINGING]
        settled = min(calm, key=lambda row: row["force_over_speed"], default=None)
        result[f"{hertz:g}_hz"] = {"tdpa": drag(hertz), "waves": best, "waves_that_settle": settled}
    return result
