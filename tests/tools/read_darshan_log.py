"""Prints a part of a Darshan log of version 3.41, and fails if any region is malformed. It shares nothing with Rondo's
writer, and stands in for darshan-parser, which neither Debian nor conda-forge has.

Usage: read_darshan_log.py LOG job|counters|heatmaps|segments
"""

import io
import json
import struct
import sys
import zlib
from pathlib import Path

HEADER = struct.Struct("=8sqB7xQ130Q64I")
JOB = struct.Struct("=7q1024s")
# By module number: its name, the version of its records, and for counters how many integers and doubles they have.
MODULES = {
    1: ("POSIX", 4, 69, 17),
    2: ("MPI-IO", 3, 51, 17),
    3: ("H5F", 3, 3, 5),
    4: ("H5D", 2, 94, 17),
    5: ("PNETCDF_FILE", 3, 9, 8),
    6: ("PNETCDF_VAR", 1, 120, 17),
    9: ("STDIO", 2, 14, 15),
    10: ("X_POSIX", 1, 0, 0),
    11: ("X_MPIIO", 2, 0, 0),
    15: ("HEATMAP", 1, 0, 0),
}
POSIX_RENAMED_FROM = 12


def inflate(data):
    stream = zlib.decompressobj()
    content = stream.decompress(data)
    assert not data or (stream.eof and not stream.unused_data), "a region is not one whole zlib stream"
    return content


def take(stream, layout):
    return struct.unpack(f"={layout}", stream.read(struct.calcsize(f"={layout}")))


def text_of(field):
    return field[: field.index(0)].decode()


def read_job(region):
    assert JOB.size < len(region) < 4096
    uid, start, start_ns, end, end_ns, ranks, job_id, metadata = JOB.unpack_from(region)
    assert 0 <= start_ns < 10**9 and 0 <= end_ns < 10**9
    command, *mounts = region[JOB.size :].decode().split("\n")
    assert mounts, "Darshan finds no command unless a line follows it"
    return {
        "uid": uid,
        "start": start,
        "seconds": end - start + (end_ns - start_ns) / 1e9,
        "ranks": ranks,
        "job_id": job_id,
        "metadata": dict(line.split("=", 1) for line in text_of(metadata).split("\n")[:-1]),
        "command": command,
        "mounts": {path: kind for kind, path in (line.split("\t") for line in mounts)},
    }


def read_names(region):
    names, at = {}, 0
    while at < len(region):
        end = region.index(0, at + 8)
        names[struct.unpack_from("=Q", region, at)[0]] = region[at + 8 : end].decode()
        at = end + 1
    return names


def read_counters(stream, module, integer_count, double_count):
    """Returns the values as darshan-parser prints them, in its order."""
    file_id = take(stream, "Q") if module in ("H5D", "PNETCDF_VAR") else ()
    integers = list(take(stream, f"{integer_count}q"))
    if module == "POSIX":
        integers[POSIX_RENAMED_FROM] %= 2**64
    return [*integers, *(f"{value:f}" for value in take(stream, f"{double_count}d")), *file_id]


def read_records(region, number, names, parts):
    module, _, integer_count, double_count = MODULES[number]
    stream = io.BytesIO(region)
    while stream.tell() < len(region):
        record_id, rank = take(stream, "Qq")
        name = names[record_id]
        if integer_count:
            values = read_counters(stream, module, integer_count, double_count)
            parts["counters"] += [f"{module}\t{rank}\t{record_id}\t{value}\t{name}" for value in values]
        elif module == "HEATMAP":
            width, count = take(stream, "dq16x")
            bins = {"written": take(stream, f"{count}q"), "read": take(stream, f"{count}q")}
            parts["heatmaps"].append(
                json.dumps({"id": str(record_id), "name": name, "rank": rank, "width": width, **bins})
            )
        else:
            host, writes, reads = take(stream, "8x64sqq")
            for i in range(writes + reads):
                segment = dict(zip(("offset", "bytes", "start", "end"), take(stream, "qqdd"), strict=True))
                place = {"module": module, "rank": rank, "host": text_of(host), "file": name}
                parts["segments"].append(json.dumps({**place, "is_write": i < writes, **segment}))


def read_log(data):
    version, magic, compression, partial, *rest = HEADER.unpack_from(data)
    assert (text_of(version), magic, compression) == ("3.41", 6567223, 0)
    name_region, *regions = zip(rest[0:130:2], rest[1:130:2], strict=True)
    job = read_job(inflate(data[HEADER.size : name_region[0]]))
    names = read_names(inflate(data[name_region[0] : sum(name_region)]))
    assert sum(name_region) + sum(size for _, size in regions) == len(data)
    parts = {"counters": [], "heatmaps": [], "segments": []}
    used = [number for number, (_, size) in enumerate(regions) if size]
    for number in used:
        assert rest[130 + number] == MODULES[number][1]
        read_records(inflate(data[regions[number][0] : sum(regions[number])]), number, names, parts)
    job["modules"] = [MODULES[number][0] for number in used]
    job["partial"] = [MODULES[number][0] for number in range(64) if partial >> number & 1]
    return {**parts, "job": [json.dumps(job)]}


if __name__ == "__main__":
    sys.stdout.buffer.writelines(f"{line}\n".encode() for line in read_log(Path(sys.argv[1]).read_bytes())[sys.argv[2]])
