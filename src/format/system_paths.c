#include "format/system_paths.h"

#include "base/bytes.h"

/* The first prefix that matches decides. The shared-memory files are MPI's own transport, and Java's counters. */
static const struct {
    const char *prefix;
    bool included;
} PLACES[] = {
    {"/dev/shm/mpich_shar_tmp", false},
    {"/tmp/mpich_shar_tmp", false},
    {"/dev/shm/ucx_shm_", false},
    {"/dev/shm/vader_segment.", false},
    {"/dev/shm/sm_segment.", false},
    {"/tmp/ompi.", false},
    {"/tmp/hsperfdata_", false},
    {"/dev/shm/", true},
    {"/var/tmp/", true},
    {"/dev/", false},
    {"/proc/", false},
    {"/sys/", false},
    {"/etc/", false},
    {"/boot/", false},
    {"/bin/", false},
    {"/sbin/", false},
    {"/lib/", false},
    {"/lib64/", false},
    {"/usr/bin/", false},
    {"/usr/sbin/", false},
    {"/usr/lib/", false},
    {"/usr/lib64/", false},
    {"/usr/libexec/", false},
    {"/usr/include/", false},
    {"/usr/share/", false},
    {"/usr/local/lib/", false},
    {"/usr/local/share/", false},
    {"/var/run/", false},
    {"/var/cache/", false},
};

/* As it opens a file, Open MPI tries a lock on FILE.locktest.RANK, and keeps the shared pointer in FILE_cid-ID.sm in
 * its session directory, which may be anywhere. */
static bool belongs_to_open_mpi(const char *path)
{
    static const char LOCK_TEST[] = ".locktest";
    const char *ending = strrchr(path, '.');
    if (ending == NULL || ending[1] == '\0')
        return false;
    if (strcmp(ending, ".sm") == 0)
        return strstr(path, "_cid-") != NULL;
    return ending[1 + strspn(ending + 1, "0123456789")] == '\0' && (size_t)(ending - path) > strlen(LOCK_TEST) &&
           strncmp(ending - strlen(LOCK_TEST), LOCK_TEST, strlen(LOCK_TEST)) == 0;
}

bool is_system_path(const char *path)
{
    if (belongs_to_open_mpi(path))
        return true;
    for (size_t i = 0; i < COUNT_OF(PLACES); i++)
        if (strncmp(path, PLACES[i].prefix, strlen(PLACES[i].prefix)) == 0)
            return !PLACES[i].included;
    return false;
}
