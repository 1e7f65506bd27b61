"""One stream: its facts in the streams entity, its walk, its names and its exact times."""

import re
from collections import Counter

from coded_entities import TOKEN
from conventions import Reader, require


class Stream:
    def __init__(self, section, number, exact_times):
        self.section, self.number = section, number
        self.series, self.positions, self.edited_arrays = {}, Counter(), {}
        self.predictors, self.marks = [0] * 64, [0] * 8
        self.gaps, self.durations = (Reader(item) for item in exact_times)
        self.rank, self.thread, self.ending = self.fact(1), self.fact(2), self.fact(11)

    def fact(self, index):
        fields = self.section.streams_entity.fields
        return self.value(fields[index], 0) if index < len(fields) else 0

    def linked_entity(self, index):
        _, link = self.section.streams_entity.fields[index].of_stream(self.number)
        return None if link is None else self.section.entities[link]

    def value(self, field, position):
        if field not in self.series:
            self.series[field], _ = field.of_stream(self.number, self.section.entities)
        return self.series[field][position]

    def take(self, field):
        self.positions[field] += 1
        return self.value(field, self.positions[field] - 1)

    def walk(self):
        """The token of each call. A stream can be walked once."""
        root = self.linked_entity(0)
        for symbol in root.references:
            yield from self.run(symbol, self.take(root.fields[0]))

    def run(self, symbol, count):
        require(count >= 0, "a loop has a negative count")
        for _ in range(count):
            if symbol.type == TOKEN:
                yield symbol
            else:
                for member, counts in zip(symbol.references, symbol.fields, strict=True):
                    yield from self.run(member, self.take(counts))

    def row(self, name, r):
        values = iter([self.value(column, r) % 2**64 for column in name.fields])

        def fill(match):
            if match[1] == b"d":
                return (b"%d" % next(values)).zfill(next(values))
            return next(values).to_bytes(8, "little").rstrip(b"\0")

        return re.sub(b"\0([ds])", fill, name.content)

    def times(self, depth):
        """The start and duration of the next call, in units of 100 ns, or None."""
        if depth >= 7 or self.gaps.at_end():
            return None
        start, duration = self.marks[depth] + self.gaps.uint(), self.durations.uint()
        self.marks[depth], self.marks[depth + 1] = start + duration, start
        return start, duration
