#include "wrap/mpi/capture_mpi.h"

#include "format/secret_masking.h"

int64_t track_made(const struct call *call, enum handle_kind kind, struct handle *reserved, uint64_t key)
{
    /* A call on an excluded file gets no slot, since replay would never fill it. */
    bool has_slot = call->ok && (call->layer == LAYER_MPI || call_is_recorded(call));
    if (!has_slot)
        handle_unreserve(kind, reserved);
    return call->ok ? handle_code(handle_create(kind, has_slot ? reserved : NULL, key)) : CODE_NULL;
}

void put_made_types(struct call *call, const MPI_Datatype *types, int64_t count)
{
#define MAKE_TYPE(type) track_made(call, HANDLE_datatype, handle_reserve(HANDLE_datatype), HANDLE_KEY(type))
    PUT_ARRAY(call, types, count, MAKE_TYPE);
}

static bool is_unweighted(const int *weights)
{
    return weights == MPI_UNWEIGHTED;
}

void put_weights(struct call *call, const int *weights, int64_t count)
{
    PUT_ARRAY(call, weights, is_unweighted(weights) ? -1 : count, encode_int);
}

/* Returns how many bytes it put. */
static int64_t put_bytes_of(struct call *call, const char *text, bool escaped)
{
    int64_t count = 0;
    for (; *text != '\0'; text++, count++) {
        if (escaped && (*text == ' ' || *text == '\\')) {
            put_item(call, 1, '\\');
            count++;
        }
        put_item(call, 1, (unsigned char)*text);
    }
    return count;
}

/* Words may be a command's arguments, so their secrets are masked. */
static int64_t put_list(struct call *call, char *const *words, int64_t most)
{
    size_t size = 0;
    int64_t count = 0, length = 0;
    for (; words != NULL && count < most && words[count] != NULL; count++)
        size += strlen(words[count]) + 1;
    char *copy = size == 0 ? NULL : thread_scratch(call->thread, size), *end = copy;
    if (copy == NULL)
        return 0;
    for (int64_t word = 0; word < count; word++)
        end = stpcpy(end, words[word]) + 1;
    end = copy + secrets_mask(copy, size, false);
    for (const char *word = copy; word < end; word += strlen(word) + 1) {
        length += put_bytes_of(call, word > copy ? " " : "", false);
        length += put_bytes_of(call, word, true);
    }
    return length;
}

void put_words(struct call *call, char **const *lists, int64_t list_count, int64_t most)
{
    int64_t length = list_count < 0 || lists == NULL ? -1 : 0;
    for (int64_t i = 0; length >= 0 && i < list_count; i++) {
        length += put_bytes_of(call, i > 0 ? " : " : "", false);
        length += put_list(call, lists[i], most);
    }
    put_length(call, length);
}

static int64_t remember(struct handle *known, int64_t fact)
{
    if (known != NULL)
        known->fact = fact;
    return fact;
}

int64_t ask_place(struct handle *known, MPI_Comm comm)
{
    return remember(known, place_of(rank_of(comm), peers_of(comm)));
}

int64_t ask_window_place(struct handle *known, MPI_Win win)
{
    MPI_Group group;
    int rank = 0, size = 0;
    if (PMPI_Win_get_group(win, &group) != MPI_SUCCESS)
        return 0;
    PMPI_Group_rank(group, &rank);
    PMPI_Group_size(group, &size);
    PMPI_Group_free(&group);
    return remember(known, place_of(rank, size));
}

int64_t ask_size(struct handle *known, MPI_Datatype datatype)
{
    MPI_Count size = fact_of(known);
    if (size >= 0)
        return size;
    if (datatype == MPI_DATATYPE_NULL || PMPI_Type_size_x(datatype, &size) != MPI_SUCCESS || size < 0)
        return 0;
    return remember(known, size);
}

int64_t bytes_of(int64_t count, MPI_Datatype datatype)
{
    if (count <= 0)
        return 0;
    return wrapping_mul(count, (uint64_t)ask_size(handle_find(HANDLE_datatype, HANDLE_KEY(datatype)), datatype));
}

int64_t encode_error(int code)
{
    return named_encode(CONSTANTS(MPI_ERROR_CONSTANTS), code);
}

int64_t encode_failure(int error)
{
    int class = MPI_ERR_UNKNOWN;
    PMPI_Error_class(error, &class);
    return encode_error(class == MPI_SUCCESS ? MPI_ERR_UNKNOWN : class);
}
