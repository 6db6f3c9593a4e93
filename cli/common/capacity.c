#include "capacity.h"

#include "answers.h"
#include "terminal/human.h"
#include "terminal/report.h"

static noreturn void refuse(const bg_filter *filter, const char *path) {
    uint64_t capacity = bg_describe(filter).capacity; /* not every format records it */
    human detail = human_print(" of %s keys", human_count((double)capacity).text);
    die("%s would go past its capacity%s, to a false-positive rate of %s or more, so nothing was "
        "written. Build with a larger -n, or with --kind scalable, which grows; or use --force to "
        "accept that rate.",
        path, capacity ? detail.text : "", human_percent(bg_measure(filter).current_fp_rate).text);
}

void require_within_capacity(const bg_filter *filter, const char *path) {
    if (bg_measure(filter).over_capacity)
        refuse(filter, path);
}

capacity_guard guard_capacity(bg_filter *filter, const char *path) {
    bg_info info = bg_describe(filter);
    bool is_fixed =
        info.finished && !info.width && !(info.abilities & (BG_CAN_GROW | BG_CAN_FORGET));
    uint64_t capacity = is_fixed ? info.capacity : 0;
    /* The one fixed kind that cannot merge, cuckoo, would drop repeats, and keeps its own count. */
    return (capacity_guard){filter, path, capacity, capacity && info.abilities & BG_CAN_UNION,
                            .next_measure = 2 * capacity};
}

bg_status add_within_capacity(capacity_guard *guard, const bg_hash *hashes, size_t count,
                              bool *seen) {
    bg_status status = guard->counts_new_keys
                           ? bg_test_and_add_many_hashes(guard->filter, hashes, count, seen)
                           : bg_add_many_hashes(guard->filter, hashes, count);
    if (status != BG_OK || !guard->capacity)
        return status;
    guard->keys += count;
    guard->new_keys += guard->counts_new_keys ? count - count_true(seen, count) : 0;
    if (guard->new_keys > guard->capacity)
        refuse(guard->filter, guard->path);
    /* A filter that was full to begin with calls few keys new. */
    if (guard->keys >= guard->next_measure) {
        require_within_capacity(guard->filter, guard->path);
        guard->next_measure = 2 * guard->keys;
    }
    return BG_OK;
}
