/* Times the C batch calls on the very arrays that the Python package reads. Loaded by ctypes. */
#include "timing.h"

#include <stdlib.h>

/* `values` are integers, or else offsets into `text`. Leaves the seconds to add and to look up. */
bg_status time_batches(const uint64_t *values, const char *text, size_t count, unsigned threads,
                       double seconds[2]) {
    bg_key *keys = text ? malloc(count * sizeof *keys) : NULL;
    for (size_t i = 0; text && i < count; i++)
        keys[i] = (bg_key){text + values[i], values[i + 1] - values[i]};
    bool *answers = malloc(count);
    bg_filter *filter;
    bg_status status = bg_create(&(bg_options){.capacity = count, .threads = threads}, &filter);

    double start = now_ns() / 1e9;
    if (status == BG_OK)
        status = text ? bg_add_many(filter, keys, count) : bg_add_many_u64(filter, values, count);
    double middle = now_ns() / 1e9;
    if (status == BG_OK)
        status = text ? bg_may_contain_many(filter, keys, count, answers)
                      : bg_may_contain_many_u64(filter, values, count, answers);
    seconds[0] = middle - start;
    seconds[1] = now_ns() / 1e9 - middle;

    bg_free(filter);
    free(answers);
    free(keys);
    return status;
}
