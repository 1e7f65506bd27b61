#include "format/spool/journal.h"

#include "format/reader_limits.h"
#include "format/spool/journal_validation.h"

#include <unistd.h>

uint64_t journal_layout(void)
{
    enum { REVISION = 2 }; /* to be raised with any change of meaning that the sizes do not show */
    const uint64_t facts[] = {REVISION,
                              sizeof(struct journal_label),
                              sizeof(struct stream_state),
                              sizeof(struct token),
                              sizeof(struct body),
                              sizeof(struct position),
                              sizeof(struct column),
                              sizeof(struct history),
                              sizeof(struct keyed_tally),
                              sizeof(struct long_gaps),
                              sizeof(struct exact_chunk)};
    return hash_bytes(facts, sizeof facts, 0);
}

uint64_t journal_machine(void)
{
    char name[HOST_NAME_MAX + 1] = "";
    (void)gethostname(name, sizeof name - 1);
    return hash_bytes(name, strlen(name), 0);
}

struct arena journal_image(void *bytes, size_t size)
{
    return (struct arena){.base = bytes, .used = size, .mapped = size, .reserved = size, .logged = true};
}

/* The packed form is a magic number and the image's size. Then, for each 64 words, come a mask of the words that are
 * not zero, and those words. */
enum { WORDS_IN_GROUP = 64, PACKED_HEAD_WORDS = 2 };
static const uint64_t PACKED_MAGIC = ~JOURNAL_MAGIC;

static bool is_packed(struct slice bytes)
{
    return bytes.size >= sizeof(uint64_t) * PACKED_HEAD_WORDS && *(const uint64_t *)bytes.data == PACKED_MAGIC;
}

struct blob journal_pack(struct slice bytes)
{
    const uint64_t *words = (const void *)bytes.data;
    size_t length = bytes.size / 8, count = PACKED_HEAD_WORDS + (length + WORDS_IN_GROUP - 1) / WORDS_IN_GROUP;
    if (is_packed(bytes) || bytes.size < JOURNAL_HEAD_BYTES)
        return NO_BLOB;
    for (size_t i = 0; i < length; i++)
        count += words[i] != 0;
    struct blob packed = blob_make(8 * count);
    uint64_t *out = (void *)packed.data, *mask = NULL, *end = out == NULL ? NULL : out + count;
    if (out == NULL)
        return NO_BLOB;
    *out++ = PACKED_MAGIC;
    *out++ = 8 * length;
    for (size_t i = 0; i < length && out < end; i++) {
        mask = i % WORDS_IN_GROUP == 0 ? out++ : mask;
        if (words[i] != 0 && out < end) {
            *mask |= (uint64_t)1 << i % WORDS_IN_GROUP;
            *out++ = words[i];
        }
    }
    return packed;
}

static bool unpack_words(const uint64_t *in, const uint64_t *end, uint64_t *words, size_t length)
{
    for (size_t group = 0; group < length; group += WORDS_IN_GROUP) {
        if (in == end)
            return false;
        for (uint64_t mask = *in++; mask != 0; mask &= mask - 1) {
            size_t word = group + (size_t)__builtin_ctzll(mask);
            if (in == end || word >= length)
                return false;
            words[word] = *in++;
        }
    }
    return true;
}

struct blob journal_unpack(struct blob stored, size_t most)
{
    const uint64_t *in = (const void *)stored.data;
    if (in == NULL || !is_packed(blob_slice(stored)))
        return stored;
    size_t size = smaller(in[1], most);
    struct blob image = size / WORDS_IN_GROUP <= stored.size ? blob_make(size) : NO_BLOB;
    bool is_valid = image.data != NULL &&
                    unpack_words(in + PACKED_HEAD_WORDS, in + stored.size / 8, (uint64_t *)image.data, image.size / 8);
    blob_free(stored);
    if (!is_valid)
        blob_free(image);
    return is_valid ? image : NO_BLOB;
}

#define IS_STRING(array) (memchr(array, '\0', sizeof(array)) != NULL)

bool journal_is_valid_job(const struct journal_job *job)
{
    return job->ranks <= MOST_RANKS && job->start < INT64_MAX && job->uid < INT64_MAX && IS_STRING(job->trace) &&
           IS_STRING(job->command) && IS_STRING(job->user) && IS_STRING(job->id) && IS_STRING(job->tracer_version);
}

static bool is_valid_label(const struct journal_label *label)
{
    return journal_is_valid_job(&label->job) && (label->job.ranks == 0 || label->process.number < label->job.ranks) &&
           label->process.start < INT64_MAX;
}

static bool is_flag(const bool *flag)
{
    return *(const uint8_t *)flag <= 1;
}

static bool is_valid_state(const struct stream_state *state)
{
    return is_flag(&state->timed) && is_flag(&state->exact) && state->thread <= INT32_MAX &&
           state->nanoseconds_per_tick > 1e-3 && state->nanoseconds_per_tick < 1e3 &&
           (double)state->idle * state->nanoseconds_per_tick < 0x1p60 &&
           state->timeline.doublings < 64 - TIMELINE_FIRST_SHIFT;
}

const char *journal_check_head(const struct arena *image)
{
    const struct arena_header *header = arena_header(image);
    if (image->used < JOURNAL_HEAD_BYTES)
        return "it is truncated";
    size_t label = (size_t)header->label * 8, state = (size_t)header->root * 8;
    if (label + sizeof(struct journal_label) > JOURNAL_HEAD_BYTES || journal_label(image)->magic != JOURNAL_MAGIC)
        return "it is not a journal, or was never finished";
    if (journal_label(image)->layout != journal_layout())
        return "another version of Rondo wrote it, and only that can recover it";
    return state >= sizeof *header && state + sizeof(struct stream_state) <= label &&
                   is_valid_label(journal_label(image)) && is_valid_state(journal_state(image))
               ? NULL
               : JOURNAL_DAMAGED;
}

/* An entry must not point into the log or the header, since undoing it would change the entries still to be undone. */
static bool has_valid_log(const struct arena *image)
{
    const struct arena_header *header = arena_header(image);
    size_t start = (size_t)header->undo * 8, end = start + header->undo_count * sizeof(struct undo);
    if (header->undo_count > image->used || end > image->used)
        return false;
    const struct undo *log = arena_at(image, header->undo);
    for (size_t i = 0; i < header->undo_count; i++)
        if (start < sizeof *header || log[i].offset < sizeof *header || log[i].offset > image->used - 8 ||
            (log[i].offset + 8 > start && log[i].offset < end))
            return false;
    return true;
}

const char *journal_repair(struct arena *image)
{
    if (!has_valid_log(image))
        return JOURNAL_DAMAGED;
    arena_rollback(image);
    image->limit = memory_limit(MEMORY_FOR_STREAM, image->used);
    const char *problem = journal_check_head(image);
    if (problem != NULL)
        return problem;
    journal_state(image)->stop = STOP_NONE;
    return journal_validate(image);
}

bool journal_is_closed(const struct arena *image)
{
    const struct journal_label *label = journal_label(image);
    return !label->is_frozen && (label->process.ended || label->closed_at == journal_state(image)->order.calls + 1);
}

void journal_mark_stop(const struct arena *image)
{
    const struct journal_label *label = journal_label(image);
    struct stream_state *state = journal_state(image);
    state->stop = label->is_frozen ? STOP_MISSING : journal_is_closed(image) ? STOP_NONE : STOP_CUT;
    state->lost += label->lost;
    state->skipped += label->skipped;
}
