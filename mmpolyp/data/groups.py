"""Groups that a split must keep whole."""

import hashlib
import itertools
from collections.abc import Iterable, Sequence

import numpy as np


def join_groups(count: int, together: Iterable[Sequence[int]]) -> list[int]:
    """A group number for each of `count` items, such that the items of each list share one."""
    from scipy.sparse import coo_array, csgraph  # slow to import, and most commands never need it

    links = np.array([pair for items in together for pair in itertools.pairwise(items)], int).reshape(-1, 2)
    graph = coo_array((np.ones(len(links)), tuple(links.T)), shape=(count, count))
    return csgraph.connected_components(graph, directed=False)[1].tolist()


def shuffled_order(name: str) -> bytes:
    """A sort key that shuffles names alike on every machine, whatever their order."""
    return hashlib.sha256(name.encode(errors="surrogateescape")).digest()
