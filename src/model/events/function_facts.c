#include "model/events/function_facts.h"

bool is_among(const char *word, const char *list)
{
    for (size_t size = strlen(word);; list++) {
        if (strncmp(list, word, size) == 0 && (list[size] == ',' || list[size] == '\0'))
            return true;
        list = strchr(list, ',');
        if (list == NULL)
            return false;
    }
}

int param_named(const rondo_function *function, const char *name)
{
    for (size_t i = 0; i < function->param_count; i++)
        if (strcmp(function->params[i].name, name) == 0)
            return (int)i;
    return -1;
}

int number_named(const rondo_function *function, const char *name)
{
    int param = param_named(function, name);
    return param >= 0 && !function->params[param].is_array ? param : -1;
}

int array_named(const rondo_function *function, const char *name)
{
    int param = param_named(function, name);
    return param >= 0 && function->params[param].is_array && function->params[param].width == 1 ? param : -1;
}

/* Returns the first parameter that has one of the kinds and, unless `names` is NULL, one of the names; or -1. */
static int find(const rondo_function *function, const char *kinds, const char *names, bool is_array)
{
    for (size_t i = 0; i < function->param_count; i++) {
        const rondo_param *param = &function->params[i];
        if (param->is_array == is_array && is_among(param->kind, kinds) &&
            (names == NULL || is_among(param->name, names)))
            return (int)i;
    }
    return -1;
}

static void find_params(struct facts *facts, const rondo_function *function)
{
    facts->file = find(function, "path,fd,file", NULL, false);
    facts->offset = find(function, "offset", NULL, false);
    facts->dataset = find(function, "path,object", "dataset,variable", false);
    facts->datatype = find(function, "datatype", NULL, false);
    facts->unit = find(function, "unit", NULL, false);
    facts->shortfall = find(function, "short", NULL, false);
    facts->new_type = find(function, "datatype", "newtype", false);
    facts->comm = find(function, "comm,win", NULL, false);
    facts->place = find(function, "place", NULL, false);
    facts->dest = find(function, "peer", "dest,target_rank,rank", false);
    facts->source = find(function, "peer", "source", false);
    facts->root = find(function, "rank", "root", false);
    facts->send_tag = find(function, "tag", "tag,sendtag", false);
    facts->receive_tag = find(function, "tag", "tag,recvtag", false);
    facts->request = find(function, "request", NULL, false);
    facts->requests = find(function, "request", NULL, true);
    facts->turns = find(function, "int", "turns", true);
    facts->status = find(function, "status", NULL, false);
    facts->completions = find(function, "completion", NULL, true);
    facts->message = find(function, "message", NULL, false);
    facts->receive_count = find(function, "int", "recvcount", false);
    facts->receive_type = find(function, "datatype", "recvtype", false);
    facts->members = find(function, "int", "members", true);
    facts->colour = number_named(function, "color");
    facts->flag = number_named(function, "flag");
    facts->opened = find(function, "fh", NULL, false);
    facts->scope = layer_is_mpi(facts->layer) ? find(function, "comm,win,file", NULL, false) : -1;
    /* No members are recorded for a communicator that leads to another job, or in a trace of version 1. */
    bool creates = facts->members >= 0 || (facts->flags & (CALL_DERIVES | CALL_BY_TAG)) ||
                   has_role(function, "connect") ||
                   (layer_is_mpi(facts->layer) && param_named(function, "parent") >= 0);
    facts->made = -1;
    for (size_t i = 0; creates && i < function->param_count; i++)
        if (!function->params[i].is_array && is_among(function->params[i].kind, "comm,win"))
            facts->made = (int)i;
    facts->scope = facts->scope == facts->made ? -1 : facts->scope;
}

struct slot_list slots_of(const struct facts *facts, const rondo_call *call)
{
    if (facts->request >= 0)
        return (struct slot_list){&call->args[facts->request].value, 1};
    return (struct slot_list){facts->requests < 0 ? NULL : call->args[facts->requests].items,
                              length_of(call, facts->requests)};
}

int64_t turn_of(const struct facts *facts, const rondo_call *call, int64_t slot, size_t likely)
{
    size_t count = length_of(call, facts->turns), requests = length_of(call, facts->requests);
    for (size_t i = 0; i < count; i++) {
        size_t at = (likely + i) % count;
        if (at >= requests || call->args[facts->requests].items[at] == slot)
            return call->args[facts->turns].items[at];
    }
    return 0;
}

static enum traffic traffic_of(const struct facts *facts)
{
    const rondo_function *function = facts->function;
    if (!layer_is_mpi(facts->layer))
        return TRAFFIC_NONE;
    if (has_role(function, "send,receive,exchange"))
        return facts->flags & CALL_PERSISTENT ? TRAFFIC_PREPARE : TRAFFIC_TRANSFER;
    if (facts->flags & CALL_STARTS)
        return TRAFFIC_START;
    if (facts->completions >= 0)
        return facts->flags & CALL_PEEKS ? TRAFFIC_NONE : TRAFFIC_COMPLETE;
    if (facts->source >= 0 && facts->status >= 0)
        return facts->message >= 0 ? TRAFFIC_MATCH : TRAFFIC_PROBE;
    if (facts->turns >= 0 && (facts->flags & (CALL_CANCELS | CALL_FREES)))
        return TRAFFIC_ABANDON;
    return facts->request >= 0 && facts->turns < 0 ? TRAFFIC_OTHER : TRAFFIC_NONE;
}

static unsigned classes_of_io(const rondo_function *function, unsigned flags)
{
    if (has_role(function, "wait,test"))
        return RONDO_COMPLETION;
    if (!has_role(function, "read,write"))
        return has_role(function, "sync,unfinished") ? 0 : RONDO_METADATA;
    return (has_role(function, "read") ? RONDO_READ : RONDO_WRITE) | (flags & CALL_COLLECTIVE ? RONDO_COLLECTIVE : 0) |
           (flags & CALL_NONBLOCKING ? RONDO_NONBLOCKING : RONDO_BLOCKING);
}

static unsigned classes_of_mpi(const struct facts *facts)
{
    const rondo_function *function = facts->function;
    unsigned manner = facts->request >= 0 || facts->requests >= 0 ? RONDO_NONBLOCKING : RONDO_BLOCKING;
    if (facts->traffic == TRAFFIC_TRANSFER || facts->traffic == TRAFFIC_START)
        return RONDO_POINT_TO_POINT | manner;
    if (has_role(function, "collective"))
        return RONDO_COLLECTIVE | manner;
    if (has_role(function, "rma") && function->moves_data)
        return RONDO_ONE_SIDED | RONDO_NONBLOCKING;
    return has_role(function, "wait,test") ? RONDO_COMPLETION : 0;
}

const struct facts *facts_gather(struct arena *arena, const rondo_trace *trace, const struct filter *filter)
{
    struct facts *all = ARENA_NEW(arena, struct facts, rondo_function_count(trace));
    for (size_t i = 0; i < rondo_function_count(trace); i++) {
        struct facts *facts = &all[i];
        const rondo_function *function = facts->function = rondo_function_at(trace, i);
        facts->layer = layer_named(function->layer);
        facts->flags = call_meaning_of(function).flags;
        facts->is_admitted = filter_admits_layer(filter, function->layer);
        facts->marks_region = has_role(function, "region,begin,end");
        find_params(facts, function);
        facts->traffic = traffic_of(facts);
        facts->is_collective = (facts->flags & (CALL_COLLECTIVE | CALL_DERIVES)) || has_role(function, "connect") ||
                               param_named(function, "local_comm") >= 0;
        if (facts->layer == LAYER_MPI)
            facts->classes = classes_of_mpi(facts);
        else if (facts->layer < LAYER_REGION)
            facts->classes = RONDO_IO | classes_of_io(function, facts->flags);
    }
    return all;
}
