/* Prints a formula. Its operators are those of C, and {a,b,c}[i] picks from a list. */
#include "model/loops/listing.h"

struct sum {
    struct listing *listing;
    bool tight, started;
};

void put_variable(struct listing *listing, uint64_t level)
{
    static const char LETTERS[] = "ijklm";
    struct printer *printer = &listing->printer;
    listing->counts_runs |= level == LEVEL_RUN;
    if (level >= LOOP_LEVELS) {
        put_char(printer, level == LEVEL_RUN ? 'n' : 'e');
    } else if (listing->variables[level] < strlen(LETTERS)) {
        put_char(printer, LETTERS[listing->variables[level]]);
    } else {
        put_char(printer, 'i');
        put_unsigned(printer, listing->variables[level] + 1);
    }
}

static void put_sign(struct sum *sum, bool negative)
{
    if (sum->started && !sum->tight)
        put_text(&sum->listing->printer, negative ? " - " : " + ");
    else if (sum->started || negative)
        put_char(&sum->listing->printer, negative ? '-' : '+');
    sum->started = true;
}

static uint64_t magnitude(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

static void add_number(struct sum *sum, int64_t value)
{
    put_sign(sum, value < 0);
    put_unsigned(&sum->listing->printer, magnitude(value));
}

/* Prints the sign and factor of a term. Returns whether a quotient or remainder after it needs parentheses. */
static bool add_scale(struct sum *sum, int64_t scale)
{
    bool leading_minus = !sum->started && scale < 0;
    put_sign(sum, scale < 0);
    if (magnitude(scale) == 1)
        return leading_minus;
    put_unsigned(&sum->listing->printer, magnitude(scale));
    put_char(&sum->listing->printer, '*');
    return true;
}

static void add_rank_part(struct sum *sum, int64_t scale, const char *before, int64_t number, const char *after)
{
    struct printer *printer = &sum->listing->printer;
    if (scale == 0)
        return;
    bool parentheses = add_scale(sum, scale);
    put_text(printer, parentheses ? "(" : "");
    put_text(printer, before);
    put_signed(printer, number);
    put_text(printer, after);
    put_text(printer, parentheses ? ")" : "");
}

static void add_rank_terms(struct sum *sum, const struct rank_formula *formula)
{
    if (formula->form == RANK_QUOTIENT) {
        add_rank_part(sum, formula->scale, "rank/", formula->divisor, "");
        add_rank_part(sum, formula->remainder_scale, "rank%", formula->divisor, "");
    } else if (formula->form == RANK_CUBE) {
        char wrap[32];
        snprintf(wrap, sizeof wrap, "%%%lld", (long long)formula->rows);
        add_rank_part(sum, formula->plane_scale, "rank/", formula->divisor * formula->rows, "");
        add_rank_part(sum, formula->scale, "rank/", formula->divisor, wrap);
        add_rank_part(sum, formula->remainder_scale, "rank%", formula->divisor, "");
    } else if (formula->form == RANK_ROTATED) {
        add_rank_part(sum, formula->scale, "(rank+", formula->divisor, ")%size");
    } else if (formula->form == RANK_GRID) {
        for (int axis = 0; axis < RONDO_AXES; axis++) {
            if (formula->numbers[axis] != 0) {
                add_scale(sum, formula->numbers[axis]);
                put_char(&sum->listing->printer, (char)('x' + axis));
            }
        }
    } else if (formula->form == RANK_LISTED) {
        put_sign(sum, false);
        for (int64_t rank = 0; rank < formula->rows; rank++) {
            put_char(&sum->listing->printer, rank == 0 ? '{' : ',');
            put_signed(&sum->listing->printer, formula->numbers[rank]);
        }
        put_text(&sum->listing->printer, "}[rank]");
    } else if (formula->scale != 0) {
        add_scale(sum, formula->scale);
        put_text(&sum->listing->printer, "rank");
    }
}

static bool depends_on_rank(const struct rank_formula *formula)
{
    return formula->scale != 0 || formula->form != RANK_ITSELF;
}

static void put_digit(struct listing *listing, const struct term *term, bool parentheses)
{
    struct printer *printer = &listing->printer;
    parentheses &= term->divisor != 1 || term->modulus != 0;
    put_text(printer, parentheses ? "(" : "");
    put_variable(listing, term->level);
    if (term->divisor != 1) {
        put_char(printer, '/');
        put_unsigned(printer, term->divisor);
    }
    if (term->modulus != 0) {
        put_char(printer, '%');
        put_unsigned(printer, term->modulus);
    }
    put_text(printer, parentheses ? ")" : "");
}

static void add_multiple(struct sum *sum, const struct term *term, const struct rank_formula *scale)
{
    if (!depends_on_rank(scale)) {
        put_digit(sum->listing, term, add_scale(sum, scale->constant));
        return;
    }
    struct sum inner = {sum->listing, true, false};
    put_sign(sum, false);
    put_char(&sum->listing->printer, '(');
    if (scale->constant != 0)
        add_number(&inner, scale->constant);
    add_rank_terms(&inner, scale);
    put_text(&sum->listing->printer, ")*");
    put_digit(sum->listing, term, true);
}

static void put_single(struct listing *listing, int64_t value, struct notation notation);

static void put_table(struct listing *listing, const struct formula *formula, const struct term *term, int64_t constant,
                      struct notation notation)
{
    for (size_t i = 0; i < formula->table_size; i++) {
        put_char(&listing->printer, i == 0 ? '{' : ',');
        put_single(listing, wrapping_add(constant, formula->table[i]), notation);
    }
    put_text(&listing->printer, "}[");
    put_digit(listing, term, false);
    put_char(&listing->printer, ']');
}

static void put_bounds(struct printer *printer, const struct formula *formula)
{
    put_text(printer, "varies(");
    put_signed(printer, formula->constant);
    put_text(printer, "..");
    put_signed(printer, formula->highest);
    put_char(printer, ')');
}

/* Prints the constant, the loops from the innermost out, and then the rank. A table includes the constant. */
static void add_terms(struct sum *sum, const struct alternative *alternative)
{
    const struct formula *formula = &alternative->formula;
    int64_t constant = alternative->constant.constant;
    if (formula->type == FORMULA_BOUNDED) {
        put_sign(sum, false);
        put_bounds(&sum->listing->printer, formula);
        return;
    }
    if (constant != 0 && formula->table_size == 0)
        add_number(sum, constant);
    for (size_t end = formula->term_count, start; end > 0; end = start) {
        for (start = end - 1; start > 0 && formula->terms[start - 1].level == formula->terms[start].level;)
            start--;
        for (size_t i = start; i < end; i++) {
            if (formula->terms[i].scale != 0) {
                add_multiple(sum, &formula->terms[i], &alternative->scales[i]);
            } else {
                put_sign(sum, false);
                put_table(sum->listing, formula, &formula->terms[i], constant, (struct notation){.type = AS_NUMBER});
            }
        }
    }
    add_rank_terms(sum, &alternative->constant);
    if (!sum->started)
        add_number(sum, 0);
}

static bool is_one_number(const struct alternative *alternative)
{
    return formula_is_constant(&alternative->formula) && !depends_on_rank(&alternative->constant);
}

static void put_peer(struct listing *listing, const struct alternative *alternative, struct notation notation)
{
    struct printer *printer = &listing->printer;
    const struct formula *formula = &alternative->formula;
    bool simple = !depends_on_rank(&alternative->constant) && formula->term_count == (formula->table_size > 0);
    struct sum sum = {listing, true, notation.peer_form == PEER_AS_DISTANCE || notation.peer_form == PEER_AS_ROTATION};
    put_text(printer, notation.peer_form == PEER_AS_ROTATION ? "(" : "");
    if (notation.peer_form != PEER_AS_RANK)
        put_text(printer, notation.outside_world ? "comm_rank" : "rank");
    if (notation.peer_form == PEER_AS_MASK)
        put_text(printer, simple ? "^" : "^(");
    add_terms(&sum, alternative);
    if (notation.peer_form == PEER_AS_MASK && !simple)
        put_char(printer, ')');
    if (notation.peer_form == PEER_AS_ROTATION)
        put_text(printer, notation.outside_world ? ")%comm_size" : ")%size");
}

static void put_direction(struct printer *printer, const rondo_grid *grid, int64_t direction)
{
    put_text(printer, grid->dimensions > 1 ? "(" : "");
    for (int axis = 0; axis < grid->dimensions; axis++) {
        int64_t step = RONDO_STEP(direction, axis);
        put_formatted(printer, "%s%c%s", axis > 0 ? ", " : "", 'x' + axis, step < 0 ? "-1" : step > 0 ? "+1" : "");
    }
    put_text(printer, grid->dimensions > 1 ? ")" : "");
}

static void put_letters(struct printer *printer, uint64_t packed)
{
    uint8_t letters[sizeof packed];
    size_t count = 0;
    for (; packed != 0; packed >>= 8)
        letters[count++] = (uint8_t)packed;
    put_escaped(printer, (struct slice){letters, count});
}

static void put_single(struct listing *listing, int64_t value, struct notation notation)
{
    struct printer *printer = &listing->printer;
    if (notation.type == AS_KIND) {
        put_value(printer, notation.kind, value);
    } else if (notation.type == AS_PEER && value > PEER_NAMED / 2) {
        put_value(printer, notation.kind, value - PEER_NAMED);
    } else if (notation.type == AS_PEER && notation.peer_form == PEER_AS_DIRECTION) {
        put_direction(printer, &listing->loops->grid, value);
    } else if (notation.type == AS_PEER) {
        put_peer(listing, &(struct alternative){.constant.constant = value}, notation);
    } else if (notation.type == AS_STRING) {
        put_string(printer, value == 0 ? NULL : arena_at(&listing->loops->arena, (ref)value));
    } else if (notation.type == AS_LETTERS) {
        put_letters(printer, (uint64_t)value);
    } else {
        put_signed(printer, value);
    }
}

void put_alternative(struct listing *listing, const struct alternative *alternative, struct notation notation)
{
    const struct formula *formula = &alternative->formula;
    const char *prefix = notation.type == AS_KIND ? notation.kind->slot_prefix : NULL;
    if (formula->type == FORMULA_UNKNOWN) {
        put_text(&listing->printer, "varies");
    } else if (formula->type == FORMULA_CODES && formula->table_size > 0) {
        put_table(listing, formula, &formula->terms[0], formula->constant, notation);
    } else if (formula->type == FORMULA_CODES || is_one_number(alternative)) {
        put_single(listing, formula->constant, notation);
    } else if (notation.type == AS_PEER) {
        put_peer(listing, alternative, notation);
    } else {
        put_text(&listing->printer, prefix == NULL ? "" : prefix);
        put_text(&listing->printer, prefix == NULL ? "" : "(");
        add_terms(&(struct sum){listing, notation.tight || prefix != NULL, false}, alternative);
        put_text(&listing->printer, prefix == NULL ? "" : ")");
    }
}
