"""A site's jobs at a glance, after Gauge: each job's features, their clusters, and a page about those."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from .._native import Error


def _replace(path: Path, write: Callable[[Path], object]) -> None:
    """An earlier file stays until the new one is whole. A device is written as it is."""
    if path.exists() and not path.is_file():
        write(path)
        return
    path = path.resolve()
    temporary = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        write(temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _check_outputs(page: Path, features: Path) -> None:
    if page.resolve() == features.resolve():
        raise Error(f"the page and the features would both go to {page}")
    for path in (page, features):
        if path.suffix == ".rondo":
            raise Error(f"{path} is named like a trace, and is left alone")
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise Error(f"cannot write {path}")


def run(
    directory: Path,
    page: Path,
    features: Path | None = None,
    *,
    processes: int | None = None,
    min_cluster_size: int | None = None,
    max_calls: int = 10**9,
) -> None:
    """Does what `python -m rondo fleet` does."""
    # The processes that read traces import this package too, and need none of these.
    from . import clusters, jobs, render

    features = features or page.parent / f"{page.stem}.parquet"
    _check_outputs(page, features)
    table, skipped = jobs.read_all(directory, processes, max_calls)
    for path, reason in skipped:
        print(f"rondo: skipped {path}: {reason}", file=sys.stderr)
    if table.empty:
        raise Error(f"there is no {'readable ' if skipped else ''}trace named *.rondo under {directory}")
    table["cluster"], tree = clusters.find(table, min_cluster_size)
    _replace(features, lambda path: table.to_parquet(path, index=False))
    _replace(page, lambda path: path.write_text(render.page(directory, table, tree, skipped), encoding="utf-8"))
    print(f"Jobs: {len(table):,}. Clusters: {table['cluster'].max() + 1}. Skipped: {len(skipped):,}.")
    print(f"Wrote {page} and {features}.")
