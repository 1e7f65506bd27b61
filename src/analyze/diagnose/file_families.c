#include "analyze/diagnose/file_families.h"

#include "base/command/plain_text.h"

/* Limits on memory. Without them, random names such as those of mkstemp would each make a family. */
enum { MOST_FILES = 1 << 19, MOST_FAMILIES = 4096, FAMILIES_IN_DIRECTORY = 256, MOST_DIRECTORIES = 2048 };

static const char DIGITS[] = "0123456789";

static size_t directory_size(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash == NULL ? 0 : (size_t)(slash - path) + 1;
}

/* Returns the first `size` bytes of a path, with each number replaced by 0. The keys of mixed sets start with 1, so
 * they cannot equal such a key. */
static const char *key_of(struct buffer *key, const char *path, size_t size)
{
    key->size = 0;
    write_masking_numbers(key, path, size, '0');
    write_bytes(key, "", 1);
    return (const char *)key->data;
}

static uint64_t number_bit(size_t index)
{
    return (uint64_t)1 << smaller(index, 63);
}

static void pattern_add(struct arena *arena, struct path_pattern *pattern, const char *path, size_t size)
{
    if (pattern->first == NULL)
        pattern->first = arena_string(arena, path, size);
    const char *first = pattern->first;
    for (size_t number = 0; *(first += strcspn(first, DIGITS)) != '\0'; number++) {
        path += strcspn(path, DIGITS);
        size_t ours = strspn(first, DIGITS), theirs = strspn(path, DIGITS);
        if (ours != theirs || memcmp(first, path, ours) != 0)
            pattern->varying |= number_bit(number);
        first += ours;
        path += theirs;
    }
}

const char *pattern_text(struct arena *arena, const struct path_pattern *pattern)
{
    struct buffer text = {.arena = arena};
    size_t number = 0;
    for (const char *at = pattern->first; *at != '\0';) {
        size_t digits = strspn(at, DIGITS), size = digits > 0 ? digits : strcspn(at, DIGITS);
        bool varies = digits > 0 && (pattern->varying & number_bit(number++));
        write_bytes(&text, varies ? "#" : at, varies ? 1 : size);
        at += size;
    }
    write_bytes(&text, "*", pattern->is_mixed);
    return arena_string(arena, text.size > 0 ? text.data : (const uint8_t *)"", text.size);
}

static struct directory *directory_of(struct files *files, const char *path)
{
    size_t size = directory_size(path);
    const char *key = key_of(&files->key, path, size);
    bool is_mixed = files->directories.words.count >= MOST_DIRECTORIES && !string_table_find(&files->directories, key);
    struct directory *directory =
        ITEM_OF(string_table_add(&files->directories, is_mixed ? "1" : key), struct directory);
    directory->pattern.is_mixed = is_mixed;
    pattern_add(&files->analysis->lasting, &directory->pattern, path, is_mixed ? 0 : size);
    return directory;
}

static struct family *family_of(struct files *files, const char *path)
{
    struct directory *directory = directory_of(files, path);
    size_t size = strlen(path);
    const char *key = key_of(&files->key, path, size);
    bool is_mixed = (directory->families >= FAMILIES_IN_DIRECTORY || files->families.words.count >= MOST_FAMILIES) &&
                    string_table_find(&files->families, key) == NULL;
    char mixed[32];
    if (is_mixed) {
        size = directory->pattern.is_mixed ? 0 : directory_size(path);
        snprintf(mixed, sizeof mixed, "1 %u", arena_ref(&files->analysis->lasting, directory));
    }
    struct string_entry *word = string_table_add(&files->families, is_mixed ? mixed : key);
    struct family *family = ITEM_OF(word, struct family);
    directory->families += family->directory == NULL;
    family->directory = directory;
    family->index = word->index;
    family->pattern.is_mixed = is_mixed;
    pattern_add(&files->analysis->lasting, &family->pattern, path, size);
    return family;
}

void files_open(struct files *files, struct analysis *analysis)
{
    struct arena *arena = &analysis->lasting;
    *files = (struct files){analysis, STRING_TABLE_OF(arena, struct file), STRING_TABLE_OF(arena, struct family),
                            STRING_TABLE_OF(arena, struct directory), .key.arena = arena};
    files->none.family = family_of(files, "");
}

void files_begin_rank(struct files *files)
{
    files->overflow = STRING_TABLE_OF(&files->analysis->arena, struct file);
}

struct file *files_find(struct files *files, const char *path, size_t hint)
{
    if (path == NULL)
        return &files->none;
    struct string_entry *word = files->all.words.count < MOST_FILES ? string_table_add_cached(&files->all, path, hint)
                                                                    : string_table_find(&files->all, path);
    bool is_of_overflow = word == NULL;
    word = word != NULL ? word : string_table_add(&files->overflow, path);
    struct file *file = ITEM_OF(word, struct file);
    if (UNLIKELY(file->path == NULL)) {
        file->path = word->text;
        file->is_of_overflow = is_of_overflow;
        file->hash = hash_pair(hash_bytes(path, strlen(path), 0), 1) | 1;
        file->rounds = file->ranks = 1;
        file->family = family_of(files, path);
    }
    return file;
}

void files_take_together(struct file *file, const struct like_calls *calls)
{
    uint64_t ranks = calls->has_own_files ? calls->ranks.count : 1;
    if (file->path == NULL || file->hash == 0 || (calls->files == 1 && ranks == 1))
        return;
    file->hash = 0;
    file->rounds = calls->files;
    file->ranks = ranks;
    file->from = calls->start;
    file->to = like_calls_end(calls);
}

/* A file in `overflow` looks new again in each rank, so the count is then no longer exact. */
void files_count_in(struct usage *usage, const struct file *file, double count)
{
    usage->counted_files += count;
    usage->like_files += file->hash == 0 ? count : 0;
    usage->has_uncounted_files |= file->is_of_overflow;
}

void files_add_calls(struct files *files, struct file *file, enum io_op op, const struct io_sums *sums,
                     struct callers callers)
{
    struct arena *arena = &files->analysis->lasting;
    struct family *family = file->family;
    int64_t ranks = file->usage.ranks;
    struct io_sums own = sums_scaled(sums, 1 / (double)larger(file->rounds, 1));
    double added = ranks == 0 ? file_count(file) : 0;
    usage_add(arena, &file->usage, &own, file->ranks > 1 ? (struct callers){callers.rank, 1, callers.thread} : callers,
              file->path != NULL);
    family->files += added;
    family->shared_files += ranks < 2 && file->usage.ranks >= 2 ? file_count(file) : 0;
    usage_add(arena, &family->usage, sums, callers, file->hash);
    usage_add(arena, &family->directory->usage, sums, callers, file->hash);
    files_count_in(&family->usage, file, added);
    files_count_in(&family->directory->usage, file, added);
    if ((int)op < DIRECTIONS)
        usage_add(arena, &family->directions[op], sums, callers, 0);
}

const char *file_in_words(struct arena *arena, const struct file *file)
{
    return file_count(file) <= 1
               ? file->path
               : arena_printf(arena, "%s (and %s more like it)", file->path, format_count(file_count(file) - 1).text);
}
