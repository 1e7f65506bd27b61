"""An open trace. Each analysis is the C code of the command with the same name."""

import numbers
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

import numpy as np
import pandas as pd

from . import _darshan, _events, plots
from ._filters import Filters, layers_of, options_of, repeatable
from ._native import Error, Handle, Options
from ._non_utf8_paths import as_column, frame_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

StrPath = str | os.PathLike[str]
Measure = Literal["bytes", "read", "written", "seconds"]

FINDING_COLUMNS = ["rule", "score", "seconds", "share", "start", "end", "site", "pattern", "summary", "advice"]
FINDING_COLUMNS += ["call", "calls", "bytes", "files", "file_count", "ranks", "rank_count", "sites", "source"]
FINDING_COLUMNS += ["likelihood", "explained_by", "functions", "culprits", "culprit_count", "stretches"]
_PROFILE_COLUMNS = ["name", "kind", "depth", "parent", "site", "seconds", "min", "max", "max_rank", "calls"]
_PROFILE_COLUMNS += ["computation", "mpi", "waiting", "io", "startup", "path"]


class Info(dict[str, Any]):
    """The keys of a command's JSON, which are attributes too."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def _at_least_one(name: str, number: int) -> int:
    if not isinstance(number, numbers.Real) or number < 1:
        raise Error(f"{name} must be a number from 1 on, not {number!r}")
    return int(number)


def _with_exact_integers(rows: list[dict[str, Any]], first_columns: list[str]) -> pd.DataFrame:
    """Builds a frame in which integer columns with missing values stay integers. Pandas would make them floats."""

    def column(name: str) -> Any:
        values = [row.get(name) for row in rows]
        kinds = set(map(type, values))
        if kinds <= {float, type(None)}:
            return np.array(values, dtype=float)
        return pd.array(values, dtype="Int64") if kinds == {int, type(None)} else as_column(values)

    return pd.DataFrame({name: column(name) for name in dict.fromkeys([*first_columns, *(k for r in rows for k in r)])})


def thresholds_as_text(thresholds: Mapping[str, float | str] | str) -> str:
    return ",".join(f"{k}={v}" for k, v in thresholds.items()) if isinstance(thresholds, Mapping) else thresholds


def stats_frame(answer: dict[str, Any], is_timed: bool) -> pd.DataFrame:
    """Turns the JSON of `rondo stats` into a frame. A rank comes with its trace and its program, if it has them."""
    keys = answer["by"].split(",") if "by" in answer else []
    groups = answer.get("groups", [answer])
    beside = [key for key in ("trace", "program") if key not in keys and any(key in group for group in groups)]
    rows = [
        {
            **{key: group.get(key, group.get("name")) for key in keys},
            "call": name,
            **row,
            **{key: group.get(key) for key in beside},
        }
        for group in groups
        for name, row in group["calls"].items()
    ]
    frame = frame_of(rows, [*keys, "call", "layer", "count", "bytes", "seconds", *beside])
    if not is_timed:
        frame["seconds"] = np.nan
    types = {"count": "int64", "bytes": "int64", "seconds": "float64"}
    return frame.astype(types | ({"rank": "int64"} if "rank" in keys else {}))


class Trace:
    """Use rondo.open(). Most methods take the filters `rank`, `layer` and `file`."""

    def __init__(self, path: StrPath, exe: StrPath | Sequence[StrPath] = ()) -> None:
        self.path = Path(path).absolute()
        self.path.open("rb").close()
        self._handle = Handle(self.path)
        self._programs = [os.path.abspath(each) for each in ([exe] if isinstance(exe, str | os.PathLike) else exe)]

    def _caveats(self) -> list[str]:
        rounded = [f"rounded by up to {self.info.lossy_percent:g}%"] if self.info.lossy_percent else []
        return rounded + ([] if self.info.complete else ["partial" if self.info.partial else "incomplete"])

    def __repr__(self) -> str:
        caveats = "".join(f", {each}" for each in self._caveats())
        return f"<rondo.Trace {str(self.path)!r}: {self.info.ranks:,} ranks, {self.info.calls:,} calls{caveats}>"

    def __reduce__(self) -> tuple[type["Trace"], tuple[Path, list[str]]]:
        return Trace, (self.path, self._programs)

    def __enter__(self) -> "Trace":
        return self

    def __exit__(self, *exception: object) -> None:
        """No file is held open, so there is nothing to close."""

    def _options(self, filters: Filters) -> Options:
        return [*options_of(filters), *(("exe", each) for each in self._programs)]

    def _ask(self, question: str, filters: Filters, **options: object) -> Any:
        given = [(name.replace("_", "-"), str(value)) for name, value in options.items() if value is not None]
        return self._handle.ask(question, [*self._options(filters), *given])

    def _marked(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame.attrs["estimated"] = not self.info.exact
        return frame

    @cached_property
    def info(self) -> Info:
        return Info(self._handle.ask("info"))

    def stats(self, by: str | Sequence[str] | None = None, **filters: Unpack[Filters]) -> pd.DataFrame:
        """Returns a row for each function, by one or two of site, file, dataset, rank, node, region, program."""
        answer = self._ask("stats", filters, by=by if by is None or isinstance(by, str) else ",".join(by))
        return self._marked(stats_frame(answer, self.info.timed))

    def processes(self) -> pd.DataFrame:
        """Returns a row for each program that a process ran. `parent`, `previous` and `piped_from` are rows too."""
        numbers = dict.fromkeys(("rank", "parent", "previous", "piped_from", "exit_status", "signal"), "Int64")
        return frame_of(self.info.processes, list(self.info.processes[0])).astype({**numbers, "seconds": "float64"})

    def counters(
        self, module: str | None = None, *, per_rank: bool = False, **filters: Unpack[Filters]
    ) -> pd.DataFrame:
        """Returns a row for each Darshan record and a column for each counter. `module` is POSIX, MPI-IO and so on."""
        records = self._ask("records", filters, per_rank=per_rank or None)["records"]
        if module is not None:
            chosen = _darshan.module_named(module, _darshan.MODULES)
            records = [each for each in records if each["module"] == chosen]
        for each in records:
            each.update(each.pop("counters"))
        return self._marked(_with_exact_integers(records, ["module", "rank", "id", "name", "mount", "fs_type"]))

    def totals(self, **filters: Unpack[Filters]) -> dict[str, dict[str, float | None]]:
        """Returns each Darshan module's counters, totalled over all files and ranks."""
        totals: dict[str, dict[str, float | None]] = self._ask("totals", filters)["totals"]
        return totals

    def findings(self, thresholds: Mapping[str, float | str] | str = "", **filters: Unpack[Filters]) -> pd.DataFrame:
        """Returns the bottlenecks, with the costliest first. An example of `thresholds` is {"small": "64KiB"}."""
        findings = self._ask("findings", filters, threshold=thresholds_as_text(thresholds) or None)["findings"]
        return self._marked(frame_of(findings, FINDING_COLUMNS))

    def profile(self, **filters: Unpack[Filters]) -> pd.DataFrame:
        """Returns the call tree, with a row for each node in the order of `rondo profile`.

        Times include the node's children. `parent` is the parent's row, and `path` has the names from the root on.
        """
        answer = self._ask("profile", filters)
        rows: list[dict[str, Any]] = []

        def add(node: dict[str, Any], parent: int | None, path: tuple[str, ...]) -> None:
            row, path = len(rows), (*path, node["name"])
            rows.append({"calls": np.nan, **node, "depth": len(path) - 1, "parent": parent, "path": path})
            for child in node["children"]:
                add(child, row, path)

        for root in filter(None, (answer["tree"], answer["other_threads"])):
            add(root, None, ())
        return self._marked(frame_of(rows, _PROFILE_COLUMNS).astype({"parent": "Int64"}))

    def breakdown(self, **filters: Unpack[Filters]) -> Info:
        """Returns a rank's mean seconds of computation, mpi, waiting, io, startup and unrecorded time."""
        return Info(self._ask("breakdown", filters)["breakdown"])

    def efficiency(self) -> Info:
        """Returns the POP efficiencies parallel, load_balance and communication. They are NaN without MPI."""
        unknown = dict.fromkeys(("parallel", "load_balance", "communication"), np.nan)
        return Info(self._ask("breakdown", {})["efficiency"] or unknown)

    def heatmap(
        self, measure: Measure = "bytes", *, bins: int = 100, rows: int = 256, **filters: Unpack[Filters]
    ) -> pd.DataFrame:
        """Returns I/O by rank and time. The filter `layer` can select other layers, including mpi.

        A row is named by its first rank, and a column by the second at which it starts.
        """
        weights = {"bytes": (1, 1, 0), "read": (1, 0, 0), "written": (0, 1, 0), "seconds": (0, 0, 1)}
        if measure not in weights:
            raise Error(f"measure must be one of {', '.join(weights)}; not {measure!r}")
        filters = repeatable(filters)
        if layers_of(filters) == {"region"}:
            raise Error("regions move no data; stats(by='region') has the calls in each")
        answer = self._ask("heat", filters, bins=_at_least_one("bins", bins), rows=_at_least_one("rows", rows))
        values = (np.array(answer["cells"], dtype=float) @ weights[measure]).reshape(-1, bins)
        starts = pd.Index(np.arange(bins) * self.info.seconds / bins, name="start")
        return self._marked(pd.DataFrame(values, pd.Index(answer["ranks"], name="rank"), starts))

    @overload
    def events(
        self, *, columns: Sequence[str] | None = None, batch_size: None = None, **filters: Unpack[Filters]
    ) -> pd.DataFrame: ...

    @overload
    def events(
        self, *, columns: Sequence[str] | None = None, batch_size: int, **filters: Unpack[Filters]
    ) -> Iterator[pd.DataFrame]: ...

    def events(
        self, *, columns: Sequence[str] | None = None, batch_size: int | None = None, **filters: Unpack[Filters]
    ) -> pd.DataFrame | Iterator[pd.DataFrame]:
        """Returns a row for each call, in the order of `rondo dump`. With `batch_size`, an iterator of frames."""
        options, chosen = self._options(filters), _events.choose_columns(self._handle, columns, self.info.process_tree)
        _events.empty_table(self._handle, options)
        if batch_size is None:
            table = _events.whole_table(self._handle, options, chosen, self.info.ranks, self.info.calls)
            return self._marked(_events.to_frame(table))
        rows = _at_least_one("batch_size", batch_size)
        tables = _events.tables(self._handle, options, chosen, rows)
        return (self._marked(_events.to_frame(table, index * rows)) for index, table in enumerate(tables))

    def _calls_in_partition(self, calls: int | None) -> int:
        """By default, a trace is cut into about sixteen partitions, of at most about two million calls each."""
        return (
            max(1, min(self.info.calls // 16, 2_000_000)) if calls is None else _at_least_one("partition_size", calls)
        )

    def to_parquet(
        self,
        directory: StrPath,
        *,
        columns: Sequence[str] | None = None,
        partition_size: int | None = None,
        **filters: Unpack[Filters],
    ) -> None:
        """Writes the events to a new or empty directory, in files of whole ranks and about `partition_size` calls."""
        chosen, calls = (
            _events.choose_columns(self._handle, columns, self.info.process_tree),
            self._calls_in_partition(partition_size),
        )
        _events.write_parquet(
            self._handle, self._options(filters), chosen, calls, Path(directory), not self.info.exact, self.path
        )

    def to_dask(
        self, *, columns: Sequence[str] | None = None, partition_size: int | None = None, **filters: Unpack[Filters]
    ) -> Any:
        """Returns the events as a lazy Dask frame, in partitions of whole ranks and about `partition_size` calls."""
        import dask.dataframe as dd

        options, chosen = self._options(filters), _events.choose_columns(self._handle, columns, self.info.process_tree)
        content = self.path.read_bytes()
        runs = _events.partitions(Handle(content), options, self._calls_in_partition(partition_size))
        reader = _events.PartitionReader(content, options, chosen)
        return dd.from_map(reader, runs, meta=reader("0 -1"), label="rondo-events", enforce_metadata=False)

    def plot_sizes(self, ax: "Axes | None" = None, *, module: str | None = None, **filters: Unpack[Filters]) -> "Axes":
        """Plots a Darshan module's reads and writes by size. The default is the lowest module in the trace."""
        filters = repeatable(filters)
        if (layers := layers_of(filters)) and layers <= {"mpi", "stdio", "region"}:
            raise Error("Darshan counts sizes only in the layers posix, mpiio, hdf5 and pnetcdf; events() has them all")
        return plots.restrict_saving(plots.sizes(self.totals(**filters), module, ax), self.path)

    def plot_operations(self, ax: "Axes | None" = None, *, top: int = 15, **filters: Unpack[Filters]) -> "Axes":
        """Plots the functions that were called most."""
        return plots.restrict_saving(plots.operations(self.stats(**filters).nlargest(top, "count"), ax), self.path)

    def plot_heatmap(
        self, ax: "Axes | None" = None, *, measure: Measure = "bytes", bins: int = 100, **filters: Unpack[Filters]
    ) -> "Axes":
        """Plots heatmap(): I/O by rank and time, or the layers that the filter `layer` selects."""
        filters = repeatable(filters)
        frame = self.heatmap(measure, bins=bins, **filters)
        return plots.restrict_saving(plots.heatmap(frame, measure, layers_of(filters), self.info, ax), self.path)
