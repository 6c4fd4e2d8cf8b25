"""Groups that a split must keep whole."""

import hashlib
from collections.abc import Iterable, Sequence


def join_groups(count: int, together: Iterable[Sequence[int]]) -> list[int]:
    """A group number for each of `count` items, such that the items of each list share one."""
    parents = list(range(count))

    def root(item: int) -> int:
        while parents[item] != item:
            parents[item] = item = parents[parents[item]]
        return item

    for items in together:
        roots = [root(item) for item in items]
        lowest = min(roots, default=0)
        for each in roots:
            parents[each] = lowest
    return [root(item) for item in range(count)]


def shuffled_order(name: str) -> bytes:
    """A sort key that shuffles names alike on every machine, whatever their order."""
    return hashlib.sha256(name.encode(errors="surrogateescape")).digest()
