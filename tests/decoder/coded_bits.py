"""Coded bits. A context is any tuple, and each context has odds of its own."""

from range_decoder import RangeDecoder


class Decoder:
    def __init__(self, reader):
        self.decoder, self.odds = RangeDecoder(iter(lambda: reader.raw(1)[0], None)), {}

    def decide(self, chance):
        unit = self.decoder.range >> 16
        bit = self.decoder.code < unit * chance
        self.decoder.take(unit, *((0, chance) if bit else (chance, 65536 - chance)))
        return bit

    def bit(self, *context):
        chance, seen = self.odds.get(context, (32768, 0))
        bit, rate = self.decide(chance), (seen + 1).bit_length()
        self.odds[context] = chance + (65535 - chance >> rate) if bit else chance - (chance >> rate), min(seen + 1, 31)
        return bit

    def raw(self, count):
        value = 0
        for _ in range(count):
            value = value * 2 + self.decide(32768)
        return value

    def number(self, *context):
        length = 0
        while length < 64 and self.bit(context, length):
            length += 1
        value = min(length, 1)
        for _ in range(length - 1):
            value = value * 2 + (self.bit(context, length, value) if value < 4 else self.raw(1))
        return value

    def near(self, base, *context):
        code = self.number(*context)
        return (base + (code >> 1 ^ -(code & 1))) % 2**64

    def guess(self, guesses, context_of):
        """The index of the right guess, or None. context_of(g, alike) gives the context of the bit for guess g."""
        for g, guess in enumerate(guesses):
            alike = tuple(other == guess for other in guesses)
            if guess is not None and guess not in guesses[:g] and self.bit(*context_of(g, alike)):
                return g
        return None
