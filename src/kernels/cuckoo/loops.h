/* The hot loops of `cuckoo`. They work on a copy of the table's geometry, which stays in registers
 * because no store to a bucket can change it. */
#pragma once

#include "kernels/cuckoo/buckets.h"

/* bg_home_of, in two loops, of which the second becomes vectors. */
BG_INLINE void cuckoo_find_homes(bg_buckets table, const uint64_t *low, size_t count,
                                 bg_homes *restrict homes) {
    for (size_t i = 0; i < count; i++)
        homes->first[i] = bg_reduce(low[i], table.count);
    for (size_t i = 0; i < count; i++) {
        homes->tag[i] = bg_tag_of(low[i]);
        homes->second[i] = bg_other_bucket(&table, homes->first[i], homes->tag[i]);
    }
}

BG_INLINE bg_home cuckoo_home(const bg_homes *homes, size_t i) {
    return (bg_home){homes->first[i], homes->second[i]};
}

/* Fetches the lines that hold the first `bytes` bytes of each bucket. */
BG_INLINE void cuckoo_prefetch(bg_buckets table, const bg_homes *homes, size_t count,
                               uint64_t bytes) {
    for (size_t i = 0; table.cold && i < count; i++) {
        __builtin_prefetch(bg_bucket(&table, homes->first[i]));
        __builtin_prefetch(bg_bucket(&table, homes->first[i]) + bytes - 1);
        __builtin_prefetch(bg_bucket(&table, homes->second[i]));
        __builtin_prefetch(bg_bucket(&table, homes->second[i]) + bytes - 1);
    }
}

/* Tags rule out all but 6% of absent keys. Listing the others first keeps that choice away from the
 * branch predictor. */
static void cuckoo_look_up(const bg_buckets *buckets, const uint64_t *low, const uint64_t *high,
                           size_t count, bool *answers) {
    bg_buckets table = *buckets;
    bg_homes homes;
    cuckoo_find_homes(table, low, count, &homes);
    cuckoo_prefetch(table, &homes, count, BG_BUCKET_SLOTS);
    uint64_t matches[BG_STAGE];
    uint32_t suspects[BG_STAGE];
    size_t suspect_count = 0;
    for (size_t i = 0; i < count; i++) {
        matches[i] = bg_matches_at(&table, cuckoo_home(&homes, i), homes.tag[i]);
        suspects[suspect_count] = i;
        suspect_count += matches[i] != 0;
    }
    for (size_t n = 0; n < suspect_count; n++) {
        size_t i = suspects[n];
        uint64_t rest = bg_rest_of(&table, high[i]);
        answers[i] |= bg_find_rest(&table, cuckoo_home(&homes, i), matches[i], rest).bucket != NULL;
    }
}

static void cuckoo_locate(const bg_buckets *buckets, const uint64_t *low, const uint64_t *high,
                          size_t count, bg_homes *restrict homes) {
    bg_buckets table = *buckets;
    cuckoo_find_homes(table, low, count, homes);
    cuckoo_prefetch(table, homes, count, bg_bucket_bytes(&table));
    for (size_t i = 0; i < count; i++)
        homes->rest[i] = bg_rest_of(&table, high[i]);
}

static size_t cuckoo_append(const bg_buckets *buckets, const bg_homes *homes, size_t start,
                            size_t end) {
    bg_buckets table = *buckets;
    for (size_t i = start; i < end; i++) {
        bg_home home = cuckoo_home(homes, i);
        uint64_t first = bg_load64(bg_bucket(&table, home.first));
        uint64_t second = bg_load64(bg_bucket(&table, home.second));
        uint64_t matches = bg_match_tags(first, second, homes->tag[i]);
        unsigned slot = bg_slots_used(bg_min(first, second));
        if (slot == BG_BUCKET_SLOTS || bg_find_rest(&table, home, matches, homes->rest[i]).bucket)
            return i;
        uint64_t emptier = home.first ^ ((home.first ^ home.second) & -(uint64_t)(second < first));
        bg_set_slot(&table, bg_bucket(&table, emptier), slot, homes->tag[i], homes->rest[i]);
    }
    return end;
}

static const bg_cuckoo_loops cuckoo_loops = {cuckoo_look_up, cuckoo_locate, cuckoo_append};
