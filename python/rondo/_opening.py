"""rondo.open(), which gives a Trace or a Workflow."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import overload

from .trace import StrPath, Trace
from .workflow import Workflow


@overload
def open(path: StrPath, *, exe: StrPath | Sequence[StrPath] = ()) -> Trace: ...


@overload
def open(
    path: list[str] | list[StrPath] | tuple[StrPath, ...], *, exe: StrPath | Sequence[StrPath] = ()
) -> Workflow: ...


def open(path: StrPath | Sequence[StrPath], *, exe: StrPath | Sequence[StrPath] = ()) -> Trace | Workflow:
    """Opens a trace, or as a Workflow a directory or a list. `exe` says where the job's binaries are now.

    Raises OSError if a file cannot be read, and TraceError if it is no sound trace.
    """
    opened: Trace | Workflow
    if isinstance(path, str | os.PathLike):
        opened = Workflow([path], exe) if any(Path(path).glob("*.rondo")) else Trace(path, exe)
    else:
        opened = Workflow(list(path), exe)
    for trace in opened.traces.values() if isinstance(opened, Workflow) else [opened]:
        if warning := trace._handle.warning(trace.path):
            warnings.warn(warning, stacklevel=2)
        # A script's trace lacks the jobs that it launched, which a workflow shows as steps.
        lacks_only_jobs = (
            isinstance(opened, Workflow)
            and not trace.info.lost_calls
            and all(each["kind"] == "children" for each in trace.info.unseen)
        )
        for caveat in trace._caveats():
            if not (lacks_only_jobs and caveat == "incomplete"):
                warnings.warn(f"the trace {trace.path.name} is {caveat}", stacklevel=2)
    return opened
