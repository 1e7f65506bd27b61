/* Start-up, the environment and info objects. */
#include "calls.h"

int rank, partner, sent[ROOM], received[ROOM];

void note(const char *function, int result)
{
    check(result == MPI_SUCCESS, function, "mpi_calls", 0);
    printf("%d %s\n", rank, function);
    fflush(stdout);
}

void complete(MPI_Request *request)
{
    CALL(MPI_Wait, request, MPI_STATUS_IGNORE);
}

void run_persistent(MPI_Request *request)
{
    CALL(MPI_Start, request);
    complete(request);
    CALL(MPI_Request_free, request);
}

static void start(void)
{
#ifdef LARGE
    int provided, result = MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    const char *function = "MPI_Init_thread";
#else
    int result = MPI_Init(NULL, NULL);
    const char *function = "MPI_Init";
#endif
    int ranked = MPI_Comm_rank(MPI_COMM_WORLD, &rank), size;
    note(function, result);
    note("MPI_Comm_rank", ranked);
    CALL(MPI_Comm_size, MPI_COMM_WORLD, &size);
    CHECK(size == RANKS);
    partner = rank ^ 1;
}

static void call_info(void)
{
    MPI_Info info, copy;
    char key[MPI_MAX_INFO_KEY], value[16];
    int keys, length, found;
    CALL(MPI_Info_create, &info);
    CALL(MPI_Info_set, info, "colour", "red");
    CALL(MPI_Info_dup, info, &copy);
    CALL(MPI_Info_get_nkeys, copy, &keys);
    CALL(MPI_Info_get_nthkey, copy, 0, key);
    CALL(MPI_Info_get_valuelen, copy, key, &length, &found);
    CALL(MPI_Info_get, copy, key, sizeof value - 1, value, &found);
    CHECK(keys == 1 && length == 3 && found && value[0] == 'r');
#ifdef HAS_MPI_4
    length = sizeof value;
    CALL(MPI_Info_get_string, copy, key, &length, value, &found);
#endif
    CALL(MPI_Info_delete, copy, key);
    CALL(MPI_Info_free, &copy);
    CALL(MPI_Info_free, &info);
#ifdef HAS_MPI_4
    CALL(MPI_Info_create_env, 0, NULL, &info);
    CALL(MPI_Info_free, &info);
#endif
}

int main(void)
{
    start();
    call_info();
    call_point_to_point();
    call_collectives();
    call_communicators();
    call_datatypes();
    call_files();
    call_requests();
    call_neighbors();
    call_windows();
    call_attributes();
    call_environment();
    call_type_queries();
    call_since_mpi_4_1();
    note("MPI_Finalize", MPI_Finalize());
    return 0;
}
