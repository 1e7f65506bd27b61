/* Counts calls for the STDIO module. */
#include "analyze/counters/rank_counters.h"

static void count_open(struct rank_counters *state, struct live_record *live, const struct like_calls *calls,
                       const struct counting_rule *rule)
{
    struct record *record = &live->record;
    count_calls(&COUNTER(record, C_OPENS), calls, 1);
    record_stamp(record, calls, C_OPEN_START, C_OPEN_END);
    posix_note_block_size(state, record->name, value_or(calls->call, rule->params.block_size, 0));
}

static void count_transfer(struct rank_counters *state, struct live_record *live, const struct like_calls *calls,
                           const struct counting_rule *rule)
{
    int64_t bytes = (int64_t)calls->bytes;
    rank_add_access(state, live, calls, rule->is_write, &bytes);
    record_note_last_byte(&live->record, calls, rule->is_write);
}

static struct live_record *follow_transfer(struct rank_counters *state, struct visit *visit, struct like_calls *calls,
                                           const struct counting_rule *rule)
{
    return calls->bytes > 0 ? follow_plain(state, visit, calls, rule) : NULL;
}

static void count_flush(struct rank_counters *state, struct live_record *live, const struct like_calls *calls,
                        const struct counting_rule *rule)
{
    (void)state, (void)rule;
    record_stamp(&live->record, calls, C_ACCESS_START_WRITE, C_ACCESS_END_WRITE);
}

void stdio_rule(const struct facts *facts, struct counting_rule *rule)
{
    static const struct named_rule RULES[] = {
        {"fopen,freopen,tmpfile", follow_plain, count_open, COUNTERS, false},
        {"fdopen", follow_plain, count_open, C_OTHER_OPENS, false},
        {"fclose", follow_close, count_close, COUNTERS, false},
        {"fflush", follow_plain, count_flush, C_SYNCS, true},
        {"fseek,fseeko,fsetpos,rewind", follow_plain, NULL, C_SEEKS, false},
        {"fscanf,vfscanf,scanf,vscanf", follow_plain, count_transfer, C_ACCESSES, false},
        {0},
    };
    rule->module = MOD_STDIO;
    rule->params.offset = facts->offset;
    rule->params.block_size = number_named(facts->function, "block_size");
    if (facts->classes & (RONDO_READ | RONDO_WRITE))
        set_rule(rule, follow_transfer, count_transfer, C_ACCESSES + rule->is_write);
    find_rule(rule, RULES, facts->function);
}
