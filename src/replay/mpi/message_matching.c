#include "replay/mpi/message_matching.h"

#include "format/descriptor.h"
#include "replay/call_actions.h"
#include "replay/mpi/mpi_argument_kinds.h"

/* The tag is one below the highest, because programs like to use the highest. */
int unused_tag(void)
{
    enum { LEAST_HIGHEST_TAG = 32767 };
    static int tag;
    int *bound, found = 0;
    if (LIKELY(tag != 0))
        return tag;
    PMPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, (void *)&bound, &found);
    return tag = (found ? *bound : LEAST_HIGHEST_TAG) - 1;
}

void replay_match(const int64_t *status, int *source, int *tag)
{
    if (status[STATUS_SOURCE] >= 0)
        *source = (int)status[STATUS_SOURCE];
    if (status[STATUS_TAG] >= 0)
        *tag = (int)status[STATUS_TAG];
}

static bool needs_lookahead(const struct replay *replay, int source, int tag)
{
    return source != MPI_PROC_NULL && (source == MPI_ANY_SOURCE || tag == MPI_ANY_TAG || replay->cancels);
}

static void collect_cross_thread_outcomes(struct replay *replay)
{
    rondo_cursor *cursor = replay_open_cursor(replay, NULL);
    rondo_cursor_seek(cursor, replay->rank);
    for (const rondo_call *call; (call = rondo_cursor_next(cursor)) != NULL;) {
        const struct facts *facts = call_facts(replay, call);
        for (size_t i = 0; i < length_of(call, facts->completions); i++) {
            const int64_t *row = &call->args[facts->completions].items[i * COMPLETION_ITEMS];
            int64_t turn = outcome_pack(row) == 0 ? 0 : turn_of(facts, call, row[COMPLETION_SLOT], i);
            if (turn != 0)
                table_put(replay->arena, &replay->process->cross_thread_outcomes,
                          hash_pair((uint64_t)turn, (uint64_t)row[COMPLETION_SLOT]), outcome_pack(row));
        }
    }
    replay_close_cursor(replay, cursor);
    replay->process->has_cross_thread_outcomes = true;
}

static rondo_cursor *open_cursor_ahead(void *replay, bool is_far)
{
    (void)is_far;
    return replay_open_cursor(replay, NULL);
}

/* Returns the outcome of the receive that the current call posts or starts in `slot`. */
static struct receive_outcome outcome_of(struct replay *replay, int64_t slot)
{
    struct process *process = replay->process;
    pacer_expect_work(&replay->pacer);
    if (replay->concurrent && !process->has_cross_thread_outcomes)
        collect_cross_thread_outcomes(replay);
    uint64_t elsewhere = table_get(replay->arena, &process->cross_thread_outcomes,
                                   hash_pair((uint64_t)request_at(replay, slot)->turn + 1, (uint64_t)slot));
    if (elsewhere != 0)
        return outcome_unpack(elsewhere);
    if (replay->lookahead.context != replay)
        replay->lookahead = (struct lookahead){replay->arena, process->facts, open_cursor_ahead, .context = replay};
    return lookahead_outcome(&replay->lookahead, replay->position, slot);
}

void replay_look_ahead_match(struct replay *replay, int64_t slot, int *source, int *tag)
{
    if (slot < 0 || !needs_lookahead(replay, *source, *tag))
        return;
    struct receive_outcome outcome = outcome_of(replay, slot);
    replay_match((int64_t[]){outcome.source, outcome.tag}, source, tag);
    struct request *request = request_at(replay, slot);
    request->receives = true;
    /* A program that cancels and never learns the outcome expects no message. */
    request->will_be_cancelled = outcome.fate != FATE_DELIVERED;
    if (request->will_be_cancelled)
        *tag = unused_tag();
}

void replay_keep_receive(struct replay *replay, int64_t slot, struct message_arguments receive)
{
    if (slot < 0 || receive.count > INT_MAX || !needs_lookahead(replay, receive.peer, receive.tag))
        return;
    struct request *request = request_at(replay, slot);
    request->arguments = receive;
    /* Copy the datatype, since the job may free its own. */
    request->kept = PMPI_Type_dup(receive.datatype, &request->arguments.datatype) == MPI_SUCCESS;
}

MPI_Request replay_aim_receive(struct replay *replay, int64_t slot)
{
    struct message_arguments receive = request_at(replay, slot)->arguments;
    replay_look_ahead_match(replay, slot, &receive.peer, &receive.tag);
    struct request *request = request_at(replay, slot);
    MPI_Request aimed;
    /* The old request is freed last, since it may hold the only reference to the communicator. */
    if (PMPI_Recv_init(receive.buffer, (int)receive.count, receive.datatype, receive.peer, receive.tag, receive.comm,
                       &aimed) == MPI_SUCCESS) {
        PMPI_Request_free(&request->handle);
        request->handle = aimed;
    }
    return request->handle;
}

/* Waits for the message, unless several threads call MPI: another could take it first, and the wait would never end. */
void replay_before_probe(struct replay *replay, bool found, int source, int *tag, MPI_Comm comm)
{
    if (!found) {
        *tag = unused_tag();
    } else if (!replay->concurrent) {
        replay_unlock(replay);
        PMPI_Probe(source, *tag, comm, MPI_STATUS_IGNORE);
        replay_lock(replay);
    }
}

void replay_after_matching_probe(struct replay *replay, bool found, int source, int tag, MPI_Comm comm,
                                 MPI_Message *message)
{
    if (!found || *message != MPI_MESSAGE_NULL)
        return;
    replay_unlock(replay);
    PMPI_Mprobe(source, tag, comm, message, MPI_STATUS_IGNORE);
    replay_lock(replay);
}

const MPI_Status *replay_status_to_ask(struct replay *replay, MPI_Status *status)
{
    const rondo_call *call = replay->call;
    const rondo_arg *datatype = arg_of_kind(call, "datatype"), *count = arg_of_kind(call, "index");
    PMPI_Status_set_cancelled(status, count == NULL && call->args[0].value != 0);
    PMPI_Status_set_elements_x(status, MPI_BYTE, 0);
    MPI_Count size = 0;
    if (count == NULL || datatype == NULL || decode_datatype(replay, datatype->value) == MPI_DATATYPE_NULL)
        return status;
    PMPI_Type_size_x(decode_datatype(replay, datatype->value), &size);
    /* MPIs disagree on what setting the elements of a derived type means, so it is done in bytes. */
    MPI_Count elements = 1;
    if (call_is(replay, call, CALL_ELEMENTS) && PMPI_Status_set_elements_x(status, MPI_BYTE, size) == MPI_SUCCESS)
        PMPI_Get_elements_x(status, decode_datatype(replay, datatype->value), &elements);
    elements = elements > 0 ? elements : 1;
    int64_t bytes = wrapping_add(wrapping_mul(count->value / elements, (uint64_t)size),
                                 count->value % elements * (size / elements));
    PMPI_Status_set_elements_x(status, MPI_BYTE, count->value < 0 ? size + 1 /* part of an item */ : bytes);
    return status;
}
