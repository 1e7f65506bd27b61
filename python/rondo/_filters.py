"""Turns the keyword arguments that choose calls into the options of Rondo's commands."""

import operator
import re
from collections.abc import Iterable
from typing import SupportsIndex, TypedDict

from ._native import Error


class Filters(TypedDict, total=False):
    """A call must pass all that are given.

    rank: a number, several, or a list such as "0,2-5,8-64:8".
    layer: one or several of posix, stdio, mpi, mpiio, hdf5, pnetcdf and region.
    file: a POSIX extended regular expression, which the absolute path must match somewhere.
    """

    rank: SupportsIndex | str | Iterable[SupportsIndex] | None
    layer: str | Iterable[str] | None
    file: str | None


def _rank_list(rank: SupportsIndex | str | Iterable[SupportsIndex]) -> str:
    if isinstance(rank, str):
        return rank
    if isinstance(rank, range) and len(rank) > 1 and rank.step > 0:
        return f"{rank[0]}-{rank[-1]}:{rank.step}"
    return ",".join(str(operator.index(each)) for each in (rank if isinstance(rank, Iterable) else [rank]))


def repeatable(filters: Filters) -> Filters:
    """Returns the filters in a form that can be read twice, since the layers may be an iterator."""
    layer = filters.get("layer")
    return filters if layer is None or isinstance(layer, str) else {**filters, "layer": ",".join(layer)}


def layers_of(filters: Filters) -> set[str]:
    """Returns the layers that the filters name, which is an empty set if they name none."""
    layer = filters.get("layer") or ()
    return set(layer.split(",") if isinstance(layer, str) else layer)


def options_of(filters: Filters) -> list[tuple[str, str]]:
    for name in filters.keys() - Filters.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument '{name}'; the filters are rank, layer and file")
    rank, layer, file = filters.get("rank"), filters.get("layer"), filters.get("file")
    options = []
    if rank is not None:
        options.append(("rank", _rank_list(rank)))
    if layer is not None:
        options.append(("layer", layer if isinstance(layer, str) else ",".join(layer)))
    if file is not None:
        if not isinstance(file, str):
            raise TypeError(f"file must be a regular expression in a string, not {type(file).__name__}")
        if re.search(r"(?<!\\)(\\\\)*\\[dD]", file):
            raise Error(r"file is a POSIX regular expression, which has [0-9] in place of \d")
        options.append(("file", file))
    return options
