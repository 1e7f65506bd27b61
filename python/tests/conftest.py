"""tests/long/python.sh installs the wheel, records the traces in $TRACES, and puts `rondo` on the PATH."""

import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def traces():
    return Path(os.environ["TRACES"])


@pytest.fixture(scope="session")
def golden():
    return Path(__file__).parents[2] / "tests/golden"


@pytest.fixture(scope="session")
def command():
    return lambda *words: subprocess.run(["rondo", *map(str, words)], check=True, capture_output=True, text=True).stdout


@pytest.fixture(params=["stencil", "taskfarm", "h5checkpoint"])
def job(request, traces):
    return traces / f"{request.param}.rondo"
