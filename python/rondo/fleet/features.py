"""Describes a job by shares from 0 to 1, and by amounts whose logarithms are compared."""

import os
from typing import Any

from .. import _darshan
from .._native import Error, Handle

SHARES = {
    "read_bytes_share": "bytes that are read",
    "read_share": "accesses that are reads",
    "sequential_share": "POSIX accesses that are sequential",
    "consecutive_share": "POSIX accesses that are consecutive",
    "metadata_share": "operations that move no data",
    "shared_file_share": "files that ranks share",
    "io_rank_share": "ranks that do I/O",
    "stdio_share": "bytes through stdio",
    "mpiio_share": "bytes through MPI-IO",
    "library_share": "bytes through HDF5 or PnetCDF",
    "collective_share": "MPI-IO accesses that are collective",
    "mpi_share": "calls that are MPI's",
}
SIZE_SHARES = [f"size_{label.replace(' ', '').lower()}_share" for label in _darshan.SIZE_LABELS]
# These are shown, but do not place a job in its cluster.
EFFICIENCIES = {
    "parallel_efficiency": "parallel efficiency",
    "load_balance": "load balance",
    "communication_efficiency": "communication efficiency",
}
AMOUNTS = {"bytes": "bytes", "files": "files", "ranks": "ranks", "seconds": "run time", "throughput": "throughput"}


def _share(part: float, whole: float) -> float:
    return min(1.0, part / whole) if whole > 0 else 0.0


def _from_counters(totals: dict[str, dict[str, float | None]]) -> dict[str, Any]:
    counters = {name: value or 0 for module in totals.values() for name, value in module.items()}

    def total(prefixes: str, *names: str) -> float:
        return sum(counters.get(f"{prefix}_{name}", 0) for prefix in prefixes.split() for name in names)

    moved = ("BYTES_READ", "BYTES_WRITTEN")
    libc, posix = "POSIX STDIO", total("POSIX", "READS", "WRITES")
    size, accesses = total(libc, *moved), total(libc, "READS", "WRITES")
    metadata = total(libc, "OPENS", "STATS", "SEEKS", "FSYNCS", "FDSYNCS", "FLUSHES")
    collective = total("MPIIO", "COLL_READS", "COLL_WRITES", "SPLIT_READS", "SPLIT_WRITES")
    reads, writes = (_darshan.histogram(totals.get("POSIX", {}), direction) for direction in ("READ", "WRITE"))
    return {
        "bytes": float(size),
        "read_bytes_share": _share(total(libc, "BYTES_READ"), size),
        "read_share": _share(total(libc, "READS"), accesses),
        "sequential_share": _share(total("POSIX", "SEQ_READS", "SEQ_WRITES"), posix),
        "consecutive_share": _share(total("POSIX", "CONSEC_READS", "CONSEC_WRITES"), posix),
        "metadata_share": _share(metadata, metadata + accesses),
        "stdio_share": _share(total("STDIO", *moved), size),
        "mpiio_share": _share(total("MPIIO", *moved), size),
        "library_share": _share(total("H5D PNETCDF_VAR", *moved), size),
        "collective_share": _share(
            collective, collective + total("MPIIO", "INDEP_READS", "INDEP_WRITES", "NB_READS", "NB_WRITES")
        ),
        **{name: _share(r + w, posix) for name, r, w in zip(SIZE_SHARES, reads, writes, strict=True)},
        "reads_by_size": reads,
        "writes_by_size": writes,
    }


def of_job(handle: Handle, max_calls: int) -> dict[str, Any]:
    info = handle.ask("info")
    if info["exact"] and info["calls"] > max_calls:
        raise Error(f"it has {info['calls']:,} calls with exact times, which is more than --max-calls")
    limit = [("most-walked", str(max_calls))]
    survey, calls = handle.ask("survey", limit), handle.ask("stats")["calls"]
    row = _from_counters(handle.ask("totals", limit)["totals"])
    findings, efficiency = survey["findings"], survey.get("efficiency") or {}
    return {
        "user": info["user"] or ("unknown" if info["uid"] is None else f"uid {info['uid']}"),
        "application": os.path.basename(info["command"].split(" ")[0]) or "unknown",
        **{key: info[key] for key in ("command", "job_id", "start", "complete", "ranks", "calls", "seconds")},
        "io_seconds": survey["io_seconds"] if info["timed"] else float("nan"),
        "throughput": row["bytes"] / survey["io_seconds"] if survey["io_seconds"] > 0 else float("nan"),
        "files": survey["files"],
        "shared_file_share": _share(survey["shared_files"], survey["files"]),
        "io_rank_share": _share(survey["io_ranks"], info["ranks"]),
        "mpi_share": _share(sum(each["count"] for each in calls.values() if each["layer"] == "mpi"), info["calls"]),
        **{name: efficiency.get(name.removesuffix("_efficiency"), float("nan")) for name in EFFICIENCIES},
        **row,
        "findings": [each["rule"] for each in findings],
        "scores": [each["score"] for each in findings],
        "seconds_lost": [each["seconds"] for each in findings],
    }
