"""The traces of tests/programs/workflow.sh, which says who wrote and read each file."""

import json

import pytest

import rondo


@pytest.fixture(scope="module")
def workflow(traces):
    return rondo.open(traces / "workflow")


def test_steps_and_files_say_who_read_what(workflow):
    steps = workflow.steps()
    assert steps.loc[steps["mpi"], ["program", "ranks"]].to_numpy().tolist() == [["stencil", 2]]
    files = workflow.files().explode("readers").join(steps["program"], on="readers")
    assert set(files.loc[files["path"].str.endswith(".hex"), "program"]) == {"tar"}


def test_a_list_opens_as_its_directory_does(workflow, traces):
    listed = rondo.open(sorted((traces / "workflow").glob("*.rondo")))
    assert listed.steps().equals(workflow.steps())


def test_stats_are_those_of_the_command(workflow, traces, command):
    answer = json.loads(command("stats", "--json", "--by", "program", traces / "workflow"))
    expected = {each["name"]: sum(row["count"] for row in each["calls"].values()) for each in answer["groups"]}
    assert workflow.stats("program").groupby("program")["count"].sum().to_dict() == expected
    assert workflow.events().groupby("program", observed=True).size().to_dict() == expected
    assert set(workflow.stats("rank")["trace"]) == set(workflow.traces)


def test_events_are_on_the_common_clock(workflow):
    events = workflow.events(layer="mpi", columns=["start"])
    own = workflow.traces["job.rondo"].events(layer="mpi", columns=["start"])
    assert workflow.starts["job.rondo"] > 0
    assert events["start"].to_numpy() == pytest.approx(own["start"].to_numpy() + workflow.starts["job.rondo"])


def test_findings_include_the_chain(workflow):
    assert workflow.findings()["rule"].iloc[-1] == "critical-chain"


def test_a_tree_has_its_processes(workflow):
    script = next(each for each in workflow.traces.values() if each.info.process_tree)
    processes = script.processes()
    assert processes.loc[processes["program"] == "tar", ["parent", "exit_status"]].to_numpy().tolist() == [[0, 0]]
    assert "tar" in set(script.stats("rank")["program"]) & set(script.events()["program"])


def test_bad_paths_raise(tmp_path):
    with pytest.raises(FileNotFoundError):
        rondo.open([tmp_path / "missing.rondo"])
    with pytest.raises(rondo.TraceError, match="holds no file"):
        rondo.open([tmp_path])
