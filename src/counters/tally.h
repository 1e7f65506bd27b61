/* Counts the calls of one rank. Each layer has a file that says what its functions add to which record. */
#ifndef RONDO_COUNTERS_TALLY_H
#define RONDO_COUNTERS_TALLY_H

#include "analyze/events.h"
#include "analyze/lexicon.h"
#include "counters/record.h"

/* The first 32 different values, as in Darshan, each followed by its count. */
struct commons {
    int64_t *entries;
    uint32_t count, latest;
};

struct account {
    struct record record;
    int64_t last_byte[2]; /* read and written */
    int direction;        /* of the last access, plus 1 */
    struct commons sizes, strides;
};

struct tally {
    struct analysis *analysis;
    const struct module *modules;
    struct events *events;
    int64_t rank;
    struct lexicon accounts[MODULES];
    struct buffer name;
    int64_t *block_sizes; /* by mount, and last for files on none; 0 if unknown */
};

struct rule;
typedef void rule_action(struct tally *tally, const rondo_event *event, const struct rule *rule);

/* What to do for the calls of one function. */
struct rule {
    rule_action *apply;
    enum module_id module;
    enum counter counter; /* that a call adds 1 to, or COUNTERS */
    enum counter clock;   /* that it adds its time to */
    int is_write, form;
    int params[6]; /* as `apply` needs them */
};

struct named_rule {
    const char *names;
    rule_action *apply;
    enum counter counter;
    bool is_write_time;
};

static inline void set_rule(struct rule *rule, rule_action *apply, enum counter counter)
{
    rule->apply = apply;
    rule->counter = counter;
}

/* Sets the rule if the function is in the list, which ends with zeros. */
void find_rule(struct rule *rule, const struct named_rule *list, const rondo_function *function);

/* These leave `apply` NULL for a function that has no counter. */
void posix_rule(const struct facts *facts, struct rule *rule);
void stdio_rule(const struct facts *facts, struct rule *rule);
void mpiio_rule(const struct facts *facts, struct rule *rule);
void hdf5_rule(const struct facts *facts, struct rule *rule);
void pnetcdf_rule(const struct facts *facts, struct rule *rule);
void posix_finish(struct tally *tally, struct record *record);
void posix_note_block_size(struct tally *tally, const char *path, int64_t size);

/* By function. */
const struct rule *tally_rules(struct analysis *analysis);
/* Writes each record after its module's number. */
void tally_rank(struct analysis *analysis, const struct module *modules, const struct rule *rules, int64_t rank,
                struct buffer *out);

struct account *tally_account(struct tally *tally, enum module_id module, const char *name, size_t hint);
/* Adds a call and its time to the record of its file, or of its dataset if the module has those. */
struct account *tally_call(struct tally *tally, const rondo_event *event, const struct rule *rule);
/* These are whole rules too. The second also stamps the close. */
void tally_plain(struct tally *tally, const rondo_event *event, const struct rule *rule);
void tally_close(struct tally *tally, const rondo_event *event, const struct rule *rule);
void tally_stamp(struct record *record, const rondo_event *event, enum counter start, enum counter end);
/* `access` is the size, and then lengths and strides if the module has them. */
void tally_access(struct tally *tally, struct account *account, const rondo_event *event, int is_write,
                  const int64_t *access);
void tally_common(struct tally *tally, struct commons *commons, const int64_t *value, size_t width);
/* The dimensions and type size of a dataset or variable. */
void tally_shape(struct record *record, const rondo_call *call, int dims, int type_size);

static inline void tally_last_byte(struct record *record, const rondo_call *call, int is_write)
{
    if (call->offset >= 0)
        raise_to(&COUNTER(record, C_MAX_BYTE + is_write), wrapping_add(call->offset, call->bytes - 1));
}

#endif
