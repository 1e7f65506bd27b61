"""Reads the traces under a directory, in several processes."""

import multiprocessing
import os
import signal
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from .._native import Error, Handle
from .._non_utf8_paths import escape_name
from . import features

Skipped = list[tuple[str, str]]


def printable(path: object) -> str:
    return os.fsencode(str(path)).decode(errors="backslashreplace")


def _find(directory: Path, skipped: Skipped) -> list[Path]:
    def note(error: OSError) -> None:
        skipped.append((printable(error.filename), str(error.strerror)))

    if not directory.is_dir():
        raise Error(f"{directory} is not a directory")
    found = os.walk(directory, onerror=note)
    return sorted(Path(folder, name) for folder, _, names in found for name in names if name.endswith(".rondo"))


def _read_one(max_calls: int, path: Path) -> dict[str, Any] | str:
    """Returns a job's row of features, or the reason for skipping the job."""
    try:
        # Opening a pipe would wait for ever.
        if path.exists() and not path.is_file():
            return "it is not a regular file"
        row = {"path": str(path), **features.of_job(Handle(path), max_calls)}
        return {key: escape_name(value) if isinstance(value, str) else value for key, value in row.items()}
    except (Error, OSError) as error:
        return str(error).removeprefix(printable(path)).lstrip(": ")


class _Progress:
    """Reports progress: on a terminal in one line that is redrawn, and otherwise in a line every five seconds."""

    def __init__(self, total: int) -> None:
        self.total, self.is_terminal, self.shown = total, sys.stderr.isatty(), time.monotonic()

    def update(self, done: int) -> None:
        if done == self.total or time.monotonic() - self.shown > (0.2 if self.is_terminal else 5):
            self.shown = time.monotonic()
            end = "\r" if self.is_terminal and done < self.total else "\n"
            print(f"rondo: read {done:,} of {self.total:,} traces", end=end, file=sys.stderr, flush=True)


def read_all(directory: Path, processes: int | None, max_calls: int) -> tuple[pd.DataFrame, Skipped]:
    skipped: Skipped = []
    paths = _find(directory, skipped)
    processes = max(1, min(processes or len(os.sched_getaffinity(0)), len(paths)))
    rows, progress = [], _Progress(len(paths))
    context, interrupt = multiprocessing.get_context("spawn"), (signal.SIGINT, signal.SIG_DFL)
    with ProcessPoolExecutor(processes, context, signal.signal, interrupt) as pool:
        chunk = max(1, min(32, len(paths) // (16 * processes)))
        results = pool.map(partial(_read_one, max_calls), paths, chunksize=chunk)
        for done, (path, result) in enumerate(zip(paths, results, strict=True), 1):
            if isinstance(result, str):
                skipped.append((printable(path), result))
            else:
                rows.append(result)
            progress.update(done)
    return pd.DataFrame(rows), skipped
