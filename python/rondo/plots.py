"""Draws the data that a Trace's plot methods collect. Only this module needs Matplotlib."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from . import _darshan
from ._output_permissions import Permissions

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's palette, whose colours stay distinct with any kind of colour blindness.
_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999999"]


def _axes(ax: "Axes | None") -> "Axes":
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.figure(figsize=(8, 4.5), layout="constrained").add_subplot()


class _Saver:
    """Stands in for a figure's savefig(), so that a picture is no more readable than the traces drawn in it."""

    def __init__(self, figure: "Figure") -> None:
        self.figure = figure
        self.traces: set[Path] = set()

    def __call__(self, fname: Any, **options: Any) -> None:
        save = type(self.figure).savefig
        if not isinstance(fname, str | os.PathLike):
            return save(self.figure, fname, **options)
        with Permissions(self.traces).replacing(Path(fname)) as path:
            return save(self.figure, path, **options)


def restrict_saving(ax: "Axes", trace: Path) -> "Axes":
    # The axes may lie in a subfigure.
    figure = ax.figure.figure
    vars(figure).setdefault("savefig", _Saver(figure)).traces.add(trace)
    return ax


def sizes(totals: Mapping[str, Mapping[str, float | None]], module: str | None, ax: "Axes | None") -> "Axes":
    lowest = next((name for name in _darshan.SIZED_MODULES if name in totals), "POSIX")
    name = _darshan.module_named(module or lowest, _darshan.SIZED_MODULES)
    ax = _axes(ax)
    places = np.arange(len(_darshan.SIZE_LABELS))
    for shift, direction, colour in [(-0.2, "read", _COLOURS[0]), (0.2, "write", _COLOURS[1])]:
        counts = _darshan.histogram(totals.get(name, {}), direction.upper())
        ax.bar(places + shift, counts, 0.4, label=direction, color=colour)
    ax.set_xticks(places, _darshan.SIZE_LABELS, rotation=30)
    ax.set(xlabel="size, up to", ylabel="accesses", title=f"{name} access sizes", ylim=(0, None))
    ax.legend()
    return ax


def operations(stats: pd.DataFrame, ax: "Axes | None") -> "Axes":
    ax = _axes(ax)
    rows = stats.reset_index(drop=True)
    for (layer, group), colour in zip(rows.groupby("layer"), _COLOURS, strict=False):
        ax.bar_label(ax.barh(group.index, group["count"], label=layer, color=colour), fmt="{:,.0f}", padding=2)
    ax.set_yticks(rows.index, list(rows["call"]))
    ax.invert_yaxis()
    ax.margins(x=0.2)
    ax.set(xlabel="calls", title="Operations")
    if len(rows):
        ax.legend()
    return ax


def heatmap(frame: pd.DataFrame, measure: str, layers: set[str], info: Mapping[str, Any], ax: "Axes | None") -> "Axes":
    from matplotlib.ticker import EngFormatter, MaxNLocator

    ax = _axes(ax)
    ranks = np.append(frame.index, info["ranks"]) - 0.5
    mesh = ax.pcolormesh(np.append(frame.columns, info["seconds"]), ranks, frame.to_numpy(), cmap="Blues", vmin=0)
    title = "I/O" if "mpi" not in layers else "MPI" if layers == {"mpi"} else "I/O and MPI"
    labels = {"bytes": "moved" if "mpi" in layers else "read and written", "seconds": f"in {title} calls"}
    unit = EngFormatter("s" if measure == "seconds" else "B")
    ax.figure.colorbar(mesh, ax=ax, label=labels.get(measure, measure), format=unit)
    ax.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.invert_yaxis()
    ax.set(xlabel="seconds into the job" + ("" if info["exact"] else " (estimated)"), ylabel="rank", title=title)
    return ax
