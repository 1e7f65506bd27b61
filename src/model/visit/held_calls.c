/* Keeps calls and comparisons until the visitor knows how many rounds or ranks they stand for. */
#include "model/visit/visit_state.h"

/* A round or rank that needs more is not taken together with others. */
enum { MOST_HELD_BYTES = 48 << 20, MOST_COMPARISONS = 1 << 21, MOST_NAME_VALUES = 1 << 20 };

void release_calls(struct visit *visit)
{
    file_sets_release(&visit->files);
    for (size_t i = 0; i < visit->held.count; i++)
        visit->pass->add(&held_calls(visit)[i]->calls, visit->pass->context);
    visit->held.count = visit->comparisons.count = 0;
    arena_reset(&visit->holding);
}

void limit_held(struct visit *visit)
{
    if (visit->holding.used <= MOST_HELD_BYTES && visit->comparisons.count <= MOST_COMPARISONS &&
        visit->files.values.count <= MOST_NAME_VALUES)
        return;
    release_calls(visit);
    visit->overflows++;
    visit->holds_rank = false;
    update_flags(visit);
}

static void copy_args(struct arena *arena, struct held *held)
{
    const rondo_call *call = &held->call;
    const char *file = call->file;
    for (size_t i = 0; i < call->function->param_count; i++) {
        const rondo_param *param = &call->function->params[i];
        rondo_arg *arg = &held->args[i];
        *arg = call->args[i];
        if (arg->items != NULL && arg->value > 0)
            arg->items = arena_copy(arena, arg->items, (size_t)arg->value * param->width * sizeof *arg->items);
        if (arg->text != NULL)
            arg->text = arena_string(arena, arg->text, strlen(arg->text));
        if (file != NULL && call->args[i].text == file)
            held->call.file = arg->text;
    }
    held->call.args = held->args;
}

void hold_calls(struct visit *visit, const struct like_calls *calls)
{
    const rondo_call *call = calls->call;
    struct held *held =
        arena_array(&visit->holding, sizeof *held + call->function->param_count * sizeof *held->args, 1);
    held->calls = *calls;
    held->calls.call = &held->call;
    held->shape = hash_bytes(calls->notes, sizeof calls->notes, call->token);
    held->call = *call;
    copy_args(&visit->holding, held);
    *VECTOR_PUSH(&visit->lasting, &visit->held, struct held *) = held;
    limit_held(visit);
}

void visit_log_state(struct visit *visit, uint64_t *logged, int64_t *words, size_t count)
{
    round_log(&visit->logs, logged, LOGGED_WORDS, words, count);
}

void visit_log_comparison(struct visit *visit, int64_t value, uint64_t modulus)
{
    *VECTOR_PUSH(&visit->lasting, &visit->comparisons, struct comparison) = (struct comparison){value, modulus};
    limit_held(visit);
}

uint64_t comparison_lasts(struct comparison before, struct comparison now, uint64_t steps)
{
    int64_t change;
    if (before.modulus != now.modulus || __builtin_sub_overflow(now.value, before.value, &change))
        return 0;
    uint64_t distance = change < 0 ? -(uint64_t)change : (uint64_t)change, step = distance / steps;
    if (distance % steps != 0)
        return 0;
    if (now.modulus != 0 || step == 0)
        return step == 0 || step % now.modulus == 0 ? UINT64_MAX : 0;
    if (before.value == 0 || now.value == 0 || (before.value < 0) != (now.value < 0))
        return 0;
    uint64_t size = now.value < 0 ? -(uint64_t)now.value : (uint64_t)now.value;
    return (change < 0) == (now.value < 0) ? UINT64_MAX : (size - 1) / step;
}
