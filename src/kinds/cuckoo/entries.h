/* A `cuckoo` table's entries: a fingerprint, and a counter if there are several copies of it.
 *
 * Counters keep repeats to two slots. Plain copies would crowd their two buckets, and a table could
 * not hold its capacity. */
#pragma once

#include "kernels/cuckoo/buckets.h"
#include "kinds/kind.h"

enum { BG_MAX_COPIES = 255 };

/* A table's shape.extra. It has an even number of buckets, times 2^doublings. */
enum { BG_USED_SLOTS, BG_DOUBLINGS };

typedef struct bg_entry {
    uint64_t rest;
    uint8_t tag, copies;
} bg_entry;

static inline bg_buckets bg_buckets_of(const bg_table *table) {
    const bg_shape *shape = &table->shape;
    return (bg_buckets){table->data, shape->cells, shape->cell_bits / BG_BUCKET_SLOTS - BG_TAG_BITS,
                        (UINT64_C(1) << shape->extra[BG_DOUBLINGS]) - 1, bg_is_cold(shape->size)};
}

static inline bg_entry bg_entry_at(const bg_buckets *table, bg_place place) {
    unsigned next = place.slot + 1;
    bool counted = next < BG_BUCKET_SLOTS && bg_rest_at(table, place.bucket, next) == 0 &&
                   place.bucket[next] > 1;
    return (bg_entry){bg_rest_at(table, place.bucket, place.slot), place.bucket[place.slot],
                      counted ? place.bucket[next] : 1};
}

/* Stores an entry at its home, moving others to their other buckets if it must. Returns false, with
 * nothing changed, if it finds no room. */
bool bg_insert_entry(const bg_buckets *table, bg_home home, bg_entry entry);

/* Changes the number of copies in the entry at `place`, to zero or more. Returns false, with
 * nothing changed, if a new counter finds no room. */
bool bg_recount_entry(const bg_buckets *table, bg_home home, bg_place place, unsigned copies);
