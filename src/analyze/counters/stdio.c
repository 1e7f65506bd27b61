/* Counts calls for the STDIO module. */
#include "analyze/counters/rank_counters.h"

static void count_open(struct rank_counters *state, const rondo_event *event, const struct counting_rule *rule)
{
    struct record *record = &rank_add_call(state, event, rule)->record;
    COUNTER(record, C_OPENS)++;
    record_stamp(record, event, C_OPEN_START, C_OPEN_END);
    posix_note_block_size(state, record->name, value_or(event->call, rule->params.block_size, 0));
}

static void count_scan(struct rank_counters *state, const rondo_event *event, const struct counting_rule *rule)
{
    struct live_record *live = rank_add_call(state, event, rule);
    int64_t bytes = (int64_t)event->bytes;
    rank_add_access(state, live, event, rule->is_write, &bytes);
    record_note_last_byte(&live->record, event->call, rule->is_write);
}

static void count_transfer(struct rank_counters *state, const rondo_event *event, const struct counting_rule *rule)
{
    if (event->bytes > 0)
        count_scan(state, event, rule);
}

static void count_flush(struct rank_counters *state, const rondo_event *event, const struct counting_rule *rule)
{
    record_stamp(&rank_add_call(state, event, rule)->record, event, C_ACCESS_START_WRITE, C_ACCESS_END_WRITE);
}

void stdio_rule(const struct facts *facts, struct counting_rule *rule)
{
    static const struct named_rule RULES[] = {
        {"fopen,freopen,tmpfile", count_open, COUNTERS, false},
        {"fdopen", count_open, C_OTHER_OPENS, false},
        {"fclose", count_close, COUNTERS, false},
        {"fflush", count_flush, C_SYNCS, true},
        {"fseek,fseeko,fsetpos,rewind", count_plain, C_SEEKS, false},
        {"fscanf,vfscanf,scanf,vscanf", count_scan, C_ACCESSES, false},
        {0},
    };
    rule->module = MOD_STDIO;
    rule->params.block_size = number_named(facts->function, "block_size");
    if (facts->classes & (RONDO_READ | RONDO_WRITE))
        set_rule(rule, count_transfer, C_ACCESSES + rule->is_write);
    find_rule(rule, RULES, facts->function);
}
