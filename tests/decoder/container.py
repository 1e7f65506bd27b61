"""The file: its header, its sections and the job section."""

import ctypes
import struct
import subprocess
from types import SimpleNamespace

from constants import SPECIFICATION
from conventions import Reader, require

MAGIC = b"\x89RONDO\r\n"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
XXH64 = ctypes.CDLL("libxxhash.so.0").XXH64
XXH64.argtypes, XXH64.restype = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64], ctypes.c_uint64


def checksum(data):
    return struct.pack("<Q", XXH64(data, len(data), 0))


def read_header(data):
    """The format version and the written size."""
    require(len(data) >= 32 and data.startswith(MAGIC), "not a Rondo trace")
    version, _flags, written_size = struct.unpack_from("<IIQ", data, 8)
    require(version in (1, 2), f"unknown format version {version}")
    require(checksum(data[:24]) == data[24:32], "the header has a wrong checksum")
    require(len(data) >= written_size, "the file is truncated")
    return version, written_size


def frame_at(data, start):
    """The frame of the section that starts here, or None if no intact section does."""
    end = start + 12 + int.from_bytes(data[start + 4 : start + 12], "little")
    fits = end + 8 <= len(data) and data.startswith(ZSTD_MAGIC, start + 12)
    return data[start + 12 : end] if fits and checksum(data[start:end]) == data[end : end + 8] else None


def decompress(frame):
    command = ["zstd", "-d", "-D", SPECIFICATION / "zstd_dictionary.txt"]
    zstd = subprocess.run(command, input=frame, capture_output=True, check=False)
    require(zstd.returncode == 0, "a section does not decompress")
    return zstd.stdout


def read_sections(data, written_size):
    """The contents of the sections by tag, and whether damaged bytes were skipped."""
    sections = {tag: [] for tag in ("JOB ", "CALL", "time", "xact", "proc", "TAIL", "late", "done", "more")}
    start, skipped_damage = 32, False
    while start < len(data):
        frame, tag = frame_at(data, start), data[start : start + 4].decode("latin-1")
        if frame is None:
            require(start >= written_size, f"the section at offset {start} is damaged")
            start, skipped_damage = start + 1, True
            continue
        if tag in sections:
            sections[tag].append(decompress(frame))
        else:
            require("a" <= tag[0] <= "z", f"the section {tag!r} needs a newer reader")
        start += 12 + len(frame) + 8
    require(len(sections["JOB "]) == len(sections["CALL"]) == 1, "there must be one job and one calls section")
    require(len(sections["time"]) <= 1 and len(sections["xact"]) <= 1, "a section of times is repeated")
    return sections, skipped_damage


def read_job(data):
    reader, job = Reader(data), SimpleNamespace()
    job.ranks, job.flags, job.start, job.length = (reader.uint() for _ in range(4))
    job.command, job.user, job.id, job.tracer_version = (reader.bytes() for _ in range(4))
    job.rounding, job.run, job.user_id_plus_1 = (0 if reader.at_end() else reader.uint() for _ in range(3))
    job.mounts = b"" if reader.at_end() else reader.bytes()
    job.loading_time, job.copy_time = (0 if reader.at_end() else reader.uint() for _ in range(2))
    job.workflow, job.parent_run, job.parent_process = (0 if reader.at_end() else reader.uint() for _ in range(3))
    job.program = b"" if reader.at_end() else reader.bytes()
    return job
