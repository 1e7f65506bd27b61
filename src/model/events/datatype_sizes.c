#include "model/events/datatype_sizes.h"

#include "format/constants.h"
#include "format/predefined_sizes.h"

struct type {
    int64_t size;
    uint64_t stream; /* that created it */
    bool has_varied;
};

int64_t types_size(const struct types *types, int64_t code)
{
    if (code < 0)
        return predefined_size(code);
    ref known = (ref)table_get(types->arena, &types->slots, (uint64_t)code);
    const struct type *type = arena_at(types->arena, known);
    /* Threads are read one after another, so a slot that another thread created may have been reused since. */
    return known == 0 || (type->has_varied && type->stream != types->stream) ? -1 : type->size;
}

static void bind(struct types *types, int64_t slot, int64_t size)
{
    if (slot < 0)
        return;
    ref known = (ref)table_get(types->arena, &types->slots, (uint64_t)slot);
    struct type *type = known != 0 ? arena_at(types->arena, known) : ARENA_NEW(types->arena, struct type, 1);
    if (known == 0)
        table_put(types->arena, &types->slots, (uint64_t)slot, arena_ref(types->arena, type));
    *type = (struct type){size, types->stream, known != 0 && (type->has_varied || type->size != size)};
}

static int64_t size_of_blocks(const struct types *types, const rondo_call *call, int lengths, int64_t old_size)
{
    int members = array_named(call->function, "types");
    int64_t size = 0;
    for (size_t i = 0; i < length_of(call, lengths); i++) {
        int64_t item = i < length_of(call, members) ? types_size(types, call->args[members].items[i]) : old_size;
        if (item < 0)
            return -1;
        size = wrapping_add(size, wrapping_mul(item, (uint64_t)call->args[lengths].items[i]));
    }
    return size;
}

/* Returns the size of the datatype that a call creates. A distributed array's size is unknown until it is used. */
static int64_t size_made(const struct types *types, const rondo_call *call)
{
    const rondo_function *function = call->function;
    int64_t size = types_size(types, value_or(call, number_named(function, "oldtype"), CODE_NULL));
    int lengths = array_named(function, "blocklengths"), subsizes = array_named(function, "subsizes");
    if (lengths >= 0)
        return size_of_blocks(types, call, lengths, size);
    if (size < 0 || param_named(function, "distribs") >= 0)
        return -1;
    for (size_t i = 0; i < length_of(call, subsizes); i++)
        size = wrapping_mul(size, (uint64_t)call->args[subsizes].items[i]);
    size = wrapping_mul(size, (uint64_t)value_or(call, number_named(function, "count"), 1));
    return wrapping_mul(size, (uint64_t)value_or(call, number_named(function, "blocklength"), 1));
}

void types_track(struct types *types, const struct facts *facts, const rondo_call *call)
{
    types->stream = call->stream;
    if (call->failed)
        return;
    if (facts->new_type >= 0)
        bind(types, call->args[facts->new_type].value, size_made(types, call));
    else if (facts->unit == facts->datatype + 1 && call->args[facts->unit].value > 0)
        bind(types, call->args[facts->datatype].value, call->args[facts->unit].value);
}
