"""The timing section. This reads every item, but keeps only those that `rondo info` shows."""

from conventions import Reader, require
from series import read_series


def skip(read_item, count):
    for _ in range(count):
        read_item()


class Timing:
    def __init__(self, data, version, calls_section):
        reader = Reader(data)
        groups = reader.uint()
        read_series(reader)  # The group of each stream.
        reader.rounded()  # The width of a time bucket.
        self.most_io, self.least_io = ({"rank": reader.uint(), "seconds": reader.rounded() / 1e9} for _ in range(2))
        self.slowest = [read_slow_call(reader, calls_section) for _ in range(reader.uint())]
        streams = sum(read_group(reader, version) for _ in range(groups))
        require(streams == calls_section.stream_count, "the timing groups do not add up to the streams")
        if version >= 2:
            skip_pace(reader)
        if version >= 2 and not reader.at_end():
            require(reader.uint() == 0, "the pace is not followed by 0")
            skip(lambda: skip_entry(reader), reader.uint())
        require(reader.at_end(), "the timing section goes on after its last item")


def read_slow_call(reader, calls_section):
    function = calls_section.entities[reader.uint()].references[0]
    name = function.content.decode().split(" ")[1]
    return {"call": name, "rank": reader.uint(), "seconds": reader.rounded() / 1e9, "start": reader.rounded() / 1e9}


def read_group(reader, version):
    """The number of the group's streams."""
    streams = reader.uint()
    for _ in range(reader.uint()):
        skip(reader.uint, 2)  # A timer's token and kind, and its key.
        bins = [(reader.rounded(), reader.rounded()) for _ in range(reader.uint())]
        if [count for count, _mean in bins] != [1]:
            skip(reader.rounded, 2)  # The minimum and the maximum.
    skip(reader.rounded, 6 * 32)  # The timeline.
    if version == 1:
        skip(reader.rounded, 2 * reader.uint())  # The phases.
    return streams


def skip_pace(reader):
    pacings = reader.uint() // 2
    read_series(reader)  # The pacing of each stream.
    for _ in range(pacings):
        reader.uint()  # The number of streams.
        skip(reader.rounded, 2)  # The brief limit and the tracer's own time.
        skip(reader.rounded, 2 * reader.uint())  # The phases.
        skip(lambda: skip_track(reader), reader.uint())


def skip_track(reader):
    reader.uint()  # The token.
    if reader.uint() == 0:  # The previous token.
        skip(reader.uint, reader.uint())  # The tokens after which the track does not apply.
    reader.uint()  # How many gaps share a level.
    read_series(reader)  # The levels.
    skip(reader.rounded, 2)  # The unit and the brief mean.
    reader.uint()  # The jitter.


def skip_entry(reader):
    """An entry of the times by stream and file."""
    h, _size_class = reader.uint(), reader.uint()
    if h & 3 != 0:
        reader.bytes()  # The file key.
    bins = [reader.uint() for _ in range(reader.uint())]
    if len(bins) > 1:
        read_series(reader)  # The bin of each stream.
