"""The default learner's inner loops, compiled. `course` explains their arguments."""

import numpy as np
from numpy.typing import NDArray

from hrc_cell.wire.compiling import compiled
from hrc_cell.wire.course import EPISODE_STEPS, TOUCH
from hrc_cell.wire.curves import Array

Values = NDArray[np.float32]
Integers = NDArray[np.int64]

index = np.uint64  # an unsigned index spares the test for counting from the end

GAMMA, EPSILON = 0.8, 0.3


@compiled
def side_gaps(
    stations: Array,
    normals: Array,
    arms: Array,
    points: Array,
    radii: Array,
    reach: float,
    gaps: Values,
) -> None:
    """Lower `gaps[i, k, j]` to the distance to the nearest disc within `reach` of station i.

    The distance is from `stations[i] + arms[j] * normals[i, k]`; discs are `points` and `radii`.
    """
    for i in range(stations.shape[0]):
        for p in range(points.shape[0]):
            dx, dy = points[p, 0] - stations[i, 0], points[p, 1] - stations[i, 1]
            squared = dx * dx + dy * dy
            if squared > reach * reach:
                continue
            for k in range(normals.shape[1]):
                sideways = dx * normals[i, k, 0] + dy * normals[i, k, 1]
                axial = np.float32(abs(squared - sideways * sideways))
                for j in range(arms.shape[0]):
                    beside = np.float32(sideways - arms[j])
                    gap = np.sqrt(axial + beside * beside) - np.float32(radii[p])
                    gaps[i, k, j] = min(gaps[i, k, j], gap)


@compiled
def learn(
    values: Values,
    best: NDArray[np.uint8],
    world: tuple[Integers, Integers, Values, NDArray[np.int16]],
    starts: Integers,
    episodes: int,
    seed: int,
    alpha: float,
) -> int:
    """Q-learning over short episodes, each from a random place at one of the stations `starts`.

    `values[view, place, action]` is Q, and `best[view, place]` is kept at its largest entry.
    `moves[bend, place, action]` is the next place, or -1 if the ring is lost. Returns the steps.
    """
    views, bends, rewards, moves = world
    places, actions = values.shape[1], values.shape[2]
    explore = int(EPSILON * 65536)
    random, steps = seed, 0
    for _ in range(episodes):
        random = random * 6364136223846793005 + 1442695040888963407
        first = starts[(((random >> 40) & 0xFFFFFF) * starts.shape[0]) >> 24]
        place = index((((random >> 24) & 0xFFFF) * places) >> 16)
        if rewards[first, place] <= TOUCH:
            continue
        view = index(views[first])
        for station in range(index(first), index(min(first + EPISODE_STEPS, bends.shape[0]))):
            random = random * 6364136223846793005 + 1442695040888963407
            greedy, any_action = index(best[view, place]), ((random >> 32) & 0xFFFF) * actions >> 16
            action = index(any_action) if (random >> 48) & 0xFFFF < explore else greedy
            moved = moves[index(bends[station]), place, action]
            after, next_view = index(max(moved, 0)), index(views[station + index(1)])
            reward = rewards[station + index(1), after]
            ended = moved < 0 or reward <= TOUCH
            future = values[next_view, after, best[next_view, after]]
            target = np.float32(TOUCH) if ended else reward + np.float32(GAMMA) * future
            top, value = values[view, place, greedy], values[view, place, action]
            value = target if value == 0 else value + np.float32(alpha) * (target - value)
            values[view, place, action] = value
            if value > top:
                best[view, place] = action
            elif action == greedy and value < top:
                for other in range(index(actions)):
                    if values[view, place, other] > value:
                        value, greedy = values[view, place, other], index(other)
                best[view, place] = greedy
            steps += 1
            if ended:
                break
            view, place = next_view, after
    return steps
