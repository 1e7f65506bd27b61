#include "compress/coding/number_model.h"

void frequencies_halve(struct frequencies *list)
{
    list->total = list->escape = (list->escape + 1) / 2;
    for (struct frequency *entry = list->entries; entry < list->entries + list->count; entry++) {
        entry->weight = (entry->weight + 1) / 2;
        list->total += entry->weight;
    }
}

void frequencies_add(struct arena *arena, struct frequencies *list, uint64_t number)
{
    if (list->count == MODEL_MOST_ENTRIES) {
        list->total -= list->entries[--list->count].weight;
    } else if (list->count == list->capacity) {
        list->capacity = list->capacity == 0 ? 4 : 4 * list->capacity;
        struct frequency *entries = ARENA_NEW(arena, struct frequency, list->capacity);
        if (list->count > 0)
            memcpy(entries, list->entries, list->count * sizeof *entries);
        list->entries = entries;
    }
    list->entries[list->count++] = (struct frequency){number, 1};
    list->escape++;
    list->total += 2;
    if (list->total > MODEL_MOST_TOTAL)
        frequencies_halve(list);
}

void encode_number(struct range_encoder *coder, struct number_model *model, uint64_t number)
{
    if (frequencies_encode(coder, &model->seen, number))
        return;
    encode_by_class(coder, &model->classes, number);
    frequencies_add(coder->out->arena, &model->seen, number);
}

uint64_t decode_number(struct range_decoder *coder, struct number_model *model)
{
    uint64_t number;
    if (frequencies_decode(coder, &model->seen, &number))
        return number;
    number = decode_by_class(coder, &model->classes);
    frequencies_add(coder->input.arena, &model->seen, number);
    return number;
}
