/* What the calls of <bloomgate/top.h> need from the kind. */
#pragma once

#include "kinds/kind.h"

#include <bloomgate/top.h>

extern const bg_kind bg_top_k_kind;

/* Any field may be NULL. `counts` may be `times`. */
typedef struct bg_top_adds {
    const uint64_t *times;
    uint64_t *counts; /* each key's estimate afterwards */
    bool *seen;
    bg_top_expelled *expelled;
    void *context;
    size_t first_index; /* of the stage in its batch */
} bg_top_adds;

bg_status bg_top_add_stage(bg_filter *filter, bg_hashes keys, const bg_top_adds *adds);
void bg_top_find_stage(const bg_filter *filter, bg_hashes keys, bool *answers);

/* Fills a new filter whose shape matches these fields. */
bg_status bg_top_import(bg_filter *filter, bg_key buckets, bg_key heap, const bg_key *items);
enum { BG_REDISBLOOM_SLOT_BYTES = 24 };
