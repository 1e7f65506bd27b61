"""Coded bits: the arithmetic decoder. A context is any tuple, and each context has odds of its own."""


class Decoder:
    def __init__(self, reader):
        self.reader, self.low, self.high, self.odds = reader, 0, 2**32 - 1, {}
        self.code = int.from_bytes(reader.raw(4), "big")

    def decide(self, chance):
        middle = self.low + ((self.high - self.low) * chance >> 16)
        bit = self.code <= middle
        self.low, self.high = (self.low, middle) if bit else (middle + 1, self.high)
        while self.low >> 24 == self.high >> 24:
            self.low, self.high = (self.low << 8) % 2**32, (self.high << 8) % 2**32 + 255
            self.code = (self.code << 8) % 2**32 + self.reader.raw(1)[0]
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
