"""Coded forms, which stand for the operations of irregular series."""

from itertools import accumulate, chain, islice, repeat

from coded_sequences import Sequence
from conventions import Reader, require
from series import BLOCK, STEP, read_operation_after

VALUES, DIFFERENCES, RUNS, STRIDES, DRAWS, COPY = range(1, 7)


def is_coded(form):
    return len(form) > 1 and form[0] == 0


def read_alphabet(reader):
    head, least = reader.uint(), reader.int()
    return list(accumulate((reader.uint() if head & 1 else 1 for _ in range((head >> 1) - 1)), initial=least))


class CodedForm:
    """linked(f) returns the same stream's variant of field f of the link, and the stream's place among its members."""

    def __init__(self, form, linked):
        reader, self.linked = Reader(form[1:]), linked
        self.layout = reader.uint()
        require(VALUES <= self.layout <= COPY, "a coded form has an unknown layout")
        if self.layout == COPY:
            self.copied = reader.uint()
            return
        self.outline = Reader(reader.bytes())
        self.alphabet = read_alphabet(reader) if self.layout == DRAWS else None
        count, self.sequences = 1 + reader.uint(), []
        self.read_sequence(reader, count, None, is_last=self.layout in (VALUES, DIFFERENCES))
        if self.layout in (RUNS, STRIDES, DRAWS):
            (first,) = self.sequences
            side = [left for length in first for left in range(length, 0, -1)] if self.layout == DRAWS else first
            self.read_sequence(reader, len(side), side, is_last=True)

    def read_sequence(self, reader, count, side, is_last):
        code, source, shift = reader.uint(), [], 0
        if code >= 2:
            variant, _ = self.linked((code - 2) // 2)
            source = CodedForm(variant.coded, self.linked.follow(variant)).sequences[code % 2]
        elif code == 1:
            source = self.sequences[0]
        if code:
            shift = reader.int()
        self.sequences.append(Sequence(reader if is_last else Reader(reader.bytes()), count, source, shift, side).items)

    def items(self):
        if self.layout in (RUNS, STRIDES):
            yield from chain.from_iterable(map(repeat, *self.sequences))
        elif self.layout == DRAWS:
            ranks = iter(self.sequences[1])
            for length in self.sequences[0]:
                left = list(self.alphabet)
                yield from (left.pop(rank) for rank in islice(ranks, length))
        else:
            yield from self.sequences[0]

    def operations(self):
        """Each stretch becomes one block, however long it is."""
        if self.layout == COPY:
            variant, p = self.linked(self.copied)
            return variant.first_and_operations(p, self.linked.follow(variant))[1]
        items, operations = self.items(), []
        last = next(items)
        while not self.outline.at_end():
            head = self.outline.uint()
            if head & 3 != STEP or head == STEP:
                operations.append(read_operation_after(head, self.outline))
                continue
            last += self.outline.int()
            taken = list(islice(items, head >> 2))
            require(len(taken) == head >> 2, "a coded form has too few values")
            differences = [after - before for before, after in zip([last, *taken], taken, strict=False)]
            operations.append((BLOCK, taken if self.layout in (DIFFERENCES, STRIDES) else differences))
            last = taken[-1]
        require(next(items, None) is None, "a coded form has too many values")
        return operations


class Linked:
    """Finds the fields of the entity that a variant links to, for one stream."""

    def __init__(self, entities, stream, link=None):
        self.entities, self.stream, self.link = entities, stream, link

    def __call__(self, field):
        return self.entities[self.link].fields[field].member(self.stream)

    def follow(self, variant):
        return Linked(self.entities, self.stream, variant.link)
