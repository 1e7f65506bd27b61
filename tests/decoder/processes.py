"""The process table: its rows, and which of them made a stream's calls."""

import re
from types import SimpleNamespace

from conventions import Reader, require, wrap

COLUMNS = ("rank", "number", "parent", "kind", "start", "length", "ending", "started", "reaped", "piped_from")
FORKED, UNTRACED = 1, 2


def texts_of(pattern, steps):
    """Yields the text of each row that has this pattern."""
    numbers, reader = [0] * (2 * pattern.count(b"\0d")), Reader(steps)
    while True:
        numbers = [wrap(number + reader.int()) for number in numbers]
        pairs = iter(numbers)
        yield re.sub(b"\0d", lambda _, pairs=pairs: (b"%d" % next(pairs)).zfill(next(pairs)), pattern)


def read_table(data):
    reader = Reader(data)
    rows = [SimpleNamespace() for _ in range(reader.uint())]
    for column in COLUMNS:
        value = 0
        for row in rows:
            value = reader.int() + (0 if column == "length" else value)
            setattr(row, column, value)
    chosen, count = [], 0
    for back in [reader.uint() for _ in rows]:
        require(back <= count, "a process has a pattern that there is not")
        chosen.append(count - back)
        count += back == 0
    texts = [texts_of(reader.bytes(), reader.bytes()) for _ in range(count)]
    for row, pattern in zip(rows, chosen, strict=True):
        row.text = next(texts[pattern])
    return rows


class Processes:
    def __init__(self, job, tables):
        self.is_tree = bool(job.flags & 2)
        self.text_of_job = (job.program or job.command.split(b" ")[0].split(b"/")[-1]) + b"/" + job.command
        rows, ranks = [], {}
        for table in map(read_table, tables):
            replaced = set(map(self.key, table))
            rows = [row for row in rows if self.key(row) not in replaced] + table
            ranks |= {self.key(row): row.rank for row in table if row.rank}
        self.rows, self.programs = sorted(rows, key=lambda row: (row.start, row.number)), {}
        for row in self.rows:
            row.rank = ranks.get(self.key(row), 0)
            row.text = self.text_of_parent(row) if row.kind == FORKED else row.text or self.text_of_job
            self.programs.setdefault(self.key(row), []).append(row)

    def key(self, row):
        return 0 if self.is_tree else row.rank, row.number

    def text_of_parent(self, row):
        if not self.is_tree and row.parent == 1:
            commands = [each for each in self.rows if each.number == 0 and each.rank <= row.rank]
            return max(commands, key=lambda each: each.rank).text if commands else self.text_of_job
        parents = self.programs.get((self.key(row)[0], row.parent - 1))
        return parents[-1].text if parents else b"/"

    def program_of(self, stream):
        """The name that a stream's calls show, or None."""
        if self.is_tree:
            rows = [row for row in self.rows if row.rank == stream.rank + 1]
        else:
            rows = self.programs.get((stream.rank + 1, stream.fact(14) - 1), []) if stream.fact(14) > 1 else []
        begun = [row for row in rows if row.start * 100 <= stream.fact(4) and row.kind != UNTRACED]
        return (begun[-1] if begun else rows[0]).text.split(b"/")[0] if rows else None
