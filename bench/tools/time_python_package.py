"""Measures the Python package for bench/parts/python.sh, and checks that no call went missing."""

import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

import rondo


def rates(path: str, repeats: str) -> None:
    trace = rondo.open(path)

    def rate(count_rows: Callable[[], int]) -> float:
        start = time.perf_counter()
        assert count_rows() == trace.info.calls
        return float(trace.info.calls / (time.perf_counter() - start) / 1e6)

    ways: list[Callable[[], int]] = [
        lambda: len(trace.events()),
        lambda: sum(map(len, trace.events(batch_size=1_000_000))),
        lambda: len(trace.events(columns=["rank", "call", "file", "offset", "bytes"])),
    ]
    print(*(f"{statistics.median(rate(way) for _ in range(int(repeats))):.1f}" for way in ways))


def parquet(path: str, directory: str) -> None:
    trace, start = rondo.open(path), time.perf_counter()
    trace.to_parquet(directory)
    seconds, files = time.perf_counter() - start, list(Path(directory).iterdir())
    assert sum(pq.read_metadata(file).num_rows for file in files) == trace.info.calls
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(f"{seconds:.0f} {memory / 1e6:.0f} {sum(file.stat().st_size for file in files) / 1e6:.0f}")


def fleet(directory: str, page: str) -> None:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "rondo", "fleet", directory, "-o", page], check=True, capture_output=True)
    seconds, jobs = time.perf_counter() - start, pd.read_parquet(Path(page).with_suffix(".parquet"))
    assert len(jobs) == len(list(Path(directory).rglob("*.rondo")))
    print(f"{len(jobs):,} {jobs['calls'].mean():,.0f} {seconds:.0f}")


if __name__ == "__main__":
    {"rates": rates, "parquet": parquet, "fleet": fleet}[sys.argv[1]](sys.argv[2], sys.argv[3])
