#include "replay/mpi/send_buffers.h"

#include "replay/buffer_pool.h"
#include "replay/call_actions.h"
#include "replay/mpi/mpi_argument_kinds.h"

#include <sys/mman.h>

struct send_buffer {
    uint64_t serial; /* of its attachment, or 0 while it is detached */
    bool is_emulated, is_enlarged;
    void *address; /* with `size`, what the reissued call attaches */
    int64_t size;
    void *large; /* what stands in for that memory, or NULL; it serves the next attachment too */
    struct pooled_buffer *memory;
};

struct own_send {
    MPI_Request request;
    uint64_t serial, buffer;
};

enum { OWNED_BY_PROCESS = OBJECT_KINDS, LARGE_BYTES = 1 << 30, MOST_LARGE = 256 };

static uint64_t owner_key(int kind, int64_t code)
{
    return hash_pair((uint64_t)kind, (uint64_t)code);
}

/* Returns NULL if the owner has never had a buffer. */
static struct send_buffer *find(const struct replay *replay, uint64_t owner)
{
    uint64_t known = table_get(replay->arena, &replay->process->send_buffers.by_owner, owner);
    return known == 0 ? NULL : arena_at(replay->arena, (ref)known);
}

static struct send_buffer *find_attached(const struct replay *replay, int kind, int64_t code)
{
    struct send_buffer *buffer = find(replay, owner_key(kind, code));
    return buffer != NULL && buffer->serial != 0 ? buffer : NULL;
}

static uint64_t owner_of_call(const rondo_call *call)
{
    const rondo_arg *comm = arg_of_kind(call, "comm"), *session = arg_of_kind(call, "session");
    return comm != NULL      ? owner_key(OBJECT_comm, comm->value)
           : session != NULL ? owner_key(OBJECT_session, session->value)
                             : owner_key(OWNED_BY_PROCESS, 0);
}

static bool is_of_process(const rondo_call *call)
{
    return owner_of_call(call) == owner_key(OWNED_BY_PROCESS, 0);
}

static struct send_buffer *buffer_of_call(struct replay *replay)
{
    uint64_t owner = owner_of_call(replay->call);
    if (find(replay, owner) == NULL)
        table_put(replay->arena, &replay->process->send_buffers.by_owner, owner,
                  arena_ref(replay->arena, ARENA_NEW(replay->arena, struct send_buffer, 1)));
    return find(replay, owner);
}

/* A send uses its communicator's buffer, or else its session's, or else the process's. Returns NULL if it has none. */
static const struct send_buffer *buffer_of_send(struct replay *replay, int64_t comm_code)
{
    const struct send_buffer *buffer = find_attached(replay, OBJECT_comm, comm_code);
    int64_t session = comm_code < 0 ? 0 : object_at(replay, OBJECT_comm, comm_code)->session;
    if (buffer == NULL && session != 0)
        buffer = find_attached(replay, OBJECT_session, session - 1);
    return buffer != NULL ? buffer : find_attached(replay, OWNED_BY_PROCESS, 0);
}

static int64_t comm_code_of_call(const struct replay *replay)
{
    return replay->call->args[call_facts(replay, replay->call)->comm].value;
}

static bool job_flushes(const struct replay *replay)
{
    for (size_t i = 0; i < rondo_function_count(replay->trace); i++)
        if ((replay->process->facts[i].flags & CALL_FLUSHES) && !has_role(replay->process->facts[i].function, "memory"))
            return true;
    return false;
}

void *send_buffer_attach(struct replay *replay, int64_t size)
{
    bool is_automatic = has_constant(replay->call, "buffer", "MPI_BUFFER_AUTOMATIC");
    bool is_lacking = !HAS_AUTOMATIC_BUFFERS && (is_automatic || !is_of_process(replay->call) || job_flushes(replay));
    struct send_buffer *buffer = buffer_of_call(replay);
    *buffer = (struct send_buffer){++replay->process->send_buffers.serial, is_lacking || size < 0, .size = size,
                                   .large = buffer->large};
    if (buffer->is_emulated)
        return NULL;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): MPI's own constant */
    return buffer->address = is_automatic ? MPI_BUFFER_AUTOMATIC : pool_take(replay, &buffer->memory, (size_t)size);
}

/* Attaches other memory to the current call's owner. This waits for the messages in the old memory. */
static void exchange(struct replay *replay, void *address, int size)
{
    void *old;
    int old_size;
#if HAS_AUTOMATIC_BUFFERS
    const rondo_arg *comm_code = arg_of_kind(replay->call, "comm"),
                    *session_code = arg_of_kind(replay->call, "session");
    MPI_Comm comm = comm_code == NULL ? MPI_COMM_NULL : decode_comm(replay, comm_code->value);
    MPI_Session session = session_code == NULL ? MPI_SESSION_NULL : decode_session(replay, session_code->value);
    replay_unlock(replay);
    if (comm != MPI_COMM_NULL && PMPI_Comm_detach_buffer(comm, &old, &old_size) == MPI_SUCCESS)
        PMPI_Comm_attach_buffer(comm, address, size);
    if (session != MPI_SESSION_NULL && PMPI_Session_detach_buffer(session, &old, &old_size) == MPI_SUCCESS)
        PMPI_Session_attach_buffer(session, address, size);
#else
    replay_unlock(replay);
#endif
    if (is_of_process(replay->call) && PMPI_Buffer_detach(&old, &old_size) == MPI_SUCCESS)
        PMPI_Buffer_attach(address, size);
    replay_lock(replay);
}

/* Returns false if address space is short. MPI_BUFFER_AUTOMATIC would not do: MPICH 5.0 does not wait when it flushes.
 */
static bool map_large(struct replay *replay, struct send_buffer *buffer)
{
    if (buffer->large != NULL || replay->process->send_buffers.large_count == MOST_LARGE)
        return buffer->large != NULL;
    void *large = mmap(NULL, LARGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    buffer->large = large == MAP_FAILED ? NULL : large;
    replay->process->send_buffers.large_count++;
    return buffer->large != NULL;
}

int send_buffer_attached(struct replay *replay, int result)
{
    struct send_buffer *buffer = buffer_of_call(replay);
    buffer->is_emulated = result != MPI_SUCCESS;
    if (buffer->is_emulated) {
        pool_return(replay, &buffer->memory);
    } else if (buffer->memory != NULL && buffer->size < LARGE_BYTES && map_large(replay, buffer)) {
        buffer->is_enlarged = true;
        exchange(replay, buffer->large, LARGE_BYTES);
    }
    return MPI_SUCCESS;
}

bool send_buffer_detach(struct replay *replay)
{
    send_buffer_flush(replay);
    struct send_buffer *buffer = buffer_of_call(replay);
    if (buffer->is_enlarged)
        exchange(replay, buffer->address, (int)buffer->size);
    bool was_emulated = buffer->is_emulated;
    pool_move(&buffer->memory, &replay->pooled);
    *buffer = (struct send_buffer){.large = buffer->large};
    return !was_emulated;
}

/* MPI may go on sending from the memory, so that is never reused. */
void send_buffer_forget(struct replay *replay, enum object_kind kind, int64_t code)
{
    struct send_buffer *buffer = find_attached(replay, (int)kind, code);
    if (buffer != NULL)
        *buffer = (struct send_buffer){0};
}

/* Drops the sends that are complete. Returns whether the buffer still has one that is no later than `until`. */
static bool sweep(struct replay *replay, uint64_t buffer, uint64_t until)
{
    enum { FEWEST_TO_SWEEP = 16 };
    struct send_buffers *buffers = &replay->process->send_buffers;
    struct own_send *sends = VECTOR_ITEMS(replay->arena, &buffers->sends, struct own_send);
    size_t kept = 0;
    bool has_one = false;
    for (size_t i = 0; i < buffers->sends.count; i++) {
        int done = 0;
        if (PMPI_Test(&sends[i].request, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS || done)
            continue;
        has_one |= sends[i].buffer == buffer && sends[i].serial <= until;
        sends[kept++] = sends[i];
    }
    buffers->sends.count = kept;
    buffers->sweep_at = 2 * kept + FEWEST_TO_SWEEP;
    return has_one;
}

static int post(const struct message_arguments *message, MPI_Request *request)
{
#if MPI_VERSION >= 4
    return PMPI_Isend_c(message->buffer, message->count, message->datatype, message->peer, message->tag, message->comm,
                        request);
#else
    return PMPI_Isend(message->buffer, (int)message->count, message->datatype, message->peer, message->tag,
                      message->comm, request);
#endif
}

static int send_itself(struct replay *replay, const struct send_buffer *buffer, const struct message_arguments *message)
{
    struct send_buffers *buffers = &replay->process->send_buffers;
    struct own_send send = {MPI_REQUEST_NULL, ++buffers->serial, buffer == NULL ? 0 : buffer->serial};
    pacer_leave_engine(&replay->pacer);
    int result = post(message, &send.request);
    if (buffers->sends.count >= buffers->sweep_at)
        sweep(replay, 0, 0);
    pacer_enter_engine(&replay->pacer);
    if (result == MPI_SUCCESS)
        *VECTOR_PUSH(replay->arena, &buffers->sends, struct own_send) = send;
    return result;
}

/* Returns whether replay has made the send itself. Without a buffer, the job's was attached by an untraced call. */
static bool divert(struct replay *replay, int64_t comm_code, const struct message_arguments *message)
{
    const struct send_buffer *buffer = buffer_of_send(replay, comm_code);
    if (buffer != NULL && !buffer->is_emulated)
        return false;
    replay->differs |= send_itself(replay, buffer, message) != MPI_SUCCESS;
    return true;
}

int send_buffer_route(struct replay *replay, const struct message_arguments *message)
{
    return divert(replay, comm_code_of_call(replay), message) ? MPI_PROC_NULL : message->peer;
}

int send_buffer_overflow(struct replay *replay, const struct message_arguments *message, int error,
                         MPI_Request *request)
{
    const struct send_buffer *buffer = buffer_of_send(replay, comm_code_of_call(replay));
    int class = MPI_ERR_OTHER;
    PMPI_Error_class(error, &class);
    if (class != MPI_ERR_BUFFER || buffer == NULL || buffer->is_emulated)
        return error;
    if (request != NULL)
        fallback_complete_request(request);
    return send_itself(replay, buffer, message);
}

static struct request *request_of_call(struct replay *replay)
{
    int64_t slot = replay->call->args[call_facts(replay, replay->call)->request].value;
    return slot < 0 ? NULL : request_at(replay, slot);
}

void send_buffer_keep(struct replay *replay, struct message_arguments message)
{
    struct request *request = request_of_call(replay);
    if (request == NULL || request->handle == MPI_REQUEST_NULL)
        return;
    request->arguments = message;
    request->comm_code = comm_code_of_call(replay);
    request->is_buffered = true;
    /* Copy the datatype, since the job may free its own. */
    request->kept = PMPI_Type_dup(message.datatype, &request->arguments.datatype) == MPI_SUCCESS;
}

MPI_Request send_buffer_start(struct replay *replay, int64_t slot)
{
    struct request *request = request_at(replay, slot);
    const struct message_arguments *message = &request->arguments;
    bool is_diverted = divert(replay, request->comm_code, message);
    MPI_Request remade;
    if (is_diverted != request->is_diverted &&
        PMPI_Bsend_init(message->buffer, is_diverted ? 0 : (int)message->count, message->datatype,
                        is_diverted ? MPI_PROC_NULL : message->peer, message->tag, message->comm,
                        &remade) == MPI_SUCCESS) {
        PMPI_Request_free(&request->handle);
        request->handle = remade;
        request->is_diverted = is_diverted;
    }
    return request->handle;
}

void send_buffer_await(struct replay *replay, uint64_t buffer, uint64_t until)
{
    pacer_leave_engine(&replay->pacer);
    while (buffer != 0 && sweep(replay, buffer, until))
        replay_yield(replay);
    pacer_enter_engine(&replay->pacer);
}

void send_buffer_flush(struct replay *replay)
{
    send_buffer_await(replay, buffer_of_call(replay)->serial, replay->process->send_buffers.serial);
}

void send_buffer_begin_flush(struct replay *replay)
{
    uint64_t buffer = buffer_of_call(replay)->serial;
    struct request *request = request_of_call(replay);
    if (request == NULL)
        return;
    request->flushed_buffer = buffer;
    request->flushed_until = replay->process->send_buffers.serial;
}

/* Each message has been received by now, unless the job never received it. */
void send_buffers_end(struct replay *replay)
{
    struct vector *sends = &replay->process->send_buffers.sends;
    sweep(replay, 0, 0);
    for (; sends->count > 0; sends->count--)
        PMPI_Request_free(&VECTOR_ITEMS(replay->arena, sends, struct own_send)[sends->count - 1].request);
}
