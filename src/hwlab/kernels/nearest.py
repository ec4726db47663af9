"""The nearest centre of each point, skipping centres that cannot be it.

Centres come in groups of 8 neighbours, one to a lane. Each point keeps a lower bound on its distance to each group,
which falls by at most the group's largest move. A group whose bound exceeds the best distance so far is passed over.
"""

import math
from typing import Any, NamedTuple

from hwlab.checks import Array
from hwlab.kernels.jit import inline, kernel
from hwlab.kernels.simd import double_zeros8, fma, load8, store

GROUP = 8


class Centres(NamedTuple):
    panels: Array  # (groups, dimensions, GROUP); infinite in unused lanes
    members: Array  # (groups, GROUP): which centre is in each lane
    group_of: Array  # (centres,)
    travel: Array  # (groups,): the sum so far of each group's largest move


@inline
def _squared_distances(point: Array, panel: Array) -> Any:
    even = odd = double_zeros8()
    for pair in range(len(point) // 2):
        a, b = (
            load8(panel, 2 * pair * GROUP) - point[2 * pair],
            load8(panel, (2 * pair + 1) * GROUP) - point[2 * pair + 1],
        )
        even, odd = fma(a, a, even), fma(b, b, odd)
    if len(point) % 2:
        a = load8(panel, (len(point) - 1) * GROUP) - point[-1]
        even = fma(a, a, even)
    return even + odd


@inline
def _visit(point: Array, centres: Centres, group: int, lanes: Array) -> tuple[float, int]:
    """The least squared distance in a group, and whose it is."""
    store(lanes, 0, _squared_distances(point, centres.panels[group]))
    least, at = lanes[0], 0
    for lane in range(1, GROUP):
        at = lane if lanes[lane] < least else at
        least = min(least, lanes[lane])
    return least, centres.members[group, at]


@kernel
def assign(x: Array, centres: Centres, labels: Array, distances: Array, bounds: Array, lanes: Array) -> None:
    """Set labels and squared distances; ties go to the lower index. `bounds` holds each bound plus the travel then."""
    travel = centres.travel
    for i in range(len(x)):
        point, bound, own = x[i], bounds[i], centres.group_of[labels[i]]
        best, label = _visit(point, centres, own, lanes)
        reach = math.sqrt(best)
        bound[own] = reach + travel[own]
        for group in range(len(bound)):
            # The slack covers rounding, so that a skip is never wrong.
            if bound[group] <= (reach + travel[group]) * (1 + 1e-9) and group != own:
                least, rival = _visit(point, centres, group, lanes)
                bound[group] = math.sqrt(least) + travel[group]
                if least < best or (least == best and rival < label):
                    best, label, reach = least, rival, math.sqrt(least)
        labels[i], distances[i] = label, best


@kernel
def transfer(x: Array, before: Array, after: Array, sums: Array, counts: Array) -> int:
    """Move each point whose label changed between the clusters' sums, and return how many did. −1 is no cluster."""
    moved = 0
    for i in range(len(x)):
        old, new = before[i], after[i]
        if old != new:
            moved += 1
            counts[new] += 1
            for j in range(x.shape[1]):
                sums[new, j] += x[i, j]
            if old >= 0:
                counts[old] -= 1
                for j in range(x.shape[1]):
                    sums[old, j] -= x[i, j]
    return moved
