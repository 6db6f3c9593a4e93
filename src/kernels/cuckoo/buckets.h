/* The table behind `cuckoo`: buckets of eight slots, filled from the front.
 *
 * A slot is an 8-bit tag and a rest of any width. A bucket is its eight tags, then its eight rests,
 * packed, so that one word rules out most absent keys.
 *
 *     tag 0                empty
 *     rest above 0         a fingerprint
 *     tag above 0, rest 0  a counter: the fingerprint before it is there `tag` times
 *
 * No code relies on a bucket's bytes following these rules for its safety. */
#pragma once

#include "core/bits.h"
#include "kernels/kernel.h"

enum { BG_BUCKET_SLOTS = 8, BG_TAG_BITS = 8, BG_TAGS = 255, BG_MAX_REST_BITS = 56 };

typedef struct bg_buckets {
    uint8_t *data;
    uint64_t count; /* below 2^43 */
    uint64_t rest_bits;
    uint64_t doubled; /* a mask of the index bits that growth has added */
    bool cold;
} bg_buckets;

/* A table's shape.extra. It has an even number of buckets, times 2^doublings. */
enum { BG_USED_SLOTS, BG_DOUBLINGS };

static inline bg_buckets bg_buckets_of(const bg_table *table) {
    const bg_shape *shape = &table->shape;
    return (bg_buckets){table->data, shape->cells, shape->cell_bits / BG_BUCKET_SLOTS - BG_TAG_BITS,
                        (UINT64_C(1) << shape->extra[BG_DOUBLINGS]) - 1, bg_is_cold(shape->size)};
}

/* The two buckets that may hold a key. */
typedef struct bg_home {
    uint8_t *first, *second;
} bg_home;

typedef struct bg_place {
    uint8_t *bucket; /* NULL for nowhere */
    unsigned slot;
} bg_place;

static inline uint64_t bg_bucket_bytes(const bg_buckets *table) {
    return (BG_TAG_BITS + table->rest_bits) * (BG_BUCKET_SLOTS / 8);
}

/* How many bytes a change to a bucket may touch: its last rest is reached through a whole word. */
static inline uint64_t bg_bucket_reach(const bg_buckets *table) {
    return BG_BUCKET_SLOTS + (BG_BUCKET_SLOTS - 1) * table->rest_bits / 8 + sizeof(uint64_t);
}

static inline uint8_t *bg_bucket(const bg_buckets *table, uint64_t index) {
    return table->data + index * bg_bucket_bytes(table);
}

/* ---- From a hash to a fingerprint and its buckets ---- */

static inline uint64_t bg_tag_of(uint64_t low) { return 1 + (((low & 0xffff) * BG_TAGS) >> 16); }

/* The top bits of a draw that has been squeezed upwards, so that they are never all zero. */
static inline uint64_t bg_rest_of(const bg_buckets *table, uint64_t high) {
    uint64_t draw = (high * BG_GOLDEN) | 2;
    return (draw + (~draw >> table->rest_bits)) >> (64 - table->rest_bits);
}

/* Its own inverse, and never `index`. The original index bits are reflected and the added ones are
 * flipped, so dropping added bits turns a pair of buckets into the pair in a smaller table. Keys
 * that look alike in one table therefore look alike in every older one. */
static inline uint64_t bg_other_bucket(const bg_buckets *table, uint64_t index, uint64_t tag) {
    uint64_t spread = tag * BG_GOLDEN;
    uint64_t pivot = ((((spread ^ (spread >> 32)) * BG_GOLDEN) >> 43) * table->count) >> 21;
    uint64_t reflected = (pivot | (2 * table->doubled + 1)) - index;
    return (reflected + (-(reflected >> 63) & table->count)) ^ (pivot & table->doubled);
}

/* ---- Slots ---- */

/* A bucket's tags are little-endian and fill from the front, so the lesser word is the emptier. */
static inline unsigned bg_slots_used(uint64_t tags) {
    return (63U - bg_leading_zeros(tags | 1)) / 8 + (tags != 0);
}

static inline uint64_t bg_rest_mask(const bg_buckets *table) {
    return (UINT64_C(1) << table->rest_bits) - 1;
}

static inline uint64_t bg_rest_at(const bg_buckets *table, const uint8_t *bucket, uint64_t slot) {
    uint64_t bit = slot * table->rest_bits;
    return (bg_load64(bucket + BG_BUCKET_SLOTS + bit / 8) >> bit % 8) & bg_rest_mask(table);
}

static inline void bg_set_slot(const bg_buckets *table, uint8_t *bucket, uint64_t slot, uint8_t tag,
                               uint64_t rest) {
    uint64_t bit = slot * table->rest_bits;
    uint8_t *word = bucket + BG_BUCKET_SLOTS + bit / 8;
    bg_store64(word, bg_load64(word) ^ ((bg_rest_at(table, bucket, slot) ^ rest) << bit % 8));
    bucket[slot] = tag;
}

/* The top bit of each byte that is not zero. */
static inline uint64_t bg_nonzero_bytes(uint64_t word) {
    const uint64_t low_bits = UINT64_C(0x7f7f7f7f7f7f7f7f);
    return (((word & low_bits) + low_bits) | word) & ~low_bits;
}

static inline uint64_t bg_eight_tags(uint64_t tag) { return tag * UINT64_C(0x0101010101010101); }

/* Bit 8 * slot + 6 + side is set for each slot that has the tag, in the buckets with these tags. */
static inline uint64_t bg_match_tags(uint64_t first, uint64_t second, uint64_t eight_tags) {
    return ((bg_nonzero_bytes(first ^ eight_tags) >> 1) | bg_nonzero_bytes(second ^ eight_tags)) ^
           UINT64_C(0xc0c0c0c0c0c0c0c0);
}

/* Written so that it cannot become a branch, which would be mispredicted half the time. */
static inline uint8_t *bg_side(bg_home home, bool second) {
    return home.first + ((home.second - home.first) & -(ptrdiff_t)second);
}

/* The place, among the slots whose tags match, that has `rest`. */
BG_INLINE bg_place bg_find_rest(const bg_buckets *table, bg_home home, uint64_t matches,
                                uint64_t rest) {
    for (; matches; matches &= matches - 1) {
        unsigned bit = bg_trailing_zeros(matches);
        bg_place place = {bg_side(home, bit % 2), bit / 8};
        if (bg_rest_at(table, place.bucket, place.slot) == rest)
            return place;
    }
    return (bg_place){0};
}

/* ---- The loops that are compiled for each instruction set; see loops.h ---- */

/* A stage of keys, located in one table. */
typedef struct bg_homes {
    uint64_t first[BG_STAGE], second[BG_STAGE]; /* offsets in bytes */
    uint64_t eight_tags[BG_STAGE], rest[BG_STAGE];
} bg_homes;

typedef struct bg_cuckoo_loops {
    /* Sets the answers of the keys that the table holds, and leaves the others. */
    void (*look_up)(const bg_buckets *table, const uint64_t *low, const uint64_t *high,
                    size_t count, bool *answers);

    /* Also starts fetching the buckets. */
    void (*locate)(const bg_buckets *table, const uint64_t *low, const uint64_t *high, size_t count,
                   bg_homes *homes);

    /* Puts each key in the emptier of its buckets. Returns `end`, or the index of a key that is
     * already there or whose buckets are full. */
    size_t (*append)(const bg_buckets *table, const bg_homes *homes, size_t start, size_t end);

    bg_digest_lookup *look_up_one;
} bg_cuckoo_loops;
