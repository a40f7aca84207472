"""The hand: its inverse kinematics beside a numerical solver, its Jacobians, and its gestures.

Pinocchio makes and judges every pose from the written URDF, with none of the solver's code.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pinocchio as pin

from hrc_cell.errors import RefusedError
from hrc_cell.mechanisms.hand import FINGERS, JOINTS, Hand
from hrc_cell.mechanisms.hand.anatomy import SPANS
from hrc_cell.mechanisms.hand.gestures import UNKNOWN, train
from hrc_cell.mechanisms.hand.signing import simulated_examples
from hrc_cell.robot.frames import Array

TOLERANCE, TURN_TOLERANCE = 1e-6, 1e-5
"""m and rad."""
KINDS = ("anywhere", "zero_abduction", "tiny_abduction", "hyperextended", "at_limits")
_ITERATIONS, _STEP = 100, 1e-6


class Judge:
    """The URDF in Pinocchio, with postures in the order of `JOINTS`."""

    def __init__(self, hand: Hand) -> None:
        self.model = model = pin.buildModelFromXML(hand.urdf())
        self.data = model.createData()
        self.at = np.array([model.joints[model.getJointId(name)].idx_q for name in JOINTS])
        self.tips = [model.getFrameId(f"{finger}_tip") for finger in FINGERS]
        self._order = np.argsort(self.at)

    def tip(self, q: Array, finger: int) -> Any:
        """An SE3."""
        pin.forwardKinematics(self.model, self.data, q[self._order])
        return pin.updateFramePlacement(self.model, self.data, self.tips[finger]).copy()

    def error(self, q: Array, finger: int, wanted: Any) -> Array:
        """The shift and the turn that remain, in the palm's axes."""
        there = self.tip(q, finger)
        turn = pin.log3(wanted.rotation @ there.rotation.T)
        return np.concatenate([wanted.translation - there.translation, turn])

    def iterate(self, finger: int, wanted: Any) -> Array:
        """The baseline: Levenberg-Marquardt from the middle, holding joints at their limits."""
        span, q = SPANS[finger], (Hand.lower + Hand.upper) / 2
        weights, lower, upper = np.repeat([10.0, 1.0], 3), Hand.lower[span], Hand.upper[span]
        for _ in range(_ITERATIONS):
            if _within(error := self.error(q, finger, wanted)):
                break
            whole = pin.computeFrameJacobian(
                self.model, self.data, q[self._order], self.tips[finger], pin.LOCAL_WORLD_ALIGNED
            )
            jacobian, error = weights[:, None] * whole[:, self.at[span]], weights * error
            pull = error @ jacobian
            jacobian[:, ((q[span] <= lower) & (pull < 0)) | ((q[span] >= upper) & (pull > 0))] = 0
            damping = (0.1 * error @ error + 1e-12) * np.eye(len(lower))
            step = np.linalg.solve(jacobian.T @ jacobian + damping, error @ jacobian)
            q[span] = (q[span] + step).clip(lower, upper)
        return np.asarray(q[span])


def _within(error: Array) -> bool:
    return bool(
        np.linalg.norm(error[:3]) <= TOLERANCE and np.linalg.norm(error[3:]) <= TURN_TOLERANCE
    )


def posture(kind: str, random: np.random.Generator) -> Array:
    """Within the limits."""
    q = random.uniform(Hand.lower, Hand.upper)
    abductions = [name.endswith("_abd") for name in JOINTS]
    if kind == "zero_abduction":
        q[abductions] = 0.0
    elif kind == "tiny_abduction":
        q[abductions] = random.choice([-1, 1], 5) * 10 ** random.uniform(-12, -2, 5)
    elif kind == "hyperextended":
        q = np.where(abductions, q * random.integers(2), random.uniform(Hand.lower, 0.0))
    elif kind == "at_limits":
        q = np.choose(random.integers(4, size=24), [q, Hand.lower, Hand.upper, np.zeros(24)])
    return np.asarray(q)


def solved(
    judge: Judge, postures: list[Array], solve: Callable[[int, Any], Array]
) -> dict[str, Any]:
    """A posture fails if any of its five fingers does. Times are of one call for one finger."""
    failures, times, worst = dict.fromkeys(KINDS, 0), [], 0.0
    for count, q in enumerate(postures):
        good = True
        for finger, span in enumerate(SPANS):
            wanted, found = judge.tip(q, finger), np.zeros(24)
            began = time.perf_counter()
            try:
                found[span] = solve(finger, wanted)
            except RefusedError:
                good = False
            times.append(1e6 * (time.perf_counter() - began))
            error = judge.error(found, finger, wanted)
            good &= _within(error) and bool(((found >= Hand.lower) & (found <= Hand.upper)).all())
            worst = max(worst, float(np.linalg.norm(error[:3])))
        failures[KINDS[count % len(KINDS)]] += not good
    median, p99 = np.quantile(times, (0.5, 0.99)).round(1).tolist()
    return {
        "poses": len(postures),
        "failures": sum(failures.values()),
        "failures_by_kind": failures,
        "worst_error_m": float(f"{worst:.2g}"),
        "median_us": median,
        "p99_us": p99,
    }


def jacobian_error(hand: Hand, judge: Judge, postures: list[Array]) -> float:
    """The greatest difference from central differences of the judge's poses."""
    worst = 0.0
    for q in postures:
        for finger, name in enumerate(FINGERS):
            nudges = _STEP * np.eye(24)
            slopes = [judge.error(q - d, finger, judge.tip(q + d, finger)) for d in nudges]
            off = hand.jacobian(q, name) - np.transpose(slopes) / (2 * _STEP)
            worst = max(worst, float(np.abs(off).max()))
    return float(f"{worst:.2g}")


def gestures(seed: int, scatter: float) -> dict[str, Any]:
    """On simulated examples. The baseline takes the nearest mean of all 24 joints.

    What must be turned down is a real gesture: each in turn, by a model that has learnt the others.
    """
    (q, labels), (unseen, truth) = (simulated_examples(100, seed + n, scatter) for n in (0, 1))
    model, taught, shown = train(q, labels, simulated=True), np.array(labels), np.array(truth)
    means = np.array([q[taught == name].mean(axis=0) for name in model.names])
    nearest = np.array(model.names)[np.linalg.norm(unseen[:, None] - means, axis=2).argmin(axis=1)]
    taken: list[str] = []
    for name in model.names:
        others = train(q[taught != name], taught[taught != name].tolist(), simulated=True)
        taken += others.recognise(unseen[shown == name])[0]
    return {
        "components": len(model.components),
        "recognised": float((shown == model.recognise(unseen)[0]).mean()),
        "untaught_taken_for_another": float(np.not_equal(taken, UNKNOWN).mean()),
        "nearest_mean_recognised": float((shown == nearest).mean()),
    }


def measure(poses: int = 10_000, seed: int = 0) -> dict[str, Any]:
    """The baseline has the first tenth of the poses."""
    hand, random = Hand(), np.random.default_rng(seed)
    judge = Judge(hand)
    postures = [posture(KINDS[count % len(KINDS)], random) for count in range(poses)]
    hand.solve("index", hand.tips(postures[0])[1])  # Loads the compiled code.
    ours = solved(judge, postures, lambda n, wanted: hand.solve(FINGERS[n], wanted.homogeneous))
    return {
        "hand_ik_failures": ours["failures"],
        "hand_ik_p99_us": ours["p99_us"],
        "hand_ik": ours | {"numerical": solved(judge, postures[: poses // 10], judge.iterate)},
        "hand_jacobian_error": jacobian_error(hand, judge, postures[:20]),
        "hand_gestures": {
            "simulated": True,
            "tidy": gestures(seed, 1.0),
            "sloppy": gestures(seed, 3.0),
        },
    }
