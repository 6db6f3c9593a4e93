/* The table behind `cuckoo`: buckets of eight slots, filled from the front.
 *
 * A slot is an 8-bit tag and a rest of `cell_bits / 8 - 8` bits. A bucket is its eight tags, then
 * its eight rests, packed, so that one word rules out most absent keys at any width.
 *
 *     tag 0               empty
 *     rest above 0        a fingerprint
 *     tag above 0, rest 0 a counter: the fingerprint before it is there `tag` times
 *
 * Counters keep repeats to two slots. Plain copies would crowd their two buckets, and a table could
 * not hold its capacity. Nothing here trusts a bucket's bytes to follow these rules. */
#pragma once

#include "kinds/kind.h"

enum { BG_BUCKET_SLOTS = 8, BG_TAG_BITS = 8, BG_TAGS = 255, BG_MAX_REST_BITS = 56 };
enum { BG_MAX_COPIES = 255 };

/* A table's shape.extra. It has an even number of buckets, times 2^doublings. */
enum { BG_USED_SLOTS, BG_DOUBLINGS };

/* A table's geometry, in a form that stays in registers. */
typedef struct bg_buckets {
    uint8_t *data;
    uint64_t count, bucket_bytes;
    uint64_t doubled; /* a mask of the index bits that growth has added */
    unsigned rest_bits;
} bg_buckets;

typedef struct bg_entry {
    uint64_t rest;
    uint8_t tag, copies;
} bg_entry;

/* Where a key may be. */
typedef struct bg_home {
    uint64_t buckets[2];
    uint8_t tag;
} bg_home;

typedef struct bg_place {
    uint8_t *bucket; /* NULL for nowhere */
    unsigned slot;
} bg_place;

static inline bg_buckets bg_buckets_of(const bg_table *table) {
    const bg_shape *shape = &table->shape;
    uint64_t slot_bits = shape->cell_bits / BG_BUCKET_SLOTS;
    return (bg_buckets){table->data, shape->cells, shape->cell_bits / 8,
                        (UINT64_C(1) << shape->extra[BG_DOUBLINGS]) - 1, slot_bits - BG_TAG_BITS};
}

static inline uint8_t *bg_bucket(const bg_buckets *table, uint64_t index) {
    return table->data + index * table->bucket_bytes;
}

/* ---- From a hash to a home ---- */

/* Its own inverse, and never `index`. The original index bits are reflected and the added ones are
 * flipped, so dropping added bits turns a pair of buckets into the pair in a smaller table. Keys
 * that look alike in one table therefore look alike in every older one. */
static inline uint64_t bg_other_bucket(const bg_buckets *table, uint64_t index, uint8_t tag) {
    uint64_t spread = tag * BG_GOLDEN;
    uint64_t pivot = bg_reduce((spread ^ (spread >> 32)) * BG_GOLDEN, table->count);
    uint64_t odd = pivot | (2 * table->doubled + 1);
    uint64_t reflected = odd - index + (odd < index ? table->count : 0);
    return reflected ^ (pivot & table->doubled);
}

static inline bg_home bg_home_of(const bg_buckets *table, uint64_t low) {
    uint8_t tag = 1 + (((low & 0xffff) * BG_TAGS) >> 16);
    uint64_t first = bg_reduce(low, table->count);
    return (bg_home){{first, bg_other_bucket(table, first, tag)}, tag};
}

static inline uint64_t bg_rest_mask(const bg_buckets *table) {
    return (UINT64_C(1) << table->rest_bits) - 1;
}

static inline uint64_t bg_rest_of(const bg_buckets *table, uint64_t low, uint64_t high) {
    return 1 + bg_reduce(bg_draw(low, high, 1), bg_rest_mask(table));
}

/* ---- Slots. A rest is reached through a whole word, so a table ends in a spare one. ---- */

static inline unsigned bg_slots_used(uint64_t tags) {
    return tags ? BG_BUCKET_SLOTS - (unsigned)__builtin_clzll(tags) / 8 : 0;
}

static inline uint64_t bg_rest_at(const bg_buckets *table, const uint8_t *bucket, unsigned slot) {
    unsigned bit = slot * table->rest_bits;
    return (bg_load64(bucket + BG_BUCKET_SLOTS + bit / 8) >> bit % 8) & bg_rest_mask(table);
}

static inline void bg_set_slot(const bg_buckets *table, uint8_t *bucket, unsigned slot, uint8_t tag,
                               uint64_t rest) {
    unsigned bit = slot * table->rest_bits;
    uint8_t *word = bucket + BG_BUCKET_SLOTS + bit / 8;
    bg_store64(word, (bg_load64(word) & ~(bg_rest_mask(table) << bit % 8)) | (rest << bit % 8));
    bucket[slot] = tag;
}

/* Bit 8 * slot + side is set for each slot that has `tag`, in the buckets with these tags. */
static inline uint64_t bg_match_tags(uint64_t first, uint64_t second, uint8_t tag) {
    typedef uint8_t bytes __attribute__((vector_size(16)));
    typedef uint64_t words __attribute__((vector_size(16)));
    const uint64_t ones = UINT64_C(0x0101010101010101);
    words equal = (words)((bytes)(words){first, second} == (bytes)(words){tag * ones, tag * ones});
    equal &= (words){ones, 2 * ones};
    return equal[0] | equal[1];
}

static inline uint64_t bg_matches_at(const bg_buckets *table, const bg_home *home) {
    return bg_match_tags(bg_load64(bg_bucket(table, home->buckets[0])),
                         bg_load64(bg_bucket(table, home->buckets[1])), home->tag);
}

/* The place, among the slots whose tags match, that has `rest`. */
static inline bg_place bg_find_rest(const bg_buckets *table, const bg_home *home, uint64_t matches,
                                    uint64_t rest) {
    for (; matches; matches &= matches - 1) {
        unsigned bit = (unsigned)__builtin_ctzll(matches);
        bg_place place = {bg_bucket(table, home->buckets[bit % 2]), bit / 8};
        if (bg_rest_at(table, place.bucket, place.slot) == rest)
            return place;
    }
    return (bg_place){0};
}

/* ---- Entries ---- */

static inline unsigned bg_entry_slots(bg_entry entry) { return entry.copies > 1 ? 2 : 1; }

static inline bg_entry bg_entry_at(const bg_buckets *table, bg_place place) {
    unsigned next = place.slot + 1;
    bool counted = next < BG_BUCKET_SLOTS && bg_rest_at(table, place.bucket, next) == 0 &&
                   place.bucket[next] > 1;
    return (bg_entry){bg_rest_at(table, place.bucket, place.slot), place.bucket[place.slot],
                      counted ? place.bucket[next] : 1};
}

/* Stores an entry at its home, moving others to their other buckets if it must. Returns false, with
 * nothing changed, if it finds no room. */
bool bg_buckets_insert(const bg_buckets *table, const bg_home *home, bg_entry entry);

/* Changes the number of copies in the entry at `place`, to zero or more. Returns false, with
 * nothing changed, if a new counter finds no room. */
bool bg_buckets_recount(const bg_buckets *table, const bg_home *home, bg_place place,
                        unsigned copies);
