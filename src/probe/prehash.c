/* A kind that takes its keys in order, on one thread, can still have them hashed on all. */
#include "probe/prehash.h"

#include "core/memory.h"
#include "probe/batch.h"

enum { HASHES_AT_ONCE = 1 << 19 };

typedef struct job {
    const bg_filter *filter;
    const bg_key *keys;
    size_t count;
    unsigned parts;
    bg_hash *hashes;
} job;

static bg_status hash_part(void *context, unsigned part) {
    const job *work = context;
    size_t start = bg_part_start(work->count, part, work->parts);
    size_t end = bg_part_start(work->count, part + 1, work->parts);
    bg_status status =
        bg_hash_many(work->filter, work->keys + start, end - start, work->hashes + start);
    return status == BG_OK ? BG_OK : bg_fail_at(status, start);
}

static bg_status hash_then_add(bg_filter *filter, bg_batch keys, bool *seen, bg_hash *hashes) {
    job work = {filter, keys.items, keys.count, bg_batch_parts(filter, keys), hashes};
    if (bg_run_parts(hash_part, &work, work.parts) == BG_OK)
        return bg_batch_add(filter, (bg_batch){BG_BATCH_HASHES, hashes, keys.count}, seen);
    bg_error bad_key = *bg_last_error();
    BG_TRY(bg_batch_add(filter, (bg_batch){BG_BATCH_HASHES, hashes, bad_key.key_index}, seen));
    return bg_fail_with(&bad_key);
}

bool bg_add_prehashed(bg_filter *filter, bg_batch batch, bool *seen, bg_status *status) {
    if (batch.form != BG_BATCH_KEYS || filter->kind->rehashes)
        return false;
    bg_hash *hashes =
        bg_allocate(&filter->runtime, bg_min(batch.count, HASHES_AT_ONCE) * sizeof *hashes);
    if (!hashes)
        return false;
    *status = BG_OK;
    for (size_t start = 0; *status == BG_OK && start < batch.count; start += HASHES_AT_ONCE) {
        bg_batch keys = bg_batch_part(batch, start, bg_min(start + HASHES_AT_ONCE, batch.count));
        *status = hash_then_add(filter, keys, seen ? seen + start : NULL, hashes);
        if (*status != BG_OK)
            bg_advance_failure(start);
    }
    bg_release(&filter->runtime, hashes);
    return true;
}
