"""Summarises all the jobs of a site, as the tool Gauge does: it clusters them by their I/O and writes a page."""

import os
import sys
from pathlib import Path

from .._native import Error
from .._non_utf8_paths import unescape_name
from .._output_permissions import Permissions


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
    # These are imported late, because the worker processes import this package too and need no scikit-learn.
    from . import clusters, jobs, render

    features = features or page.parent / f"{page.stem}.parquet"
    _check_outputs(page, features)
    table, skipped = jobs.read_all(directory, processes, max_calls)
    for path, reason in skipped:
        print(f"rondo: skipped {path}: {reason}", file=sys.stderr)
    if table.empty:
        raise Error(f"there is no {'readable ' if skipped else ''}trace named *.rondo under {directory}")
    table["cluster"], tree = clusters.find(table, min_cluster_size)
    permissions = Permissions(Path(unescape_name(path)) for path in table["path"])
    with permissions.replacing(features) as file:
        table.to_parquet(file, index=False)
    with permissions.replacing(page) as file:
        file.write_text(render.page(directory, table, tree, skipped), encoding="utf-8")
    print(f"Jobs: {len(table):,}. Clusters: {table['cluster'].max() + 1}. Skipped: {len(skipped):,}.")
    print(f"Wrote {page} and {features}.")
