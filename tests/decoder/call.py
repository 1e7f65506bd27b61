"""Decoding a call."""

from functools import partial

from constants import CODE_KINDS, FLAG_KINDS, PHRASES
from conventions import require, wrap
from edited_array import AT_INDEX, EditedArray

COLUMNS = {
    **dict.fromkeys(["moved", "zero", "taken", "items"], 0),
    **dict.fromkeys(["int", "mode", "amount", "unit", "short", "text", "path", "object", "seek", "place"], 1),
    **dict.fromkeys([*CODE_KINDS, *FLAG_KINDS], 1),
    **{"fd": 2, "file": 2, "offset": 2, "status": 3, "completion": 4},
}


class Parameter:
    """Takes its stored values. The value is an item, a list of items, the bytes of a string, or None."""

    def __init__(self, word, stream, columns, names, earlier):
        self.name, self.kind = word.removeprefix(".").partition("[")[0].split(":")
        self.derived, self.is_array = word.startswith("."), word.endswith("]") or self.kind == "text"
        require(self.kind in COLUMNS, f"the kind {self.kind} needs a newer reader")
        self.string, self.edited = b"", None
        if word.endswith("[~]"):
            own = [next(columns) for _ in range(3)]
            self.edited = stream.edited_arrays.setdefault(own[0], EditedArray())
            self.value = self.edited.next(earlier[-1].value, *(partial(stream.take, column) for column in own))
            return
        length = stream.take(next(columns)) if self.is_array else 1
        require(-1 <= length <= 2**26, "an array has a wrong length")
        own = [next(columns) for _ in range(COLUMNS[self.kind])]
        if self.kind == "offset":  # None stands for the predictor.
            items = [stream.take(own[1]) if stream.take(own[0]) == 0 else None]
        else:
            items = [[stream.take(column) for column in own] for _ in range(length)]
            items = [item[0] if len(item) == 1 else item for item in items]
        self.value = None if length == -1 else items if self.is_array else items[0]
        if self.kind in ("fd", "file"):
            self.value, row = self.value
            self.string = stream.row(next(names), row)
        elif self.kind in ("path", "object"):
            self.value = self.string = stream.row(next(names), self.value)
        elif self.kind == "text" and self.value is not None:
            self.value = b"".join(bytes([item]) if item < 256 else PHRASES[item - 256] for item in items)


class Call:
    def __init__(self, stream, token):
        self.stream, self.depth = stream, token.content[0]
        self.layer, self.name, self.role, *words = token.references[0].content.decode().split(" ")
        columns, names = iter(token.fields), iter(token.references[2:])
        self.parameters = []
        for word in words:
            self.parameters.append(Parameter(word, stream, columns, names, self.parameters))
        self.resolve_completions()
        self.derived = {parameter.name: parameter for parameter in self.parameters if parameter.derived}
        self.file = next((parameter.string for parameter in self.parameters if parameter.string), b"")
        self.moved = wrap(self.first("amount", 0) * self.first("unit", 1) - self.first("short", 0))
        self.failed = self.has_failed()
        for parameter in self.parameters:
            parameter.value = self.compute(parameter.kind, parameter.value)
        self.times = stream.times(self.depth)

    def resolve_completions(self):
        array = next((parameter.edited for parameter in self.parameters if parameter.edited), None)
        indices = next((p.value for p in self.parameters if p.name in ("index", "indices")), None)
        for row, completion in enumerate(self.first("completion") or [] if array else []):
            if completion[0] == AT_INDEX:
                completion[0] = array.finish(indices[row] if isinstance(indices, list) else indices)

    def first(self, kind, default=None):
        """The value of the first parameter of a kind, or the default if there is none."""
        return next((parameter.value for parameter in self.parameters if parameter.kind == kind), default)

    def has_failed(self):
        sign = self.derived.get("errno") or self.derived.get("return")
        return sign is not None and COLUMNS[sign.kind] == 1 and sign.value != 0

    def compute(self, kind, stored):
        match kind:
            case "offset":
                offset = self.stream.predictors[self.predictor()] if stored is None else stored
                self.stream.predictors[self.predictor()] = wrap(offset + self.moved)
                return offset
            case "seek":
                position = self.stream.predictors[self.predictor()] = wrap(stored + self.parameters[1].value)
                return position
            case "peer":
                return peer(stored, self.first("place"))
            case "moved":
                return -1 if self.failed else self.moved
            case "zero":
                return -1 if self.failed else 0
            case "taken":
                return self.moved if self.moved > 0 else -1
            case "items":
                unit = self.first("unit", 0)
                return 0 if unit <= 0 else self.moved // unit if self.moved >= 0 else -(-self.moved // unit)
        return stored

    def predictor(self):
        handle = next(parameter for parameter in self.parameters if parameter.kind in ("fd", "file"))
        return 2 * (handle.value % 32) + (handle.kind == "file")


def peer(stored, place):
    if stored < 0:
        return stored
    rank, size = place & 0xFFFFFFFF, place >> 32
    if stored < 2**32:
        return rank + stored - size if rank + stored >= size else rank + stored
    return rank ^ (stored - 2**32) if stored < 2**33 else stored - 2**33
