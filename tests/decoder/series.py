"""Series: endless sequences of integers."""

from itertools import chain, islice, pairwise, repeat

from conventions import require, wrap

STEP, RUN, REPEAT, BLOCK = range(4)
NUMBERS_AFTER_HEAD = {STEP: 1, RUN: 2, REPEAT: 1}


class Series:
    """series[i] is value i. Each operation is its head and a list of numbers, which for a block are its differences."""

    def __init__(self, first, operations=()):
        self.values = [first]
        self.differences = chain(differences(operations, 0, len(operations)), repeat(0))

    def __getitem__(self, index):
        require(index >= 0, "a series has no negative positions")
        while len(self.values) <= index:
            self.values.append(wrap(self.values[-1] + next(self.differences)))
        return self.values[index]


def differences(operations, start, end):
    """The differences that operations[start:end] yield."""
    for index in range(start, end):
        head, numbers = operations[index]
        kind, n = head & 3, head >> 2
        if kind in (STEP, BLOCK):
            yield from numbers
            continue
        length = numbers[-1]
        require(length > 0 or (length == 0 and index == len(operations) - 1), "an operation has a wrong length")
        require(kind == RUN or 1 <= n <= index - start, "a repeat reaches back too far")
        endless = repeat(numbers[0]) if kind == RUN else rounds(operations, index - n, index)
        yield from islice(endless, length or None)


def rounds(operations, start, end):
    while True:
        yield from differences(operations, start, end)


def read_block(reader, n):
    require(1 <= n <= 4096, "a block has a wrong size")
    layout, base, scale = reader.uint(), reader.int(), reader.uint()
    width = layout >> 1
    codes = int.from_bytes(reader.raw((n * width + 7) // 8), "little")
    x = [base + scale * ((codes >> i * width) % 2**width) for i in range(n)]
    return [after - before for before, after in pairwise([0, *x])] if layout & 1 else x


def read_operation_after(head, reader):
    if head & 3 == BLOCK:
        return head, read_block(reader, head >> 2)
    readers = {STEP: [reader.int], RUN: [reader.int, reader.uint], REPEAT: [reader.uint]}
    return head, [read() for read in readers[head & 3]]


def read_operations(reader):
    return [read_operation_after(reader.uint(), reader) for _ in range(reader.uint())]


def read_series(reader):
    return Series(reader.int(), read_operations(reader))
