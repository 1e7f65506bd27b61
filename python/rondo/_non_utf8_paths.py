"""Handles file names that are not UTF-8. Python holds an invalid byte as a lone surrogate, which Arrow refuses."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

_SURROGATE = re.compile("[\udc80-\udcff]")
_TO_ESCAPE = re.compile("[\udc80-\udcff]|\\\\(?=u)")
_ESCAPE = re.compile(r"\\u(dc[89a-f][0-9a-f]|005c)")


def escape_name(name: str) -> str:
    """Replaces each lone surrogate by its JSON escape. A backslash before a "u" is escaped too."""
    return _TO_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", name)


def unescape_name(text: str) -> str:
    """Turns a name from a Parquet file or a Dask frame into the one that `os` functions take."""
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)


def as_column(values: Sequence[Any]) -> Any:
    """Keeps strings with surrogates as Python objects, since pandas would otherwise pass them to Arrow."""
    has_surrogate = any(isinstance(each, str) and not each.isascii() and _SURROGATE.search(each) for each in values)
    return pd.Series(values, dtype=object) if has_surrogate else values


def frame_of(rows: Sequence[dict[str, Any]], columns: Sequence[str]) -> pd.DataFrame:
    if not rows:
        return pd.DataFrame(columns=list(columns))
    return pd.DataFrame({name: as_column([row.get(name) for row in rows]) for name in columns})
