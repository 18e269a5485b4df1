"""Each product's pick time, worked out from the handsets' scans."""

from pathlib import Path

import numpy as np


def pick_seconds(scans: Path) -> dict[str, float]:
    """The median time since the handset's scan before, where that was in the same aisle, to the nearest 5 seconds."""
    rows = np.loadtxt(scans, dtype=np.int64, delimiter=",", skiprows=1)
    day, handset, second, aisle, sku = rows[np.argsort(rows[:, 1], kind="stable")].T
    stayed = (np.diff(day) == 0) & (np.diff(handset) == 0) & (np.diff(aisle) == 0)
    gaps, skus = np.diff(second)[stayed], sku[1:][stayed]
    names, counts = np.unique(skus, return_counts=True)
    by_sku = np.split(gaps[np.argsort(skus)], np.cumsum(counts)[:-1])
    return {str(name): 5 * round(np.median(some) / 5) for name, some in zip(names, by_sku, strict=True)}
