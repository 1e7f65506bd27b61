#include "base/sort.h"

#include "base/bytes.h"

void sort_items(struct arena *arena, void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    char *all = items, *spare = NULL;
    for (size_t width = 1; width < count; width *= 2) {
        for (size_t first = 0; first + width < count; first += 2 * width) {
            char *out = all + first * size, *right = out + width * size;
            const char *end = all + smaller(first + 2 * width, count) * size;
            if (compare(right - size, right) <= 0)
                continue;
            spare = spare != NULL ? spare : arena_array(arena, count, size);
            memcpy(spare, out, width * size);
            for (const char *left = spare; left < spare + width * size; out += size) {
                bool from_right = right < end && compare(right, left) < 0;
                memcpy(out, from_right ? right : left, size);
                right += from_right ? size : 0;
                left += from_right ? 0 : size;
            }
        }
    }
}
