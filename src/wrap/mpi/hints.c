#include "wrap/mpi/hints.h"

#include "compress/table.h"
#include "format/phrases.h"

enum { HINT_ROOM = MPI_MAX_INFO_KEY + MPI_MAX_INFO_VAL + sizeof "=;" };

/* Writes "key=value;". False after the last hint. */
static bool read_hint(MPI_Info info, int index, char hint[HINT_ROOM])
{
    int count = 0, found = 0;
    if (PMPI_Info_get_nkeys(info, &count) != MPI_SUCCESS || index >= count ||
        PMPI_Info_get_nthkey(info, index, hint) != MPI_SUCCESS)
        return false;
    char *value = hint + strlen(hint) + 1;
    if (PMPI_Info_get(info, hint, MPI_MAX_INFO_VAL - 1, value, &found) != MPI_SUCCESS || !found)
        *value = '\0';
    value[-1] = '=';
    memcpy(value + strlen(value), ";", sizeof ";");
    return true;
}

static uint64_t hash_hints(MPI_Info info)
{
    char hint[HINT_ROOM];
    uint64_t hash = 1;
    for (int i = 0; read_hint(info, i, hint); i++)
        hash = hash_bytes(hint, strlen(hint), hash);
    return hash;
}

/* Removes the longest phrase that the text starts with, or else a byte, and returns its item. */
static int64_t take_item(const char **text)
{
    int64_t best = (unsigned char)**text;
    size_t length = 1;
    const char *phrase;
    for (int64_t item = FIRST_PHRASE; (phrase = phrase_of(item)) != NULL; item++) {
        if (*phrase == **text && strlen(phrase) > length && strncmp(*text, phrase, strlen(phrase)) == 0) {
            best = item;
            length = strlen(phrase);
        }
    }
    *text += length;
    return best;
}

/* Returns how many items it put. */
static int64_t put_items(struct call *call, MPI_Info info)
{
    char hint[HINT_ROOM];
    int64_t count = 0;
    for (int i = 0; read_hint(info, i, hint); i++)
        for (const char *rest = hint; *rest != '\0'; count++)
            put_item(call, 1, take_item(&rest));
    return count;
}

void put_hints(struct call *call, MPI_File fh)
{
    struct handle *handle = fh == MPI_FILE_NULL ? NULL : handle_find(HANDLE_fh, HANDLE_KEY(fh));
    MPI_Info info = MPI_INFO_NULL;
    int64_t count = -1;
    if (handle != NULL && PMPI_File_get_info(fh, &info) == MPI_SUCCESS && info != MPI_INFO_NULL) {
        uint64_t hash = hash_hints(info);
        if (hash != handle->io.hints)
            count = put_items(call, info);
        handle->io.hints = hash;
        PMPI_Info_free(&info);
    }
    put(call, count);
    call_skip_columns(call, 1);
}
