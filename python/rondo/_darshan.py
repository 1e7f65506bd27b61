"""Darshan's modules, and its bins for the sizes of accesses."""

import re
from collections.abc import Mapping

from ._native import Error

SIZED_MODULES = ["POSIX", "MPI-IO", "H5D", "PNETCDF_VAR"]
MODULES = [*SIZED_MODULES, "STDIO", "H5F", "PNETCDF_FILE"]
SIZE_LABELS = ["100 B", "1 KiB", "10 KiB", "100 KiB", "1 MiB", "4 MiB", "10 MiB", "100 MiB", "1 GiB", "more"]


def module_named(text: str, modules: list[str]) -> str:
    for name in modules:
        if name.replace("-", "") == text.upper().replace("-", ""):
            return name
    raise Error(f"module must be one of {', '.join(modules)}; not {text!r}")


def histogram(counters: Mapping[str, float | None], direction: str) -> list[float]:
    """Returns a module's READ or WRITE accesses by size, from its totals. All are 0 if it has no bins."""
    counts = [count or 0 for name, count in counters.items() if re.search(f"_SIZE_{direction}_(AGG_)?[0-9]", name)]
    return counts or [0.0] * len(SIZE_LABELS)
