#include "wrap/posix/file_system_info.h"

#include "base/raw_syscalls.h"
#include "format/constants.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/vfs.h>

/* From lustre_user.h: the offsets in struct lov_user_md, lov_comp_md_v1 and lov_comp_md_entry_v1. */
enum { PLAIN_V1 = 0x0bd10bd0, PLAIN_V3 = 0x0bd30bd0, COMPOSITE = 0x0bd60bd0 };
enum { STRIPE_SIZE_AT = 24, STRIPE_COUNT_AT = 28, PLAIN_BYTES = 32 };
enum { COMPONENT_COUNT_AT = 14, COMPONENTS_AT = 32, COMPONENT_BYTES = 48, COMPONENT_PLACE_AT = 24 };

static uint32_t number_at(const uint8_t *layout, size_t size, size_t at, size_t width)
{
    uint32_t number = 0;
    for (size_t i = width; at + width <= size && i-- > 0;)
        number = number << 8 | layout[at + i];
    return number;
}

static void read_plain_layout(const uint8_t *layout, size_t size, size_t at, struct file_system_info *storage)
{
    uint32_t magic = number_at(layout, size, at, 4);
    if ((magic != PLAIN_V1 && magic != PLAIN_V3) || at + PLAIN_BYTES > size)
        return;
    storage->stripe_size = number_at(layout, size, at + STRIPE_SIZE_AT, 4);
    storage->stripe_count = (int16_t)number_at(layout, size, at + STRIPE_COUNT_AT, 2);
}

void file_system_read_lustre_layout(const uint8_t *layout, size_t size, struct file_system_info *storage)
{
    read_plain_layout(layout, size, 0, storage);
    size_t count = number_at(layout, size, 0, 4) == COMPOSITE ? number_at(layout, size, COMPONENT_COUNT_AT, 2) : 0;
    for (size_t i = 0; i < count && storage->stripe_count == 0; i++)
        read_plain_layout(layout, size,
                          number_at(layout, size, COMPONENTS_AT + i * COMPONENT_BYTES + COMPONENT_PLACE_AT, 4),
                          storage);
}

static void ask_lustre(int fd, struct file_system_info *storage)
{
    enum { LARGEST_ATTRIBUTE = 64 << 10 };
    uint8_t *layout = raw_mmap(NULL, LARGEST_ATTRIBUTE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (layout == NULL)
        return;
    long size = syscall(SYS_fgetxattr, fd, "lustre.lov", layout, LARGEST_ATTRIBUTE);
    file_system_read_lustre_layout(layout, size < 0 ? 0 : (size_t)size, storage);
    munmap(layout, LARGEST_ATTRIBUTE);
}

/* statfs on a parallel file system asks every server, so each device is asked once. */
static uint32_t type_of(int fd, dev_t device)
{
    static _Atomic uint64_t known[16];
    uint64_t tag = (uint64_t)(uint32_t)(device * 0x9e3779b1U + 1) << 32;
    _Atomic uint64_t *entry = &known[tag >> 60];
    uint64_t found = *entry;
    struct statfs system;
    if (found >> 32 != tag >> 32)
        *entry = found = tag | (syscall(SYS_fstatfs, fd, &system) == 0 ? (uint32_t)system.f_type : 0);
    return (uint32_t)found;
}

void file_system_inspect(int fd, const struct stat *status, struct file_system_info *storage)
{
    *storage =
        (struct file_system_info){S_ISDIR(status->st_mode), type_of(fd, status->st_dev), status->st_blksize, 0, 0};
    if (storage->type == FS_LUSTRE && S_ISREG(status->st_mode))
        ask_lustre(fd, storage);
}
