import json
import pickle
import random
from pathlib import Path

import pandas as pd
import pytest

import rondo


def test_info_and_stats_are_the_commands(command, job):
    trace = rondo.open(job)
    assert {**trace.info, "same_run": []} == json.loads(command("info", "--json", job))
    assert pickle.loads(pickle.dumps(trace)).info.ranks == trace.info["ranks"]
    assert trace.stats().set_index("call").to_dict("index") == json.loads(command("stats", "--json", job))["calls"]
    by_rank = trace.stats("rank").groupby("rank")["count"].sum()
    assert by_rank.to_dict() == trace.events().groupby("rank").size().to_dict()


def test_counters_are_the_commands(command, job):
    frame = rondo.open(job).counters(per_rank=True).set_index(["module", "rank", "name"])
    records = json.loads(command("counters", "--json", "--per-rank", job))["records"]
    assert len(frame) == len(records) > 0
    for each in records:
        row = frame.loc[(each["module"], each["rank"], each["name"])].dropna().to_dict()
        assert {name: row[name] for name in each["counters"]} == each["counters"]
    assert rondo.open(job).counters("posix")["POSIX_WRITES"].dtype == "int64"
    assert rondo.open(job).counters("pnetcdf_var").empty


def test_findings_are_the_commands(command, traces):
    trace = rondo.open(traces / "slow.rondo")
    first = trace.findings().iloc[0].dropna().to_dict()
    expected = json.loads(command("diagnose", "--json", trace.path))["findings"][0]
    assert first == {key: value for key, value in expected.items() if value is not None}
    assert first["rule"] == "small-writes" and first["site"].startswith("posix.c:")
    none = trace.findings({"small": "8B"})
    assert none.empty and "advice" in none.columns


def test_the_profile_and_the_efficiency_are_the_commands(command, traces):
    trace = rondo.open(traces / "waiting.rondo")
    expected = json.loads(command("profile", "--json", trace.path))
    assert trace.efficiency() == expected["efficiency"] and trace.efficiency().load_balance < 0.6
    assert trace.breakdown() == expected["breakdown"] and trace.findings()["culprits"][0] == [1]
    profile = trace.profile()
    assert profile["seconds"][0] == expected["tree"]["seconds"] and pd.isna(profile["parent"][0])
    waits = profile[profile["name"] == "MPI_Waitall"].iloc[0]
    assert waits["calls"] == 24 and waits["path"][-2] == profile["name"][waits["parent"]] == "halo_imbalance"
    assert trace.profile(rank=1)["waiting"][0] < profile["waiting"][0] / 4
    both = trace.stats(["rank", "site"])
    assert both.query("call == 'MPI_Waitall'")["rank"].tolist() == [0, 1, 2, 3] and both.equals(
        trace.stats("rank,site")
    )


def test_the_heat_map_has_every_byte(traces):
    trace = rondo.open(traces / "slow.rondo")
    heat = trace.heatmap(bins=10)
    assert heat.shape == (2, 10) and list(heat.sum(axis=1)) == pytest.approx([8 << 20] * 2)
    assert trace.heatmap("read", rows=1).sum(axis=None) == 0


def test_the_heat_map_shows_mpi_when_asked(traces: Path) -> None:
    trace = rondo.open(traces / "stencil.rondo")
    # In each of 200 steps, a rank exchanges 256 bytes with two neighbours and reduces one double.
    assert list(trace.heatmap("read", layer="mpi").sum(axis=1)) == pytest.approx([200 * 2 * 256] * 4)
    assert list(trace.heatmap("written", layer="mpi").sum(axis=1)) == pytest.approx([200 * (2 * 256 + 8)] * 4)
    mpi, posix, both = (trace.heatmap("seconds", layer=iter(each)) for each in (["mpi"], ["posix"], ["mpi", "posix"]))
    assert mpi.sum(axis=None) > 0 and both.to_numpy() == pytest.approx((mpi + posix).to_numpy())
    assert trace.plot_heatmap(layer="mpi").get_title() == "MPI"


def test_plots_show_the_numbers(traces):
    trace = rondo.open(traces / "slow.rondo")
    writes = 2 * (8 << 20) // 64
    assert [bar.get_height() for bar in trace.plot_sizes().patches] == [0] * 10 + [writes] + [0] * 9
    operations = trace.plot_operations(top=1)
    assert [bar.get_width() for bar in operations.patches] == [writes]
    assert operations.get_yticklabels()[0].get_text() == "write"
    assert trace.plot_heatmap().collections[0].get_array().sum() == pytest.approx(16 << 20)


def test_a_trace_that_is_not_whole_says_so(golden):
    for name, words in [("lossy", "rounded by up to"), ("partial", "partial")]:
        with pytest.warns(UserWarning, match=f"is {words}"):
            assert f", {words}" in repr(rondo.open(golden / f"v1-{name}.rondo"))


def test_bad_files_raise(traces, tmp_path):
    content, path = (traces / "stencil.rondo").read_bytes(), tmp_path / "bad.rondo"
    with pytest.raises(FileNotFoundError):
        rondo.open(path)
    with pytest.raises(IsADirectoryError):
        rondo.open(tmp_path)
    at = random.Random(1).randrange(100, len(content))
    flipped = content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]
    for bad, cause in [(b"text" * 20, "not a Rondo trace"), (content[:500], "truncated"), (flipped, "damaged")]:
        path.write_bytes(bad)
        with pytest.raises(rondo.TraceError, match=f"bad.rondo.*{cause}"):
            rondo.open(path)


@pytest.mark.parametrize(
    ("method", "arguments", "kind", "words"),
    [
        ("events", {"rank": 99, "batch_size": 5}, rondo.Error, "rank"),
        ("events", {"layer": "nfs"}, rondo.Error, "nfs"),
        ("events", {"file": r"r\d"}, rondo.Error, r"\[0-9\]"),
        ("events", {"columns": ["size"]}, rondo.Error, "size"),
        ("events", {"batch_size": 0}, rondo.Error, "batch_size"),
        ("events", {"ranks": 1}, TypeError, "ranks"),
        ("stats", {"by": "colour"}, rondo.Error, "colour"),
        ("counters", {"module": "NFS"}, rondo.Error, "POSIX"),
        ("findings", {"thresholds": {"tiny": 1}}, rondo.Error, "tiny"),
        ("heatmap", {"measure": "calls"}, rondo.Error, "written"),
        ("heatmap", {"layer": "region"}, rondo.Error, "no data"),
        ("plot_sizes", {"layer": "mpi"}, rondo.Error, "posix"),
    ],
)
def test_bad_arguments_raise(traces, method, arguments, kind, words):
    with pytest.raises(kind, match=words):
        getattr(rondo.open(traces / "stencil.rondo"), method)(**arguments)
