"""Setting examples aside: in the proportions of their labels, and never half of a group."""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

TARGET_BANDS = 5


def join_groups(*keys: Sequence[Hashable]) -> np.ndarray:
    """Each example's group, where examples that share any one key belong together."""
    count, firsts = len(keys[0]), []
    for column in keys:
        seen: dict[Hashable, int] = {}
        firsts += [seen.setdefault(key, index) for index, key in enumerate(column)]
    links = np.ones(len(firsts)), (np.tile(np.arange(count), len(keys)), firsts)
    return connected_components(coo_array(links, shape=(count, count)), directed=False)[1]


def hold_out(labels: np.ndarray, groups: np.ndarray, share: float) -> np.ndarray:
    """True for about `share` of the examples. Every class keeps some on the other side."""
    strata = labels
    if labels.dtype.kind == "f":
        strata = np.searchsorted(
            np.quantile(labels, np.arange(1, TARGET_BANDS) / TARGET_BANDS), labels
        )
    members = np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])
    left = np.bincount(strata)
    # Rounding the running total gives many small classes their share between them.
    wanted = np.diff(np.round(share * left.cumsum()), prepend=0)
    held = np.zeros(len(labels), bool)
    possible = []
    for group in np.random.default_rng(0).permutation(len(members)):
        found, counts = np.unique(strata[members[group]], return_counts=True)
        if not len(found) or (left[found] <= counts).any():
            continue
        possible.append(members[group])
        if (wanted[found] - counts / 2) @ counts > 0:  # it brings the sizes nearer those wanted
            held[members[group]] = True
            wanted[found] -= counts
            left[found] -= counts
    if possible and not held.any():
        held[min(possible, key=len)] = True
    return held
