/* From a caller's keys to the hashes that kinds see, a stage at a time.
 *
 * A key first becomes a digest, which is what bg_hash_many hands out and the _hashes calls take.
 * The digest is then mixed with the seed, so even a caller's weak hashes spread evenly. */
#pragma once

#include "kinds/kind.h"

typedef struct bg_stage {
    _Alignas(BG_LINE_BYTES) uint64_t low[BG_STAGE];
    uint64_t high[BG_STAGE];
    bg_hashes hashes;
} bg_stage;

static inline uint64_t bg_salt(uint64_t seed) { return bg_mix(seed + BG_GOLDEN); }

/* Hashes the batch's keys from `start` on, as many as a stage holds, as an add stores them. On
 * failure the stage holds the keys before the bad one. */
bg_status bg_hash_stage(const bg_filter *filter, bg_batch batch, size_t start, bg_stage *stage);

/* The same for a key type whose lookups try several keys. Hash i belongs to key owners[i], and
 * *start moves past the keys taken. */
bg_status bg_hash_tries(const bg_filter *filter, bg_batch batch, size_t *start, bg_stage *stage,
                        size_t owners[BG_STAGE]);

/* Keys start..end-1 of a batch. */
bg_batch bg_batch_part(bg_batch batch, size_t start, size_t end);
