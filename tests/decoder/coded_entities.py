"""The coded layout of the calls section: the types, sites, tokens and loops. Entities are given by their numbers."""

from collections import defaultdict
from types import SimpleNamespace

from coded_bits import Decoder
from conventions import require, wrap

FUNCTION, MODULE, SITE, NAME, TOKEN, BODY, ROOT, STREAMS, NOTE = range(9)
FIRST_GUESS, SECOND_GUESS, OTHER_CONSTANT, NOT_CONSTANT = range(4)


def item(items, index):
    return items[index] if index < len(items) else None


def move_to_front(items, first):
    items[:] = [first, *(other for other in items if other != first)][:64]


class Sites:
    """A frame is a module and an offset."""

    def __init__(self, bits):
        self.bits, self.previous = bits, SimpleNamespace(frames=[], similar=None)
        self.callers, self.followers, self.prefixes = defaultdict(list), defaultdict(list), {}

    def next(self, number):
        previous = self.previous
        site = SimpleNamespace(number=number, frames=[], similar=None)
        repeated = previous.similar.next.frames if previous.similar else []
        listed, of_prefix = self.followers[previous.frames[0]] if previous.frames else [], None
        count = self.bits.near(len(previous.frames), "frames")
        require(count <= 64, "a site has too many frames")
        for i in range(count):
            guesses, distance = [item(repeated, i), None, item(of_prefix.frames, i) if of_prefix else None], 0
            if guesses[0] is not None and guesses[0] in previous.similar.frames[: len(previous.frames)]:
                guesses[0] = previous.frames[previous.similar.frames.index(guesses[0])]
            if i > 0:
                module, offset = site.frames[-1]
                near = [(abs(at - offset), j) for j, (other, at) in enumerate(previous.frames) if other == module]
                apart, j = min(near, default=(2**64, 0))
                guesses[1], distance = item(previous.frames, j + 1), (apart > 0) + (apart >= 256) + (apart >= 4096)
            frame = self.frame(guesses, listed, min(i, 5), distance)
            site.frames.append(frame)
            move_to_front(listed, frame)
            listed, repeated = self.callers[frame], repeated if frame == guesses[0] else []
            if i < 4:
                of_prefix = self.prefixes.get(tuple(site.frames))
                site.similar, self.prefixes[tuple(site.frames)] = of_prefix or site.similar, site
        previous.next = self.previous = site
        return site

    def frame(self, guesses, listed, position, distance):
        bits = self.bits
        g = bits.guess(guesses, lambda g, alike: ("frame", g, position, distance, alike, guesses[g] in listed))
        if g is not None:
            return guesses[g]
        if listed and bits.bit("listed", position > 0, distance):
            return listed[bits.number("place", position > 0)]
        module, offset = self.previous.frames[bits.number("base", position)] if self.previous.frames else (0, 0)
        return bits.near(module, "module"), bits.near(offset, "offset", position > 0)


class Symbols:
    """A place is the list of a loop's symbols and an index into it."""

    ONWARD, UNUSED, NONE = 0, 1, 5

    def __init__(self, bits, types, count):
        self.misses, self.digits = 0, count.bit_length()
        self.bits, self.types, self.first, self.latest, self.pairs = bits, types, {}, {}, {}

    def next(self, number):
        symbols, before, unused = [], number, None
        places, outcome, streak = [None] * 5, self.NONE, 0
        for _ in range(self.bits.number("symbols")):
            guesses = [place and item(*place) for place in places]
            guesses[self.UNUSED] = unused
            g, symbol = self.symbol(guesses, before, outcome, min(streak.bit_length() // 2, 3))
            self.misses += (0 if symbol in guesses[:3] else 1024) - (self.misses >> 6)
            symbols.append(symbol)
            outcome, streak = g, streak + 1 if g == outcome else 0
            onward = self.latest.get(symbol) if g in (self.UNUSED, self.NONE) else (places[g][0], places[g][1] + 1)
            places = [onward, None, self.pairs.get((before, symbol)), self.latest.get(symbol), self.first.get(symbol)]
            self.pairs[before, symbol] = self.latest[symbol] = symbols, len(symbols)
            if symbol not in self.first:
                self.first[symbol] = self.latest[symbol]
                later = range(symbol + 1, min(symbol + 1025, number))
                unused = next((e for e in later if self.types[e] in (TOKEN, BODY) and e not in self.first), None)
            before = symbol
        return symbols

    def symbol(self, guesses, before, outcome, streak):
        """The outcome and the symbol."""
        if self.misses >= 32768:
            node = 1
            for _ in range(self.digits):
                node = node * 2 + self.bits.bit("digit", node)
            return self.NONE, node - 2**self.digits
        g = self.bits.guess(guesses, lambda g, alike: ("next symbol", g, outcome, streak, alike))
        return (self.NONE, self.bits.near(before, "symbol")) if g is None else (g, guesses[g])


class CodedEntities:
    """Call next_type() for each entity, and then the method for its type, if there is one."""

    def __init__(self, reader, count):
        self.bits, self.types = Decoder(reader), []
        self.sites, self.symbols = Sites(self.bits), Symbols(self.bits, self.types, count)
        self.recent_functions, self.token_of = [], {}
        self.newest_site, self.is_site_unused, self.latest_name = 0, False, 0
        self.previous = SimpleNamespace(pattern=None)

    def next_type(self):
        before = tuple([FUNCTION, FUNCTION, *self.types[-2:]][-2:])
        candidates = TOKEN, SITE, FUNCTION, BODY, NAME, MODULE, ROOT, STREAMS
        self.number = len(self.types)
        self.types.append(next((each for each in candidates if self.bits.bit("type", before, each)), NOTE))
        if self.types[-1] == FUNCTION:
            move_to_front(self.recent_functions, self.number)
        elif self.types[-1] == NAME:
            self.latest_name = self.number
        return self.types[-1]

    def site(self):
        site = self.sites.next(self.number)
        self.token_of[self.number] = site.similar and self.token_of[site.similar.number]
        self.newest_site, self.is_site_unused = self.number, True
        return site.frames

    def field(self, context, first, second):
        """A guess, and the result, are an outcome and a constant. The constant is None if the field has series."""
        has_second = second[1] is not None and second[1] != first[1]
        odds = "field", context, first[0], has_second
        if first[1] is not None and self.bits.bit(*odds, FIRST_GUESS):
            return FIRST_GUESS, first[1]
        if has_second and self.bits.bit(*odds, SECOND_GUESS):
            return SECOND_GUESS, second[1]
        if self.bits.bit(*odds, OTHER_CONSTANT):
            return OTHER_CONSTANT, wrap(self.bits.near(0, "constant", context == "counts"))
        return NOT_CONSTANT, None

    def loop(self):
        """The content, the references and the constant of each field."""
        symbols, constants = self.symbols.next(self.number), []
        first, field = (FIRST_GUESS, 1), (NOT_CONSTANT, None)
        for _ in range(1 if self.types[-1] == ROOT else len(symbols)):
            field = self.field("counts", first, field)
            first = FIRST_GUESS if field[0] == FIRST_GUESS else OTHER_CONSTANT, 1
            constants.append(field[1])
        return b"", symbols, constants

    def origin(self):
        """The function, the site and the pattern of a token."""
        site = self.bits.near(self.newest_site, "site", self.is_site_unused)
        is_beneath = site == self.newest_site and not self.is_site_unused
        pattern = self.previous.pattern.next if is_beneath and self.previous.pattern else self.token_of.get(site)
        if pattern and self.bits.bit("same function", is_beneath):
            return pattern.function, site, pattern
        function = item(self.recent_functions, self.bits.number("recent function"))
        function = self.bits.number("function") if function is None else function
        move_to_front(self.recent_functions, function)
        return function, site, self.token_of.get(function)

    def name(self, usual):
        usual = self.latest_name if usual is None else usual
        if not self.bits.bit("same name", usual != self.latest_name):
            self.latest_name = self.bits.near(usual, "name")
        return self.latest_name

    def token(self):
        """The content, the references and the constant of each field."""
        function, site, pattern = self.origin()
        depth = self.bits.near(pattern.depth if pattern else 0, "depth")
        if pattern:
            names = [self.name(usual) for usual in pattern.names]
            guesses = zip(pattern.fields, self.token_of[function].fields, strict=True)
            fields = [self.field((function, f), *pair) for f, pair in enumerate(guesses)]
        else:
            name_count, columns = self.bits.number("names"), self.bits.number("columns")
            names = [self.name(None) for _ in range(name_count)]
            fields = [self.field("first", (OTHER_CONSTANT, 0), (NOT_CONSTANT, None)) for _ in range(columns)]
        token = SimpleNamespace(function=function, depth=depth, names=names, fields=fields, pattern=pattern)
        self.previous.next = token
        self.previous = self.token_of[function] = token
        if self.is_site_unused and site == self.newest_site:
            self.token_of[site] = token
        self.is_site_unused = False
        return bytes([depth]), [function, site, *names], [constant for _, constant in fields]
