/* The one path that every call on keys takes: check, hash a stage, hand it to the kind. */
#pragma once

#include "api/hash.h"

/* `seen` is NULL for a plain add. */
bg_status bg_batch_add(bg_filter *filter, bg_batch batch, bool *seen);
bg_status bg_batch_look_up(const bg_filter *filter, bg_batch batch, bool *answers);
bg_status bg_batch_remove(bg_filter *filter, bg_batch batch);
bg_status bg_batch_count(const bg_filter *filter, bg_batch batch, uint64_t *times);
bg_status bg_batch_increase(bg_filter *filter, bg_batch batch, uint64_t *times);
