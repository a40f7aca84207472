"""Choosing among sites: simulated annealing on the margin, then on the margin and the grip."""

import math
from itertools import chain, cycle, islice, product

import numpy as np

from hrc_cell.mechanisms.payload.kernels import FAULT, Indices, Problem, anneal, pack, score_of

Found = tuple[Indices, float]
"""Sites, and their score: 0 or more if they meet every demand."""
_NO_GRIP, _ENOUGH_GRIP, _MORE_GRIP = -1.0, 0.0, 0.02
"""The last trades 1 % of the payload's size in margin for half of what the robots could lift."""
_STARTS = 8


def packings(problem: Problem, dice: np.random.Generator) -> list[Indices]:
    """Robots side by side round the outline from several first sites, the fullest first."""
    sites = np.arange(len(problem.points))
    orders = [np.roll(sites, -first) for first in dice.permutation(sites)[:48]]
    # A lane out of a hollow crosses many others, so it is also tried last.
    orders.append(np.argsort(problem.clashes.sum(axis=1), kind="stable"))
    return sorted((np.sort(pack(problem.clashes, order)) for order in orders), key=len)[::-1]


def search(problem: Problem, count: int, dice: np.random.Generator, *, persist: bool) -> Found:
    """The work is bounded. If it is to `persist`, it tries far longer before it gives up."""
    starts = [
        packed[np.arange(count) * len(packed) // count]
        for packed in packings(problem, dice)[:_STARTS]
    ]
    widest = [
        anneal(problem, start, dice.random((500 * count, 4)), 0.05, _NO_GRIP, 0)[0]
        for start in starts
    ]
    scores = [score_of(problem, one, _MORE_GRIP, -math.inf) for one in widest]
    best = widest[int(np.argmax(scores))], max(scores)
    bound = max(score_of(problem, one, _NO_GRIP, -math.inf) for one in widest)
    if bound <= -FAULT:  # They do not even fit.
        return best
    if best[1] < bound - _MORE_GRIP:  # The grip decides, and not the margin alone.
        moves, afresh = 12_000 // count, cycle(chain(*zip(starts, widest, strict=True)))
        for tried, start in enumerate([best[0], *islice(afresh, 64 // count)]):
            if tried >= 1 + 6 // count and (best[1] >= 0 or not persist):
                break
            found = anneal(problem, start, dice.random((moves, 4)), 0.15, _ENOUGH_GRIP, 0)
            best = max(best, found, key=_score)
    return anneal(problem, best[0], dice.random((600, 4)), 0.004, _MORE_GRIP, 0)


def search_near_home(problem: Problem, count: int, dice: np.random.Generator) -> Found:
    """With as many robots at home as can be. Up to one new site, every choice is tried."""
    homes, others = np.arange(problem.homes), np.arange(problem.homes, len(problem.points))
    lacking = count - problem.homes
    if not lacking and (score := score_of(problem, homes, _ENOUGH_GRIP, -math.inf)) >= 0:
        return homes, score
    if lacking <= 1:
        best: Found = homes, -math.inf
        for kept in [homes] if lacking else [np.delete(homes, one) for one in homes]:
            for site in others[~problem.clashes[np.ix_(others, kept)].any(axis=1)]:
                chosen = np.append(kept, site)
                score = score_of(problem, chosen, _MORE_GRIP, max(best[1], 0.0))
                best = max(best, (chosen, score), key=_score)
        if best[1] >= 0:
            return best
    anywhere = search(problem._replace(homes=0), count, dice, persist=True)
    packed = pack(problem.clashes, np.concatenate([homes, dice.permutation(others)]))
    start = np.resize(packed, count)
    stays = range(min(count - 2, problem.homes), int((anywhere[0] < problem.homes).sum()), -1)
    for stay, _ in product(stays, range(2 if anywhere[1] >= 0 else 1)):
        found = anneal(problem, start, dice.random((16_000 // count, 4)), 0.08, _ENOUGH_GRIP, stay)
        if found[1] >= 0:
            return found
    return anywhere


def _score(found: Found) -> float:
    return found[1]
