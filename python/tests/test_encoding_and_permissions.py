import json
import locale
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd
import pytest

import rondo

NAMES = [b"caf\xe9", b"caf\xe8", "café".encode(), rb"caf\udce9", rb"caf\xe9"]


@pytest.fixture
def odd_job(tmp_path: Path, command: Callable[..., str]) -> Iterator[rondo.Trace]:
    """Writes 1 byte to the first name, 2 to the second, and so on."""
    script = 'bytes=; for name; do bytes=x$bytes; printf $bytes >"$name"; done'
    (tmp_path / "out").mkdir()
    paths = [tmp_path / "out" / os.fsdecode(name) for name in NAMES]
    trace = tmp_path / os.fsdecode(b"job\xff.rondo")
    command("run", "-o", trace, "--", "sh", "-c", script, "sh", *paths)
    mask = os.umask(0)
    yield rondo.open(trace)
    os.umask(mask)


def test_names_are_those_of_the_file_system(odd_job: rondo.Trace, tmp_path: Path) -> None:
    sizes = {str(path): path.stat().st_size for path in (tmp_path / "out").iterdir()}
    assert len(sizes) == len(NAMES)
    events = odd_job.events(file="/out/").query("call == 'write'")
    assert dict(zip(events["file"], events["bytes"], strict=True)) == sizes
    assert events.groupby("file", observed=True)["bytes"].sum().to_dict() == sizes
    stats = odd_job.stats(by="file", file="/out/").query("call == 'write'")
    assert dict(zip(stats["file"], stats["bytes"], strict=True)) == sizes
    assert set(odd_job.counters(file="/out/")["name"]) == set(sizes)
    assert {json.loads(args).get("path") for args in odd_job.events()["args"]} >= set(sizes)
    assert all(name in odd_job.info.command for name in sizes)
    odd_job.to_parquet(tmp_path / "calls", file="/out/")
    for frame in (pd.read_parquet(tmp_path / "calls"), odd_job.to_dask(file="/out/").compute()):
        assert set(map(rondo.unescape_name, frame["file"])) == set(sizes)


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o644])
def test_outputs_are_as_readable_as_the_trace(odd_job: rondo.Trace, tmp_path: Path, mode: int) -> None:
    odd_job.path.chmod(mode)
    (made := tmp_path / "made").mkdir()
    for name in ("old.svg", "fleet.html"):
        (made / name).touch(0o666)
    odd_job.to_parquet(made / "calls")
    odd_job.plot_heatmap().figure.savefig(made / "old.svg")
    pickle.loads(pickle.dumps(odd_job.plot_operations().figure)).savefig(made / "new")
    subprocess.run([sys.executable, "-m", "rondo", "fleet", tmp_path, "-o", made / "fleet.html"], check=True)
    assert sorted(os.listdir(made)) == ["calls", "fleet.html", "fleet.parquet", "new.png", "old.svg"]
    assert "<svg" in (made / "old.svg").read_text()
    assert {path.stat().st_mode & 0o666 for path in made.rglob("*")} == {mode}
    assert list(map(rondo.unescape_name, pd.read_parquet(made / "fleet.parquet")["path"])) == [str(odd_job.path)]


def test_patterns_follow_the_locale_and_numbers_do_not(
    odd_job: rondo.Trace, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8"], check=True)
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    stats, findings = odd_job.stats(), odd_job.findings({"small": "1.5KiB"})
    before = locale.setlocale(locale.LC_ALL)
    locale.setlocale(locale.LC_ALL, "de_DE.UTF-8")
    try:
        assert locale.localeconv()["decimal_point"] == ","
        assert set(odd_job.events(file="caf[[=e=]]$")["file"]) == {str(tmp_path / "out/café")}
        assert odd_job.stats().equals(stats) and odd_job.findings({"small": "1.5KiB"}).equals(findings)
    finally:
        locale.setlocale(locale.LC_ALL, before)
