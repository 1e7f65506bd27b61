"""Darshan's bins for the sizes of accesses."""

import re
from collections.abc import Mapping

LABELS = ["100 B", "1 KiB", "10 KiB", "100 KiB", "1 MiB", "4 MiB", "10 MiB", "100 MiB", "1 GiB", "more"]


def histogram(counters: Mapping[str, float | None], direction: str) -> list[float]:
    """From a module's totals, for READ or WRITE. All 0 if the module has no bins."""
    counts = [count or 0 for name, count in counters.items() if re.search(f"_SIZE_{direction}_(AGG_)?[0-9]", name)]
    return counts or [0.0] * len(LABELS)
