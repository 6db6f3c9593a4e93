/* The one path that every call on keys takes: check, hash a stage, hand it to the kind. */
#pragma once

#include "core/threads.h"
#include "probe/hash.h"

/* How many threads a batch repays. */
static inline unsigned bg_batch_parts(const bg_filter *filter, bg_batch batch) {
    return (unsigned)bg_max(1, bg_min(filter->runtime.threads, batch.count / BG_KEYS_PER_THREAD));
}

/* `seen` is NULL for a plain add. */
bg_status bg_batch_add(bg_filter *filter, bg_batch batch, bool *seen);
bg_status bg_batch_look_up(const bg_filter *filter, bg_batch batch, bool *answers);
bg_status bg_batch_remove(bg_filter *filter, bg_batch batch);
bg_status bg_batch_count(const bg_filter *filter, bg_batch batch, uint64_t *times);
bg_status bg_batch_increase(bg_filter *filter, bg_batch batch, uint64_t *times);
