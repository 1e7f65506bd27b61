#include "wrap/mpi/file_hints.h"

#include "base/hash_table.h"
#include "format/text_phrases.h"

enum { HINT_ROOM = MPI_MAX_INFO_KEY + MPI_MAX_INFO_VAL + sizeof "=;" };

/* Returns all the hints as "key=value;", in the thread's scratch memory. The result is empty if memory ran out. */
static struct slice read_hints(struct thread *thread, MPI_Info info)
{
    int count = 0;
    char *text =
        PMPI_Info_get_nkeys(info, &count) == MPI_SUCCESS ? thread_scratch(thread, (size_t)count * HINT_ROOM) : NULL;
    size_t size = 0;
    for (int i = 0, found = 0; text != NULL && i < count && PMPI_Info_get_nthkey(info, i, text + size) == MPI_SUCCESS;
         i++) {
        char *key = text + size, *value = key + strlen(key) + 1;
        if (PMPI_Info_get(info, key, MPI_MAX_INFO_VAL - 1, value, &found) != MPI_SUCCESS || !found)
            *value = '\0';
        value[-1] = '=';
        size += strlen(key);
        text[size++] = ';';
    }
    return (struct slice){(const uint8_t *)text, size};
}

/* Removes the longest known phrase, or else one byte, from the start of the text. Returns the item that stores it. */
static int64_t take_item(struct slice *text)
{
    int64_t best = text->data[0];
    size_t length = 1;
    struct slice phrase;
    /* No phrase continues past the end of a hint. */
    for (int64_t item = FIRST_PHRASE; text->data[length - 1] != ';' && (phrase = phrase_of(item)).size > 0; item++) {
        if (phrase.size > length && phrase.size <= text->size &&
            phrase.data[phrase.size - 1] == text->data[phrase.size - 1] &&
            memcmp(phrase.data, text->data, phrase.size) == 0) {
            best = item;
            length = phrase.size;
        }
    }
    *text = (struct slice){text->data + length, text->size - length};
    return best;
}

/* Returns how many items it put. */
static int64_t put_items(struct call *call, struct slice text)
{
    int64_t count = 0;
    for (; text.size > 0; count++)
        put_item(call, 1, take_item(&text));
    return count;
}

void put_hints(struct call *call, MPI_File fh)
{
    struct handle *handle = fh == MPI_FILE_NULL ? NULL : handle_find(HANDLE_fh, HANDLE_KEY(fh));
    MPI_Info info = MPI_INFO_NULL;
    int64_t count = -1;
    if (handle != NULL && PMPI_File_get_info(fh, &info) == MPI_SUCCESS && info != MPI_INFO_NULL) {
        struct slice hints = read_hints(call->thread, info);
        uint64_t hash = hash_bytes(hints.data, hints.size, 1);
        if (hash != handle->io.hints)
            count = put_items(call, hints);
        handle->io.hints = hash;
        PMPI_Info_free(&info);
    }
    put_length(call, count);
}
