"""The calls section: its entities and their fields."""

from itertools import accumulate, islice

from coded_entities import BODY, ROOT, SITE, STREAMS, TOKEN, CodedEntities
from coded_forms import CodedForm, Linked, is_coded
from conventions import Reader, require
from series import BLOCK, NUMBERS_AFTER_HEAD, Series, read_operations, read_series


class Variant:
    def __init__(self, reader):
        h = reader.uint()
        self.link = reader.uint() if h & 1 else None
        data = reader.raw(h >> 2)
        self.coded = data if h & 2 and is_coded(data) else None
        form = Reader(b"\0" if self.coded else data)
        self.operations = read_operations(form) if h & 2 else []
        self.heads = [] if h & 2 else form.until_end(Reader.uint)
        require(form.at_end() and all(head & 3 != BLOCK for head in self.heads), "a variant has a wrong form")
        count = 1 + sum(NUMBERS_AFTER_HEAD[head & 3] for head in self.heads)
        self.number_series = [read_series(reader) for _ in range(count)]

    def first_and_operations(self, p, linked):
        numbers = (series[p] for series in self.number_series)
        first = next(numbers)
        filled = [(head, list(islice(numbers, NUMBERS_AFTER_HEAD[head & 3]))) for head in self.heads]
        return first, CodedForm(self.coded, linked).operations() if self.coded else self.operations or filled


class Field:
    def __init__(self, reader, constant=None):
        head = reader.uint() if constant is None else 0
        self.constant = reader.int() if constant is None and head == 0 else constant
        self.choice = read_series(reader) if head & 1 else Series(1)
        self.variants = [Variant(reader) for _ in range(head >> 1)]

    def of_stream(self, s, entities=()):
        """The series and the link of stream s."""
        if self.constant is not None:
            return Series(self.constant), None
        variant, p = self.member(s)
        return Series(*variant.first_and_operations(p, Linked(entities, s, variant.link))), variant.link

    def member(self, s):
        """The variant of stream s, and how many earlier streams have it."""
        require(1 <= self.choice[s] <= len(self.variants), "a stream uses a field that has no variant for it")
        variant = self.variants[self.choice[s] - 1]
        p = sum(self.choice[earlier] == self.choice[s] for earlier in range(s))
        return variant, p


class Entity:
    def __init__(self, number, entity_type):
        self.number, self.type, self.content, self.references, self.fields = number, entity_type, b"", [], []

    def read_head(self, reader, earlier):
        """Reads what follows the type."""
        self.content, self.field_count = reader.bytes(), reader.uint()
        numbers = [len(earlier) + total for total in accumulate(reader.int() for _ in range(reader.uint()))]
        require(all(0 <= number < len(earlier) for number in numbers), "a reference is not to an earlier entity")
        self.references = [earlier[number] for number in numbers]
        if self.type == SITE:
            self.offsets = Reader(self.content).until_end(Reader.uint)
            require(len(self.offsets) == len(self.references), "a site needs one module for each frame")

    def read_fields(self, reader):
        self.fields = [Field(reader) for _ in range(self.field_count)]


def read_plain(reader, count):
    entities = []
    for number in range(count):
        entity = Entity(number, reader.uint())
        entity.read_head(reader, entities)
        entities.append(entity)
    for entity in entities:
        entity.read_fields(reader)
    require(reader.at_end(), "the calls section goes on after its last field")
    return entities


def read_coded(reader, count):
    heads, fields = Reader(reader.bytes()), Reader(reader.bytes())
    coded, entities = CodedEntities(reader, count), []
    for number in range(count):
        entity = Entity(number, coded.next_type())
        if entity.type == SITE:
            frames = coded.site()
            entity.references, entity.offsets = [entities[module] for module, _ in frames], [at for _, at in frames]
        elif entity.type in (TOKEN, BODY, ROOT):
            entity.content, numbers, constants = coded.token() if entity.type == TOKEN else coded.loop()
            entity.references = [entities[earlier] for earlier in numbers]
            entity.fields = [Field(fields) if value is None else Field(None, value) for value in constants]
        else:
            entity.read_head(heads, entities)
            entity.read_fields(fields)
        entities.append(entity)
    require(all(part.at_end() for part in (reader, heads, fields)), "the calls section goes on after its last entity")
    return entities


class CallsSection:
    def __init__(self, data):
        reader = Reader(data)
        first = reader.uint()
        self.stream_count = first or reader.uint()
        self.call_count, self.lost, self.skipped, count = (reader.uint() for _ in range(4))
        self.entities = read_plain(reader, count) if first else read_coded(reader, count)
        (self.streams_entity,) = (entity for entity in self.entities if entity.type == STREAMS)
