import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score


def fleet(*words):
    return subprocess.run([sys.executable, "-m", "rondo", "fleet", *map(str, words)], capture_output=True, text=True)


def test_the_clusters_are_the_kinds_and_damage_is_listed(traces, tmp_path):
    site = shutil.copytree(traces / "site", tmp_path / "site/2026/1")
    (site / "<script>.rondo").write_bytes((site / "stencil-0.rondo").read_bytes()[:500])
    os.mkfifo(site / "pipe.rondo")
    done = fleet(tmp_path / "site", "-o", tmp_path / "fleet.html")
    assert done.returncode == 0, done.stderr
    assert "read 122 of 122" in done.stderr and "<script>.rondo: the trace is truncated" in done.stderr

    jobs = pd.read_parquet(tmp_path / "fleet.parquet")
    kinds = jobs["path"].str.extract(r"/(\w+)-\d+\.rondo$")[0]
    assert len(jobs) == 120 and list(kinds) == list(jobs["application"])
    assert adjusted_rand_score(kinds, jobs["cluster"]) >= 0.9

    assert jobs["parallel_efficiency"].between(0, 1).all()
    assert list(jobs["parallel_efficiency"]) == pytest.approx(
        list(jobs["load_balance"] * jobs["communication_efficiency"])
    )

    page = (tmp_path / "fleet.html").read_text()
    assert page.count("<script>") == 1 and "&lt;script&gt;.rondo" in page and "pipe.rondo" in page
    for title in (
        "Users",
        "Applications",
        "Common findings",
        "POSIX accesses by size",
        "Slowest jobs",
        "Least efficient",
    ):
        assert page.count(f"<figcaption>{title}") == jobs["cluster"].nunique()
    assert page.count('<a href="#cluster') == jobs["cluster"].max() + 1


def test_features_are_what_the_program_did(traces, golden, tmp_path):
    for path in [traces / "slow.rondo", *golden.glob("*.rondo")]:
        shutil.copy(path, tmp_path)
    assert fleet(tmp_path, "-o", tmp_path / "page.html", "--features", tmp_path / "jobs.pq").returncode == 0
    job = pd.read_parquet(tmp_path / "jobs.pq").set_index("path").loc[str(tmp_path / "slow.rondo")]
    expected = {
        "bytes": 16 << 20,
        "files": 2,
        "ranks": 2,
        "size_100b_share": 1,
        "read_share": 0,
        "shared_file_share": 0,
    }
    assert job[list(expected)].to_dict() == expected
    assert job["consecutive_share"] == pytest.approx(1, abs=1e-4) and job["findings"][0] == "small-writes"
    assert "nan" not in (tmp_path / "page.html").read_text().split("</style>")[1].split("<script>")[0]


def test_one_job_has_a_page_and_none_is_an_error(traces, tmp_path):
    page = tmp_path / "page.html"
    shutil.copy(traces / "slow.rondo", tmp_path)
    for words in ([tmp_path / "none"], [tmp_path, "--max-calls=5"], [tmp_path, "--features", tmp_path / "slow.rondo"]):
        done = fleet(*words, "-o", page)
        assert done.returncode == 2 and "Traceback" not in done.stderr and not page.exists()
    assert fleet(tmp_path, "-o", page).returncode == 0
    assert "In no cluster: 1 job of posix" in page.read_text()
