"""The lists of constants, and the kinds that use them."""

import re
from pathlib import Path

SPECIFICATION = Path(__file__).resolve().parents[2] / "src" / "format"


def read_lists():
    """The arguments of each X in each macro."""
    text = "".join((SPECIFICATION / f"constants_{part}.h").read_text() for part in ("libc", "mpi", "libraries"))
    macros = re.findall(r"^#define (\w+)\(X\)(.*)", text.replace("\\\n", " "), re.MULTILINE)
    return {name: re.findall(r'\bX\(("[^"]*"|[^)]*)\)', body) for name, body in macros}


def read_kinds(suffix):
    """The list and the prefix of each kind in the macros whose names end with the suffix."""
    rows = [entry.split(", ") for name in LISTS if name.endswith(suffix) for entry in LISTS[name]]
    return {kind: (LISTS[name], rest[1].strip('"') if rest else "") for kind, name, *rest in rows}


LISTS = read_lists()
PHRASES = [phrase.strip('"').encode() for phrase in LISTS["TEXT_PHRASES"]]
FLAG_KINDS = read_kinds("_FLAG_KINDS")
CODE_KINDS = {
    **read_kinds("_NAMED_KINDS"),
    **read_kinds("_HANDLE_KINDS"),
    "errno": (LISTS["ERRNO_CONSTANTS"], ""),
    "error": (LISTS["MPI_ERROR_CONSTANTS"], ""),
    "buffer": (LISTS["BUFFER_CONSTANTS"], ""),
    "peer": (LISTS["RANK_CONSTANTS"], ""),
    "descriptor": (LISTS["DESCRIPTOR_CONSTANTS"], ""),
    "request": (LISTS["REQUEST_CONSTANTS"], "req"),
    "fd": ([], ""),
    "file": (LISTS["FILE_CONSTANTS"], "file"),
}
