#include "replay/posix/unlinked_files.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

const char *unlinked_name(struct replay *replay, struct mapped_path mapped)
{
    char name[64];
    (void)snprintf(name, sizeof name, "/.rondo-removed-%016llx", (unsigned long long)mapped.hash);
    return path_joined(&replay->call_arena, replay->options.roots[mapped.root].real, name);
}

void unlinked_keep(struct replay *replay, struct mapped_path mapped)
{
    struct stat status;
    if (!(path_flags(replay, mapped.hash) & PATH_INHERITED) || !path_status(replay, mapped.path, &status) ||
        !S_ISREG(status.st_mode))
        return;
    const char *name = unlinked_name(replay, mapped);
    syscall(SYS_unlinkat, AT_FDCWD, name, 0);
    syscall(SYS_linkat, AT_FDCWD, mapped.path, AT_FDCWD, name, 0);
}

void unlinked_release_all(struct replay *replay)
{
    size_t count;
    const struct table_entry *entries = table_entries(replay->arena, &replay->process->path_flags, &count);
    for (size_t i = 0; i < count; i++) {
        for (size_t root = 0; (entries[i].value & PATH_INHERITED) && root < replay->options.root_count; root++) {
            arena_reset(&replay->call_arena);
            syscall(SYS_unlinkat, AT_FDCWD,
                    unlinked_name(replay, (struct mapped_path){.root = root, .hash = entries[i].key}), 0);
        }
    }
}
