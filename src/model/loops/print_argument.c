/* Prints a cell as its formula. If the ranks need several formulas, prints a letter and explains it beneath the
 * line. */
#include "model/loops/listing.h"

enum { MOST_ALTERNATIVES = 9, MOST_IN_BRIEF = 4, LETTERS = 26, NOTE_MARGIN = 6, FEW = 4 };

bool cell_is_constant(const struct loops *loops, const struct cell *cell, int64_t *value)
{
    const struct sample *samples = cell_samples(loops, cell);
    for (size_t i = 0; i < cell->samples.count; i++) {
        const struct formula *rest = samples[i].rest;
        if ((rest->type != FORMULA_EXACT && rest->type != FORMULA_CODES) || rest->term_count > 0 ||
            samples[i].constant != samples[0].constant)
            return false;
        *value = samples[i].constant;
    }
    return cell->samples.count > 0;
}

bool cell_is(const struct loops *loops, const struct cell *cell, int64_t value)
{
    int64_t constant;
    return cell_is_constant(loops, cell, &constant) && constant == value;
}

static bool is_same_note(const struct loops *loops, const struct note *a, const struct note *b)
{
    const struct sample *left = cell_samples(loops, a->cell), *right = cell_samples(loops, b->cell);
    if (a->cell->samples.count != b->cell->samples.count || a->notation.type != b->notation.type ||
        a->notation.kind != b->notation.kind || a->notation.peer_form != b->notation.peer_form ||
        a->notation.outside_world != b->notation.outside_world || a->loop != b->loop)
        return false;
    for (size_t i = 0; i < a->cell->samples.count; i++)
        if (left[i].first != right[i].first || left[i].count != right[i].count ||
            left[i].constant != right[i].constant || memcmp(left[i].rest, right[i].rest, sizeof(struct formula)) != 0)
            return false;
    return true;
}

/* A letter that uses loop variables means something only inside its loop. */
static const struct entry *scope_of(const struct listing *listing, const struct cell *cell)
{
    for (size_t i = 0; i < cell->samples.count; i++)
        if (cell_samples(listing->loops, cell)[i].rest->term_count > 0)
            return listing->loop;
    return NULL;
}

static size_t note_index(struct listing *listing, const struct cell *cell, struct notation notation)
{
    struct arena *arena = &listing->loops->arena;
    struct note note = {cell, notation, scope_of(listing, cell)};
    size_t count = listing->notes.count;
    for (size_t i = count - smaller(count, LETTERS); i < count; i++)
        if (is_same_note(listing->loops, VECTOR_ITEMS(arena, &listing->notes, struct note) + i, &note))
            return i;
    *VECTOR_PUSH(arena, &listing->notes, struct note) = note;
    return count;
}

static void put_letter(struct printer *printer, size_t index)
{
    put_char(printer, (char)('A' + index % LETTERS));
    if (index >= LETTERS)
        put_unsigned(printer, index / LETTERS);
}

void put_cell(struct listing *listing, const struct cell *cell, struct notation notation)
{
    struct alternatives alternatives = cell_alternatives(listing->loops, listing->group, cell);
    if (alternatives.count == 1) {
        put_alternative(listing, alternatives.items, notation);
        return;
    }
    const struct cell *starts = notation.type == AS_NUMBER ? cell_starts(listing->loops, cell) : NULL;
    if (starts != NULL) {
        alternatives.items[0].constant = (struct rank_formula){0};
        put_alternative(listing, alternatives.items, notation);
        put_text(&listing->printer, notation.tight ? "+" : " + ");
    }
    put_letter(&listing->printer, note_index(listing, starts != NULL ? starts : cell, notation));
}

void put_margin(struct listing *listing, size_t indent, int spaces)
{
    for (size_t i = 0; i < indent && !is_brief(listing); i++)
        put_text(&listing->printer, listing->has_bar[i] ? "| " : "  ");
    while (spaces-- > 0)
        put_char(&listing->printer, ' ');
}

static size_t most_alternatives(const struct listing *listing)
{
    return is_brief(listing) ? MOST_IN_BRIEF : MOST_ALTERNATIVES;
}

static struct rank_list ranks_of(struct listing *listing, const struct alternative *alternative)
{
    return rank_list_of(listing->loops, alternative->ranks, alternative->rank_count);
}

/* Moves the most common alternative to the end if "the other ranks" is clearer than its list, as inside a grid. */
static bool save_for_last(struct listing *listing, struct alternatives alternatives)
{
    struct alternative *commonest = alternatives.items, *last = alternatives.items + alternatives.count - 1;
    for (struct alternative *one = alternatives.items; one <= last; one++)
        commonest = one->rank_count > commonest->rank_count ? one : commonest;
    if (alternatives.count > most_alternatives(listing) || listing->loops->grid.dimensions > 0 ||
        ranks_of(listing, commonest).range_count <= FEW)
        return false;
    struct alternative moved = *commonest;
    memmove(commonest, commonest + 1, (size_t)(last - commonest) * sizeof moved);
    *last = moved;
    return true;
}

/* Gives the range of the alternatives that are not listed, if they are plain numbers. */
static void put_other_values(struct listing *listing, struct alternatives alternatives, struct notation notation)
{
    struct alternative range = {.formula = {.type = FORMULA_BOUNDED, .constant = INT64_MAX, .highest = INT64_MIN}};
    for (size_t i = MOST_ALTERNATIVES; i < alternatives.count; i++) {
        const struct alternative *one = &alternatives.items[i];
        int64_t value = one->formula.constant;
        if (notation.type != AS_NUMBER || !formula_is_constant(&one->formula) || one->constant.form != RANK_ITSELF ||
            one->constant.scale != 0) {
            put_text(&listing->printer, "other values");
            return;
        }
        range.formula.constant = value < range.formula.constant ? value : range.formula.constant;
        range.formula.highest = value > range.formula.highest ? value : range.formula.highest;
    }
    put_alternative(listing,
                    alternatives.count == MOST_ALTERNATIVES + 1 ? &alternatives.items[MOST_ALTERNATIVES] : &range,
                    notation);
}

static void put_note(struct listing *listing, size_t index, size_t indent)
{
    struct printer *printer = &listing->printer;
    const struct note *note = VECTOR_ITEMS(&listing->loops->arena, &listing->notes, struct note) + index;
    struct alternatives alternatives = cell_alternatives(listing->loops, listing->group, note->cell);
    const struct rank_boxes *boxes = &listing->loops->boxes;
    uint64_t ranks_left = 0;
    for (size_t i = most_alternatives(listing); i < alternatives.count; i++)
        ranks_left += rank_boxes_total(boxes, alternatives.items[i].ranks, alternatives.items[i].rank_count);
    put_margin(listing, indent, NOTE_MARGIN);
    put_text(printer, "where ");
    put_letter(printer, index);
    put_text(printer, " = ");
    bool brief = note->loop == NULL && alternatives.count <= FEW, has_default = save_for_last(listing, alternatives);
    for (size_t i = 0; i < alternatives.count && i <= most_alternatives(listing); i++) {
        if (i > 0) {
            put_text(printer, brief ? "; " : "\n");
            if (!brief)
                put_margin(listing, indent, NOTE_MARGIN + (int)strlen("where A = "));
        }
        if (i == most_alternatives(listing)) {
            put_other_values(listing, alternatives, note->notation);
            put_text(printer, " on ");
            put_unsigned(printer, ranks_left);
            put_text(printer, ranks_left == 1 ? " more rank" : " more ranks");
            break;
        }
        put_alternative(listing, &alternatives.items[i], note->notation);
        if (alternatives.count == 1)
            break;
        put_char(printer, ' ');
        if (has_default && i + 1 == alternatives.count)
            put_text(printer, "on the other ranks");
        else
            put_rank_condition(printer, listing->loops, listing->group, note->cell, alternatives.items[i].ranks,
                               alternatives.items[i].rank_count, DIRECTION_NONE);
    }
    put_char(printer, '\n');
}

void put_notes(struct listing *listing, size_t indent)
{
    put_char(&listing->printer, '\n');
    for (; listing->notes_written < listing->notes.count; listing->notes_written++)
        put_note(listing, listing->notes_written, indent);
    arena_reset(&listing->loops->scratch);
}
