"""The range decoder."""

from conventions import require


class RangeDecoder:
    def __init__(self, data):
        self.bytes = iter(data)
        self.code, self.range = int.from_bytes(bytes(next(self.bytes, 0) for _ in range(4)), "big"), 2**32 - 1

    def take(self, unit, start, size):
        self.code, self.range = self.code - unit * start, unit * size
        while self.range < 2**24:
            self.code, self.range = self.code * 256 + next(self.bytes, 0), self.range * 256

    def choice(self, n):
        require(1 <= n <= 2**16, "a choice has a wrong size")
        unit = self.range // n
        number = self.code // unit
        require(number < n, "a choice is out of range")
        self.take(unit, number, 1)
        return number

    def bits(self, count):
        value = 0
        while count > 0:
            group = min(count, 16)
            value, count = value << group | self.choice(2**group), count - group
        return value
