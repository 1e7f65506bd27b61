import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from dask.distributed import Client, LocalCluster

import rondo

CONTEXT = ["site", "peer", "dataset", "region"]


def as_dumped(row, is_exact):
    call = {key: value for key, value in row.items() if not pd.isna(value) and key not in CONTEXT}
    for key in {"args", "notes"} & call.keys():
        call[key] = json.loads(call[key])
    if "result_name" in call:
        call["result"] = call.pop("result_name")
    if not call["unfinished"]:
        del call["unfinished"]
    for key in ("start", "seconds"):
        value = call.pop(key, None)
        if is_exact:
            call[key] = pytest.approx(value, abs=2e-9)
    return call


def expect_as_dumped(command, path, *words, **filters):
    trace = rondo.open(path)
    dumped = [json.loads(line) for line in command("dump", "--json", path, *words).splitlines()]
    rows = trace.events(**filters).to_dict("records")
    assert len(rows) == len(dumped) > 0
    for row, call in zip(rows, dumped, strict=True):
        # A trace without a process table names its program only if it has one process, and not in its dump.
        if trace.info.ranks == 1 and "program" in row:
            call.setdefault("program", Path(trace.info.command.split()[0]).name)
        if "file" in call:
            call["file"] = call["file"].encode(errors="surrogateescape").decode(errors="backslashreplace")
        assert as_dumped(row, trace.info.exact) == {key: value for key, value in call.items() if value is not None}


def expect_same_rows(*frames):
    first, second = (
        each.astype(dict.fromkeys(["file", "errno", "result_name", "args", "notes", *CONTEXT], "string"))
        for each in frames
    )
    assert first.equals(second)


def test_every_kind_of_call_is_as_dumped(command, golden):
    paths = sorted(golden.glob("*.rondo"))
    assert len(paths) > 10
    for path in paths:
        expect_as_dumped(command, path)


@pytest.mark.parametrize("batch_size", [7, 100_000])
def test_peers_datasets_and_regions_are_the_programs(traces, batch_size):
    def events(name, *columns):
        return pd.concat(rondo.open(traces / name).events(columns=["rank", "call", *columns], batch_size=batch_size))

    ring = events("waiting.rondo", "peer", "site")
    sends = ring[ring["call"] == "MPI_Isend"]
    assert len(sends) == 4 * 24 and list(sends["peer"]) == [(rank + 3) % 4 for rank in sends["rank"]]
    assert all(site.startswith("waiting.c:") and site.endswith("(halo_imbalance)") for site in sends["site"])
    assert ring[ring["call"] == "fopen"]["peer"].isna().all()
    for name, by in [("h5checkpoint.rondo", "dataset"), ("regions.rondo", "region")]:
        rows = events(name, "layer", by).query("layer != 'region'")
        stats = rondo.open(traces / name).stats(by).query(f"{by} != '(none)'")
        expected = stats.groupby(stats[by].str.split(":").str[-1])["count"].sum()
        assert len(expected) > 0 and rows[by].dropna().astype(str).value_counts().to_dict() == expected.to_dict()


def test_filters_are_those_of_the_command(command, traces):
    path = traces / "stencil.rondo"
    expect_as_dumped(command, path, "--rank=1,3", "--layer=posix,mpiio", rank=range(1, 4, 2), layer=["posix", "mpiio"])
    expect_as_dumped(command, path, "--rank=2", "--file=plot_0+1", rank=np.int64(2), file="plot_0+1")
    trace = rondo.open(path)
    everything = trace.events()
    assert list(trace.events(layer="posix")["start"]) == list(everything.query("layer == 'posix'")["start"])
    nothing = trace.events(file="no such file")
    assert nothing.empty and list(nothing.columns) == list(everything.columns)


@pytest.mark.parametrize("size", [1000, 65536, 70000, 10**9])
def test_batches_join_to_the_whole(traces, size):
    trace = rondo.open(traces / "slow.rondo")
    batches = list(trace.events(batch_size=size))
    assert {len(batch) for batch in batches[:-1]} <= {size} and 0 < len(batches[-1]) <= size
    expect_same_rows(pd.concat(batches), trace.events())


def test_a_frame_can_be_changed_and_outlives_its_trace(traces):
    frame = rondo.open(traces / "stencil.rondo").events(columns=["bytes", "rank"])
    frame.loc[0] = [7, 8]
    assert list(frame.columns) == ["bytes", "rank"] and list(frame.loc[0]) == [7, 8]


def expect_totals(command, job, frame):
    stats = json.loads(command("stats", "--json", job))["calls"]
    sums = frame.groupby("call", observed=True).agg({"rank": "count", "bytes": "sum", "seconds": "sum"})
    sums = sums.compute() if hasattr(sums, "compute") else sums
    assert {name: (count, size, seconds) for name, count, size, seconds in sums.itertuples()} == {
        name: (each["count"], each["bytes"], pytest.approx(each["seconds"], rel=0.02, abs=1e-5))
        for name, each in stats.items()
    }


def test_totals_of_events(command, job):
    expect_totals(command, job, rondo.open(job).events())


def test_totals_of_parquet(command, job, tmp_path):
    trace = rondo.open(job)
    trace.to_parquet(tmp_path / "new/calls", partition_size=1)
    frame = pd.read_parquet(tmp_path / "new/calls")
    expect_totals(command, job, frame)
    assert len(list((tmp_path / "new/calls").iterdir())) == trace.info.ranks
    assert frame["offset"].dtype == "Int64" and frame.attrs == {"estimated": job.stem != "h5checkpoint"}
    assert list(frame["call"].cat.categories) == sorted(set(frame["call"]))
    expect_same_rows(frame, trace.events())
    with pytest.raises(FileExistsError):
        trace.to_parquet(tmp_path / "new")


@pytest.fixture(scope="module")
def client():
    with LocalCluster(n_workers=2, threads_per_worker=2, dashboard_address=None) as cluster, Client(cluster) as client:
        yield client


def test_totals_on_workers_that_lack_the_file(command, job, client, tmp_path):
    copy = tmp_path / "copy.rondo"
    copy.write_bytes(job.read_bytes())
    trace = rondo.open(copy)
    frame = trace.to_dask(partition_size=1)
    chosen = trace.to_dask(rank=1, layer="posix", columns=["file", "bytes"])
    copy.unlink()
    expect_totals(command, job, frame)
    ranks = [set(frame.partitions[i]["rank"].compute()) for i in range(frame.npartitions)]
    assert ranks == [{rank} for rank in range(trace.info.ranks)]
    assert len(frame) == trace.info.calls
    assert dict(frame.compute().dtypes) == dict(frame.dtypes)
    expected = trace.stats("file", rank=1, layer="posix").groupby("file")["bytes"].sum()
    assert chosen.groupby("file")["bytes"].sum().compute().to_dict() == expected.to_dict()
