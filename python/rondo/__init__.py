"""Rondo's traces as data frames.

>>> trace = rondo.open("job.rondo")
>>> trace.events(layer="posix").groupby("file", observed=True)["bytes"].sum()
"""

from importlib.metadata import version

from ._native import Error, TraceError
from ._non_utf8_paths import unescape_name
from ._opening import open
from .trace import Info, Trace
from .workflow import Workflow

__all__ = ["Error", "Info", "Trace", "TraceError", "Workflow", "open", "unescape_name"]
__version__ = version("rondo")
