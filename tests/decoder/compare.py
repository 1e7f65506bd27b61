#!/usr/bin/env python3
"""compare.py RONDO_PROGRAM TRACE...: check that Rondo and this decoder read each trace in the same way.

Each line of `rondo dump --json` must be equal byte for byte, so no field of the dump is left out.
"""

# These members of `rondo info --json` are left out:
# - bytes, calls_per_byte: they describe the size of the file, not the job.
# - stops, unseen: docs/format.md does not say how Rondo groups them. They count in partial and complete.

import json
import subprocess
import sys
import time
from itertools import zip_longest

from as_json import as_json
from coded_entities import NOTE
from decode import Trace, refusing


def date(nanoseconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(nanoseconds // 10**9))


def job_info(trace, has_mapped):
    job, sections, timed = trace.job, trace.calls_sections, any(trace.sections["time"])
    lost = sum(section.lost for section in sections)
    has_unseen = any(
        e.type == NOTE and e.content[0] not in (0, 9, 10) for section in sections for e in section.entities
    )
    slowest = [call for timing in trace.timings for call in timing.slowest]
    strings = {"command": job.command, "user": job.user, "job_id": job.id, "tracer_version": job.tracer_version}
    return {
        "format_version": trace.version,
        "ranks": job.ranks,
        "calls": sum(section.call_count for section in sections),
        "lost_calls": lost,
        "skipped_calls": sum(section.skipped for section in sections),
        "partial": trace.is_partial(),
        "complete": not (trace.is_partial() or lost or has_unseen or has_mapped),
        **{key: string.decode(errors="surrogateescape") for key, string in strings.items()},
        "uid": job.user_id_plus_1 - 1 if job.user_id_plus_1 else None,
        "start": date(job.start) if job.start else "",
        "copy_time": date(job.copy_time) if job.copy_time else None,
        "seconds": job.length / 10**9,
        "lossy_percent": job.rounding / 100,
        "process_tree": bool(job.flags & 2),
        "ranks_disagree": bool(job.flags & 4),
        "filtered": bool(job.flags & 8),
        "workflow": f"{job.workflow:010x}" if job.workflow else None,
        "timed": timed,
        "exact": any(trace.sections["xact"]),
        "most_io": trace.timings[0].most_io if timed else None,
        "least_io": trace.timings[0].least_io if timed else None,
        "slowest_calls": sorted(slowest, key=lambda call: -call["seconds"])[:5],
    }


def process_info(row):
    """The members of an item of `processes` that come straight from a row."""
    program, command = (part.decode(errors="surrogateescape") for part in row.text.split(b"/", 1))
    status, signal = (row.ending - 3, None) if row.ending < 259 else (-1, row.ending - 259)
    return [program, command, row.rank - 1 if row.rank else None, status if status >= 0 else None, signal, row.start]


def compare(program, path):
    def output(command):
        rondo = subprocess.run([program, command, "--json", path], capture_output=True, check=False)
        if rondo.returncode != 0:
            sys.exit(f"{path}: rondo {command} failed: {rondo.stderr.decode(errors='replace')}")
        return rondo.stdout

    def expect(what, ours, theirs):
        if ours != theirs:
            sys.exit(f"{path}: {what} differs\n  decoder: {ours}\n  rondo:   {theirs}")

    trace, count, has_mapped = Trace(path), 0, False
    for call, line in zip_longest(trace.calls(), output("dump").splitlines()):
        expect(f"call {count}", call and as_json(call), line and line.decode())
        count, has_mapped = count + 1, has_mapped or (call.role == "map" and not call.failed)
    if count == 0:
        sys.exit(f"{path}: there are no calls to compare")
    info = json.loads(output("info"))
    for key, value in job_info(trace, has_mapped).items():
        expect(f"the job's {key}", value, info[key])
    keys = ("program", "command", "rank", "exit_status", "signal")
    listed = [[*(each[key] for key in keys), round(each["start"] * 10**4)] for each in info["processes"]]
    rows = trace.processes.rows
    expect("the processes", list(map(process_info, rows)), listed[not (rows and trace.processes.is_tree) :])
    print(f"{path}: {count} calls compared")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    for path in sys.argv[2:]:
        with refusing(path):
            compare(sys.argv[1], path)
