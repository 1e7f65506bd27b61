#!/usr/bin/env python3
"""decode.py TRACE: print each call of a Rondo trace as a JSON line.

This decoder was written from docs/format.md alone, to show that the page is enough. It favours clarity over speed,
and does not enforce the page's limits. It needs the zstd program and libxxhash.
"""

import sys
from contextlib import contextmanager
from pathlib import Path

from as_json import as_json
from call import Call
from container import read_header, read_job, read_sections
from conventions import FormatError, Reader, require
from entities import CallsSection
from processes import Processes
from stream import Stream
from timing import Timing


class Trace:
    def __init__(self, path):
        data = Path(path).read_bytes()
        self.version, written_size = read_header(data)
        self.sections, self.skipped_damage = read_sections(data, written_size)
        self.job = read_job(self.sections["JOB "][0])
        self.calls_sections, self.timings, self.streams = [], [], []
        timing, exact = b"".join(self.sections["time"]), b"".join(self.sections["xact"])
        self.add(self.sections["CALL"][0], timing, exact)
        for rank, calls, timing, tail_exact in sorted(map(read_tail, self.sections["TAIL"]), key=lambda tail: tail[0]):
            require(rank < self.job.ranks or self.job.flags & 2, "a tail of an MPI job adds a rank")
            self.add(calls, timing, tail_exact if exact else b"")
            self.job.ranks = max(self.job.ranks, rank + 1)
        self.streams.sort(key=lambda stream: (stream.rank, stream.thread))
        self.processes = Processes(self.job, self.sections["proc"])

    def add(self, calls, timing, exact):
        section = CallsSection(calls)
        self.calls_sections.append(section)
        self.timings += [Timing(timing, self.version, section)] if timing else []
        records = Reader(exact).until_end(lambda reader: (reader.bytes(), reader.bytes()))
        require(len(records) in (0, section.stream_count), "the exact times do not have one record for each stream")
        self.streams += [Stream(section, s, records[s] if exact else (b"", b"")) for s in range(section.stream_count)]

    def is_partial(self):
        arrived = self.sections["TAIL" if self.version == 1 else "done"]
        misses_tail = len(self.sections["late"]) > len(arrived) or self.skipped_damage
        return not self.job.flags & 1 or misses_tail or any(stream.ending for stream in self.streams)

    def calls(self):
        remaining = sum(section.call_count for section in self.calls_sections)
        for stream in self.streams:
            stream.program = self.processes.program_of(stream)
            for token in stream.walk():
                remaining -= 1
                yield Call(stream, token)
            require(stream.gaps.at_end() and stream.durations.at_end(), "a stream has more times than calls")
        require(remaining == 0, "the streams do not have the stated number of calls")


def read_tail(data):
    reader = Reader(data)
    tail = reader.uint(), reader.bytes(), reader.bytes(), reader.bytes()
    require(reader.at_end(), "a tail goes on after its exact times")
    return tail


@contextmanager
def refusing(path):
    """Exits with a message if the trace cannot be read."""
    try:
        yield
    except (FormatError, OSError) as error:
        sys.exit(f"{path}: {error}")
    except (AttributeError, LookupError, RuntimeError, StopIteration, TypeError, ValueError) as error:
        sys.exit(f"{path}: the entities do not fit together: {error!r}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with refusing(sys.argv[1]):
        for call in Trace(sys.argv[1]).calls():
            sys.stdout.buffer.write(as_json(call).encode() + b"\n")
