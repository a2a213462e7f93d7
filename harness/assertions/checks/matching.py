"""Maximum bipartite matching: giving each wanted item a candidate of its own."""

from collections import deque
from collections.abc import Sequence


def assign(fits: Sequence[Sequence[int]]) -> dict[int, int]:
    """Pair as many wanted items as possible, given the indexes that fit each of them."""
    chosen: dict[int, int] = {}
    holder: dict[int, int] = {}
    for wanted in range(len(fits)):
        for item, index in _moves(wanted, fits, chosen, holder):
            chosen[item], holder[index] = index, item
    return chosen


def _moves(
    start: int, fits: Sequence[Sequence[int]], chosen: dict[int, int], holder: dict[int, int]
) -> list[tuple[int, int]]:
    """The shortest chain of changed pairs that makes room for `start`; empty if there is none."""
    reached_by: dict[int, int] = {}
    waiting = deque([start])
    while waiting:
        item = waiting.popleft()
        for index in fits[item]:
            if index in reached_by:
                continue
            reached_by[index] = item
            if index in holder:
                waiting.append(holder[index])
                continue
            moves = [(item, index)]
            while item != start:
                freed = chosen[item]
                item = reached_by[freed]
                moves.append((item, freed))
            return moves
    return []
