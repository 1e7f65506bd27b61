"""Several traces on a common clock: those of one script, or of separate jobs."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from ._events import all_columns
from ._filters import Filters, options_of, repeatable
from ._native import ask_of_several
from ._non_utf8_paths import frame_of
from .trace import FINDING_COLUMNS, StrPath, Trace, stats_frame, thresholds_as_text

_STEP_COLUMNS = ["id", "program", "command", "ranks", "start", "seconds", "parent", "piped_from", "processes", "mpi"]
_STEP_COLUMNS += ["traced", "ended", "exit_status", "signal", "bytes_read", "bytes_written", "io_seconds", "trace"]
_FILE_COLUMNS = ["path", "bytes", "writers", "readers", "names", "removed", "replaced", "fs_type", "writes", "reads"]


class Workflow:
    """Use rondo.open() with a directory or a list. Times count from the start of the earliest trace."""

    def __init__(self, paths: Sequence[StrPath], exe: StrPath | Sequence[StrPath] = ()) -> None:
        for path in paths:
            os.stat(path)
        self._programs = [os.path.abspath(each) for each in ([exe] if isinstance(exe, str | os.PathLike) else exe)]
        self._members: list[dict[str, Any]] = ask_of_several([Path(each).absolute() for each in paths], "traces")
        self.traces = {each["name"]: Trace(each["path"], self._programs) for each in self._members}
        self.starts: dict[str, float] = {each["name"]: each["start"] for each in self._members}

    def __repr__(self) -> str:
        return f"<rondo.Workflow of {len(self.traces):,} traces>"

    def _ask(self, question: str, filters: Filters, options: Sequence[tuple[str, str]] = ()) -> Any:
        given = [*options_of(filters), *(("exe", each) for each in self._programs), *options]
        return ask_of_several([each.path for each in self.traces.values()], question, given)

    def _marked(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame.attrs["estimated"] = not all(each.info.exact for each in self.traces.values())
        return frame

    @cached_property
    def _flow(self) -> Any:
        return self._ask("flow", {})

    def steps(self) -> pd.DataFrame:
        """Returns a row for each step of `rondo flow`, with its id as the index."""
        frame = frame_of(self._flow["steps"], _STEP_COLUMNS)
        return frame.astype(dict.fromkeys(("parent", "piped_from", "exit_status", "signal"), "Int64")).set_index("id")

    def files(self) -> pd.DataFrame:
        """Returns a row for each file. `writers` and `readers` are lists of step ids."""
        return self._marked(frame_of(self._flow["files"], _FILE_COLUMNS))

    def stats(self, by: str | Sequence[str] | None = None, **filters: Unpack[Filters]) -> pd.DataFrame:
        """As Trace.stats(), over all the traces. They can also be split by trace."""
        options = [] if by is None else [("by", by if isinstance(by, str) else ",".join(by))]
        is_timed = any(each.info.timed for each in self.traces.values())
        return self._marked(stats_frame(self._ask("stats", filters, options), is_timed))

    def findings(
        self,
        thresholds: Mapping[str, float | str] | str = "",
        shared: Sequence[StrPath] = (),
        **filters: Unpack[Filters],
    ) -> pd.DataFrame:
        """Returns the findings of all traces and of the flow between them. `shared` is as --shared."""
        directories = [shared] if isinstance(shared, str | os.PathLike) else shared
        options = [("shared", os.path.abspath(each)) for each in directories]
        options += [("threshold", text)] if (text := thresholds_as_text(thresholds)) else []
        columns = [*FINDING_COLUMNS, "trace", "program", "trace_count", "steps"]
        rows = self._ask("findings", filters, options)["findings"]
        return self._marked(frame_of([dict.fromkeys(columns) | each for each in rows], columns))

    def events(self, *, columns: Sequence[str] | None = None, **filters: Unpack[Filters]) -> pd.DataFrame:
        """As Trace.events(), with the column `trace` first, and with `start` on the common clock."""
        filters = repeatable(filters)
        frames = []
        for name, trace in self.traces.items():
            frame = trace.events(columns=columns or all_columns(trace._handle), **filters)
            if "start" in frame:
                frame["start"] += self.starts[name]
            frame.insert(0, "trace", pd.Series(name, frame.index, pd.CategoricalDtype(list(self.traces))))
            frames.append(frame)
        categories = frames[0].select_dtypes("category").columns
        return self._marked(pd.concat(frames, ignore_index=True).astype(dict.fromkeys(categories, "category")))
