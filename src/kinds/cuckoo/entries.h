/* Changing a `cuckoo` table, one fingerprint at a time.
 *
 * One or two copies of a fingerprint take a slot each. More take two slots in all, with a counter:
 * plain copies would crowd their two buckets, and a table could not hold its capacity. */
#pragma once

#include "kernels/cuckoo/buckets.h"
#include "kinds/kind.h"

enum { BG_MAX_COPIES = 255 };

/* A key, as one table sees it. */
typedef struct bg_fingerprint {
    uint64_t first, second; /* its buckets */
    uint64_t rest;
    uint8_t tag;
} bg_fingerprint;

static inline bg_fingerprint bg_fingerprint_of(const bg_buckets *table, bg_hash key) {
    uint64_t first = bg_reduce(key.low, table->count), tag = bg_tag_of(key.low);
    return (bg_fingerprint){first, bg_other_bucket(table, first, tag), bg_rest_of(table, key.high),
                            tag};
}

/* If a key's buckets are full, starts fetching those that their fingerprints could move to. */
void bg_prefetch_moves(const bg_buckets *table, bg_hashes keys, const bg_homes *homes);

/* At most BG_MAX_COPIES. */
unsigned bg_count_copies(const bg_buckets *table, const bg_fingerprint *key);

/* Removes each key that the table holds exactly once. Returns `end`, or the index of another. */
size_t bg_remove_singles(const bg_buckets *table, const bg_homes *homes, size_t start, size_t end);

/* Changes the number of copies from `old` to `copies`, which is one more or one less, and moves
 * other fingerprints if it must. Returns false, with no byte changed, if it finds no room. */
bool bg_set_copies(const bg_buckets *table, const bg_fingerprint *key, unsigned old,
                   unsigned copies);
