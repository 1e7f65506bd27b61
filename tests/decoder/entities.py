"""The calls section: its entities and their fields."""

from itertools import accumulate, islice

from conventions import Reader, require
from series import BLOCK, NUMBERS_AFTER_HEAD, Series, read_operations, read_series

FUNCTION, MODULE, SITE, NAME, TOKEN, BODY, ROOT, STREAMS, NOTE = range(9)


class Variant:
    def __init__(self, reader):
        h = reader.uint()
        self.link = reader.uint() if h & 1 else None
        form = Reader(reader.raw(h >> 2))
        self.operations = read_operations(form) if h & 2 else []
        self.heads = [] if h & 2 else form.until_end(Reader.uint)
        require(form.at_end() and all(head & 3 != BLOCK for head in self.heads), "a variant has a wrong form")
        count = 1 + sum(NUMBERS_AFTER_HEAD[head & 3] for head in self.heads)
        self.number_series = [read_series(reader) for _ in range(count)]

    def series(self, p):
        numbers = (series[p] for series in self.number_series)
        first = next(numbers)
        filled = [(head, list(islice(numbers, NUMBERS_AFTER_HEAD[head & 3]))) for head in self.heads]
        return Series(first, self.operations or filled)


class Field:
    def __init__(self, reader):
        head = reader.uint()
        self.constant = reader.int() if head == 0 else None
        self.choice = read_series(reader) if head & 1 else Series(1)
        self.variants = [Variant(reader) for _ in range(head >> 1)]

    def of_stream(self, s):
        """The series and the link of stream s."""
        if self.constant is not None:
            return Series(self.constant), None
        require(1 <= self.choice[s] <= len(self.variants), "a stream uses a field that has no variant for it")
        variant = self.variants[self.choice[s] - 1]
        p = sum(self.choice[earlier] == self.choice[s] for earlier in range(s))
        return variant.series(p), variant.link


class Entity:
    """Reads only the head. The fields come after the heads of all entities."""

    def __init__(self, reader, earlier):
        self.type, self.content, self.field_count = reader.uint(), reader.bytes(), reader.uint()
        numbers = [len(earlier) + total for total in accumulate(reader.int() for _ in range(reader.uint()))]
        require(all(0 <= number < len(earlier) for number in numbers), "a reference is not to an earlier entity")
        self.references = [earlier[number] for number in numbers]
        if self.type == SITE:
            self.offsets = Reader(self.content).until_end(Reader.uint)
            require(len(self.offsets) == len(self.references), "a site needs one module for each frame")


class CallsSection:
    def __init__(self, data):
        reader, self.entities = Reader(data), []
        self.stream_count, self.call_count, self.lost, self.skipped = (reader.uint() for _ in range(4))
        for _ in range(reader.uint()):
            self.entities.append(Entity(reader, self.entities))
        for entity in self.entities:
            entity.fields = [Field(reader) for _ in range(entity.field_count)]
        require(reader.at_end(), "the calls section goes on after its last field")
        (self.streams_entity,) = (entity for entity in self.entities if entity.type == STREAMS)
