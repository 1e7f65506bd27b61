"""The timing section. This reads every item, but keeps only those that `rondo info` shows."""

from coded_bits import Decoder
from coded_entities import TOKEN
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
        self.minor_bytes = len(data) - reader.position
        self.minor = [] if reader.at_end() else list(MinorTimers(reader).read(groups, calls_section.entities))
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


class MinorTimers:
    GAP, DURATION = 0, 1

    def __init__(self, reader):
        self.bits, self.precedents = Decoder(reader), {}
        self.latest_count, self.latest_octave, self.latest_level = 0, 0, [0, 0]

    def read(self, groups, entities):
        """Yields the group, token, kind, key, count, mean and maximum of each minor timer."""
        for group in range(groups):
            for token in (entity for entity in entities if entity.type == TOKEN):
                function, site = token.references[:2]
                origin = function.number, site.offsets[0] % 2**32 if site.offsets else 0
                for kind in self.DURATION, self.GAP:
                    precedent = self.precedents.setdefault((origin, kind), {"count": 0, "key": 0, "level": 0})
                    for timer in self.timers(token.number, kind, precedent):
                        yield group, token.number, kind, *timer

    def timers(self, token, kind, precedent):
        count = self.bits.number("timers", kind, min(precedent["count"], 2), min(self.latest_count, 2))
        self.latest_count = precedent["count"] = count
        key = precedent["key"]
        for i in range(count):
            if kind == self.DURATION:
                key = self.bits.near(key, "key", kind, i > 0)
            elif key := self.bits.number("key", kind, i > 0):
                key = 1 + token + ((key - 1) >> 1 ^ -((key - 1) & 1))
            if i == 0:
                precedent["key"] = key
            yield key, *self.times(kind, precedent)

    def times(self, kind, precedent):
        octave = self.latest_octave = self.bits.number("octave", kind, min(self.latest_octave, 11))
        known = precedent["level"]
        coarse = self.bits.near(known or self.latest_level[kind], "mean", kind, known != 0, min(octave // 2, 2))
        self.latest_level[kind], precedent["level"] = coarse, (known + coarse + 1) // 2 if known else coarse
        extra = self.bits.number("precision", kind, min(coarse // 2 + octave, 31))
        mean = most = coarse << extra | self.bits.raw(extra)
        if octave > 0:
            most = coarse + self.bits.number("maximum", kind, min(octave, 11)) << extra | self.bits.raw(extra)
        return 2**octave, time_of_level(mean, extra + 1), time_of_level(max(mean, most), extra + 1)


def time_of_level(level, bits):
    return 2 ** (level >> bits) * (1 + level % 2**bits / 2**bits) - 1 if level else 0
