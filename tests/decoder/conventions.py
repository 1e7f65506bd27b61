"""Conventions: the types that everything else is made of."""


class FormatError(Exception):
    """The file does not follow docs/format.md."""


def require(condition, problem):
    if not condition:
        raise FormatError(problem)


def wrap(number):
    """The number modulo 2^64, as a signed 64-bit integer."""
    return (number + 2**63) % 2**64 - 2**63


class Reader:
    """Reads items from the front of some bytes."""

    def __init__(self, data):
        self.data, self.position = data, 0

    def at_end(self):
        return self.position == len(self.data)

    def raw(self, size):
        self.position += size
        require(self.position <= len(self.data), "an item runs past the end of its section")
        return self.data[self.position - size : self.position]

    def uint(self):
        value = 0
        for shift in range(0, 70, 7):
            byte = self.raw(1)[0]
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value % 2**64
        raise FormatError("a number is longer than 10 bytes")

    def int(self):
        code = self.uint()
        return (code >> 1) ^ -(code & 1)

    def bytes(self):
        return self.raw(self.uint())

    def rounded(self):
        code = self.uint()
        return (code >> 6) * 2 ** (code & 63)

    def until_end(self, read_item):
        """The list of items that fills the rest of the bytes."""
        items = []
        while not self.at_end():
            items.append(read_item(self))
        return items
