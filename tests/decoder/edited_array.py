"""Edited arrays: the requests of a call, as changes since the token's previous call."""

from conventions import require

NULL = AT_INDEX = NO_ARRAY = -1
WHOLE = -2
REMOVE, REPLACE = 1, 2


class EditedArray:
    def __init__(self):
        self.items, self.finished = [], []

    def next(self, length, take_head, take_item, take_position):
        head = take_head()
        if head == NO_ARRAY:
            return None
        require(head >= WHOLE and 0 <= length <= 2**26, "an edited array has a wrong head")
        edits, kind = (0, REPLACE) if head == WHOLE else divmod(head, 4)
        origin = self.finished[0] if self.finished else 0
        positions = [origin + take_position() for _ in range(edits)]
        items = self.items
        if kind == REMOVE:
            require(positions == sorted(set(positions) & set(range(len(items)))), "a removal is outside its array")
            items = [item for position, item in enumerate(items) if position not in positions]
            items += [take_item() for _ in range(length - len(items))]
        elif kind != REPLACE:
            items = [NULL if position in self.finished else item for position, item in enumerate(items)]
        items = (items + [NULL] * length)[:length]
        if head == WHOLE or (head == 0 and all(item == NULL for item in items)):
            items = [take_item() for _ in range(length)]
        for position in positions if kind != REMOVE else []:
            require(0 <= position < length, "an edit is outside its array")
            items[position] = take_item()
        self.items, self.finished = items, []
        return list(items)

    def finish(self, position):
        require(0 <= position < len(self.items), "a completion is outside its array")
        self.finished.append(position)
        return self.items[position]
