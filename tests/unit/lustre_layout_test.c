/* Lustre's layouts, as struct lov_user_md and struct lov_comp_md_v1 lay them out. */
#include "harness.h"

#include "wrap/posix/file_system_info.h"

struct plain {
    uint32_t magic, pattern;
    uint64_t object[2];
    uint32_t stripe_size;
    uint16_t stripe_count, stripe_offset;
};

struct component {
    uint32_t id, flags;
    uint64_t start, end;
    uint32_t offset, size;
    uint64_t padding[2];
};

static const struct composite {
    uint32_t magic, size, generation;
    uint16_t flags, count;
    uint64_t padding[2];
    struct component components[2];
    struct plain layouts[2];
} PROGRESSIVE = {
    0x0bd60bd0,
    sizeof PROGRESSIVE,
    1,
    0,
    2,
    {0},
    {{.offset = offsetof(struct composite, layouts[0])}, {.offset = offsetof(struct composite, layouts[1])}},
    {{0x0bd10bd0, 0x100, {0}, 65536, 0, 0}, {0x0bd30bd0, 1, {0}, 4 << 20, 8, 0}}};

static struct file_system_info read_layout(const void *layout, size_t size)
{
    struct file_system_info storage = {0};
    file_system_read_lustre_layout(layout, size, &storage);
    return storage;
}

static void a_plain_layout_gives_its_stripes(void)
{
    struct file_system_info storage =
        read_layout(&(struct plain){0x0bd10bd0, 1, {0}, 1 << 20, 48, 0}, sizeof(struct plain));
    CU_ASSERT_EQUAL(storage.stripe_size, 1 << 20);
    CU_ASSERT_EQUAL(storage.stripe_count, 48);
}

static void data_on_the_metadata_server_is_passed_over(void)
{
    struct file_system_info storage = read_layout(&PROGRESSIVE, sizeof PROGRESSIVE);
    CU_ASSERT_EQUAL(storage.stripe_size, 4 << 20);
    CU_ASSERT_EQUAL(storage.stripe_count, 8);
}

static void a_short_layout_gives_no_count(void)
{
    for (size_t size = 0; size < sizeof PROGRESSIVE; size++)
        CU_ASSERT_EQUAL(read_layout(&PROGRESSIVE, size).stripe_count, 0);
}

int main(int argc, char **argv)
{
    static const struct test TESTS[] = {TEST(a_plain_layout_gives_its_stripes),
                                        TEST(data_on_the_metadata_server_is_passed_over),
                                        TEST(a_short_layout_gives_no_count)};
    return run_tests(TESTS, COUNT_OF(TESTS), argc, argv);
}
