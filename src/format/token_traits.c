#include "format/token_traits.h"

#include "format/layers.h"

struct token_traits token_traits_of(const struct layout *layout)
{
    struct token_traits traits = {.column_count = (uint32_t)layout->column_count, .activity = ACTIVITY_METADATA};
    if (slice_equals_string(layout->layer, layer_name(LAYER_MPI)))
        traits.activity = ACTIVITY_COMMUNICATION;
    else if (slice_equals_string(layout->role, "read"))
        traits.activity = ACTIVITY_READ;
    else if (slice_equals_string(layout->role, "write"))
        traits.activity = ACTIVITY_WRITE;
    for (const struct param_layout *param = layout->params; param < layout->params + layout->param_count; param++) {
        if (param->kind->coding == CODING_PEER)
            traits.peer_columns |= (uint64_t)1 << param->column;
        if (param->kind->coding == CODING_NUMBER && param->is_array)
            traits.number_arrays |= (uint64_t)1 << (param->column + 1);
        if (param->is_array)
            traits.item_columns |= (((uint64_t)1 << param_column_count(param)) - 2) << param->column;
        if (param->kind->coding == CODING_OPEN_FILE)
            traits.file_column = (uint32_t)param->column;
        if (param_takes_name(param) && !param->is_array && traits.row_column == 0)
            traits.row_column = (uint32_t)(param->column + param->kind->columns);
        if (param->kind->coding == CODING_OFFSET)
            traits.offset_column = (uint32_t)param->column + 1;
        if (param->kind->coding == CODING_PLACE)
            traits.place_column = (uint32_t)param->column;
    }
    return traits;
}
