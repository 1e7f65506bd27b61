#include "model/visit/visit_tokens.h"

struct token_visitor {
    void (*visit)(rondo_cursor *cursor, struct use token, void *context);
    void *context;
};

static void visit_stream(rondo_cursor *cursor, void *data)
{
    const struct token_visitor *visitor = data;
    size_t count;
    const struct use *uses = view_uses(&cursor->view, &count);
    while (count-- > 0)
        if (cursor->view.trace->calls.entities[uses[count].entity].type == ENTITY_TOKEN && uses[count].count > 0)
            visitor->visit(cursor, uses[count], visitor->context);
}

bool visit_tokens(rondo_cursor *cursor, int64_t rank,
                  void (*visit)(rondo_cursor *cursor, struct use token, void *context), void *context)
{
    return cursor_visit_streams(cursor, rank, visit_stream, &(struct token_visitor){visit, context});
}
