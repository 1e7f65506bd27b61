"""The sequences of a coded form: their models, literals and matches."""

from collections import defaultdict

from conventions import require, wrap
from range_decoder import RangeDecoder

LISTED, BY_CLASS, UNIFORM = range(3)
NONE, PREVIOUS, TWO, PHASE, SIDE, SOURCE = range(6)


class Table:
    def __init__(self):
        self.numbers, self.weights, self.escape = [], [], 0

    def read(self, decoder, read_new):
        index = self.find(decoder) if self.numbers else None
        if index is None:
            number = read_new()
            self.numbers, self.weights = [*self.numbers[:255], number], [*self.weights[:255], 1]
            self.escape += 1
        else:
            numbers, weights, number = self.numbers, self.weights, self.numbers[index]
            weights[index] += 2
            if index > 0 and weights[index] > weights[index - 1] + weights[index - 1] // 8:
                for items in (numbers, weights):
                    items[index - 1], items[index] = items[index], items[index - 1]
        if sum(self.weights) + self.escape > 2**14:
            self.weights, self.escape = [(weight + 1) // 2 for weight in self.weights], (self.escape + 1) // 2
        return number

    def find(self, decoder):
        unit, start = decoder.range // (sum(self.weights) + self.escape), 0
        for index, weight in enumerate(self.weights):
            if decoder.code < unit * (start + weight):
                decoder.take(unit, start, weight)
                return index
            start += weight
        require(decoder.code < unit * (start + self.escape), "a number is out of range")
        decoder.take(unit, start, self.escape)
        return None


def by_class(decoder, table):
    size_class = table.read(decoder, lambda: decoder.bits(7 if decoder.bits(1) else 4))
    raw = max(size_class // 2 - 1, 0)
    return (size_class - 2 * raw) << raw | decoder.bits(raw)


class Sequence:
    """Decodes `count` items into self.items."""

    def __init__(self, reader, count, source, shift, side):
        head = reader.uint()
        self.model, self.context = head & 3, head >> 3
        require(self.model <= UNIFORM and self.context <= SOURCE, "a sequence has a wrong head")
        self.period = 1 + reader.uint() if self.context == PHASE else None
        self.choices = 1 + reader.uint() if self.model == UNIFORM else None
        self.base, self.scale = reader.int(), reader.uint() if head & 4 else 1
        self.decoder = RangeDecoder(reader.until_end(lambda rest: rest.raw(1)[0]))
        self.source, self.shift, self.side = source, shift, side
        self.items, self.tables = [], defaultdict(Table)
        self.distance, self.earlier_distance, self.source_end, self.copy_end = 1, 2, 0, 0
        while len(self.items) < count:
            code = self.number("literal counts")
            require(code <= count - len(self.items), "a sequence has too many literals")
            for _ in range(code - 1 if code else count - len(self.items)):
                self.items.append(wrap(self.base + self.scale * self.literal()))
            if code:
                self.match(code > 1, count)

    def number(self, name):
        return self.tables[name].read(self.decoder, lambda: by_class(self.decoder, self.tables[name, "classes"]))

    def context_number(self):
        items, i, key = self.items, len(self.items), 0
        if self.context == PHASE:
            return i % self.period
        if self.context == PREVIOUS and i >= 1:
            key = items[-1]
        elif self.context == TWO and i >= 2:
            key = items[-1] + 37 * items[-2]
        elif self.context == SIDE and self.side:
            key = self.side[i]
        elif self.context == SOURCE and i < len(self.source):
            key = self.source[i]
        return key * 0x9E3779B97F4A7C15 % 2**64 >> 56

    def literal(self):
        if self.model == UNIFORM:
            return self.decoder.choice(
                self.side[len(self.items)] if self.context == SIDE and self.side else self.choices
            )
        table = self.tables[self.context_number()]
        if self.model == BY_CLASS:
            return by_class(self.decoder, table)
        if self.context == NONE:
            return table.read(self.decoder, lambda: by_class(self.decoder, self.tables["literals", "classes"]))
        return table.read(self.decoder, lambda: self.number("literals"))

    def match(self, follows_literal, count):
        kind, i = self.number(("kinds", follows_literal)), len(self.items)
        require(kind <= 5, "a match has a wrong kind")
        if kind in (1, 2):
            distance = self.earlier_distance if kind == 1 else 1 + self.number("distances")
            self.distance, self.earlier_distance = distance, self.distance
        start = i - self.distance if kind <= 2 else self.source_end
        if kind == 3:
            start += i - self.copy_end
        elif kind == 5:
            step = self.number("source steps")
            start += (step >> 1) ^ -(step & 1)
        length = 1 + self.number(("lengths", kind))
        require(start >= 0 and i + length <= count, "a match is out of range")
        for at in range(start, start + length):
            self.items.append(self.items[at] if kind <= 2 else wrap(self.source[at] + self.shift))
        if kind > 2:
            self.source_end, self.copy_end = start + length, i + length
