"""Calls as JSON, byte for byte as `rondo dump --json` prints them."""

import json
import re

from constants import CODE_KINDS, FLAG_KINDS

NOTES = ("alignment", "filesystem", "block_size", "stripe_size", "stripe_count", "hints", "position")
ESCAPES = {'"': r"\"", "\\": r"\\", "\n": r"\n", "\t": r"\t"}


def string(data):
    text = data.split(b"\0")[0].decode(errors="surrogateescape")
    special = r'["\\\x00-\x1f\x7f-\x9f\udc80-\udcff]'
    return '"' + re.sub(special, lambda match: ESCAPES.get(match[0], f"\\u{ord(match[0]):04x}"), text) + '"'


def spell(value):
    """Like json.dumps, but bytes are a string with Rondo's escapes, and a float has nine decimals."""
    if isinstance(value, dict):
        return "{" + ",".join(f'"{key}":{spell(member)}' for key, member in value.items()) + "}"
    if isinstance(value, bytes):
        return string(value)
    return f"{value:.9f}" if isinstance(value, float) else json.dumps(value, separators=(",", ":"))


def code(c, entries, prefix):
    if c >= 0:
        return f"{prefix}{c}" if prefix else c
    if c <= -1000:
        return "unknown" if c == -1000 else c + 1000
    return entries[-1 - c] if -1 - c < len(entries) else c


def flags(value, kind):
    parts = ["O_RDONLY"] if kind == "oflags" and value & 3 == 0 else []
    parts += [name for bit, name in enumerate(FLAG_KINDS[kind][0]) if value >> bit & 1]
    parts += [hex(value % 2**64 >> 32)] if value >> 32 else []
    return "|".join(parts) or "0"


def status(source, tag, size):
    members = {"source": source, "tag": tag} | ({"cancelled": True} if size == -2 else {"bytes": size})
    return {key: member for key, member in members.items() if member != -1}


def item(value, kind):
    if kind in CODE_KINDS:
        return code(value, *CODE_KINDS[kind])
    if kind in FLAG_KINDS:
        return flags(value, kind)
    if kind == "completion":
        return {"request": item(value[0], "request"), **status(*value[1:])}
    return status(*value) if kind == "status" else value


def shown(parameter):
    if parameter.is_array and parameter.kind != "text":
        return None if parameter.value is None else [item(value, parameter.kind) for value in parameter.value]
    return item(parameter.value, parameter.kind)


def arguments(call):
    for parameter in call.parameters:
        if not parameter.derived and (parameter.kind, parameter.value) != ("buffer", 0):
            yield parameter.name, shown(parameter)
        elif parameter.derived and (parameter.name, parameter.value) == ("ignored", 1):
            yield "status_ignored", True


def as_json(call):
    line = {"rank": call.stream.rank, "thread": call.stream.thread, "depth": call.depth}
    line |= {"layer": call.layer, "call": call.name, "args": dict(arguments(call))}
    returned = call.derived.get("return")
    line["result"] = shown(returned) if returned else 0
    if call.role == "unfinished":
        line |= {"result": None, "unfinished": True}
    if "errno" in call.derived and call.failed:
        line["result"] = line["result"] if returned and returned.kind == "items" else -1
        line["errno"] = shown(call.derived["errno"])
    if call.file:
        line["file"] = call.file
    if call.first("amount") is not None:
        if call.file:
            line["offset"] = call.first("offset") if call.first("offset", -1) >= 0 else None
        line["bytes"] = call.moved
    if notes := {name: shown(p) for name, p in call.derived.items() if name in NOTES and (p.value or p.kind == "seek")}:
        line["notes"] = notes
    if call.times:
        line["start"], line["seconds"] = (time / 10**7 for time in call.times)
    if call.stream.program is not None:
        line["program"] = call.stream.program
    return spell(line)
