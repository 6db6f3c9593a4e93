/* The loops that hash keys and sum up tables. */
#pragma once

#include "kernels/kernel.h"
#include "kernels/words.h"

#include <bloomgate/detail/probe.h>

/* XXH3 branches on the length at these bounds. On keys of mixed lengths those branches cost more
 * than the hashing, so a stage is first sorted into classes that each take one path. */
enum { LENGTH_CLASSES = 6, LONGEST_SHORT = 128, WORTH_SORTING = 12 };

BG_INLINE size_t length_class(size_t size) {
    return (size > 16) + bg_min((size - (size != 0)) / 32, LONGEST_SHORT / 32);
}

typedef struct digest_job {
    const bg_key *keys;
    uint64_t *digests;
    const bg_key *upcoming; /* one of these is prefetched for each key hashed */
} digest_job;

BG_INLINE void digest_class(digest_job *job, const uint8_t *members, size_t count, size_t least,
                            size_t most, uint64_t seed) {
    for (size_t i = 0; i < count; i++) {
        bg_key key = job->keys[members[i]], later = *job->upcoming++;
        bg_prefetch(later.data);
        bg_prefetch((const char *)later.data + later.size);
        bg_prefetch(job->upcoming + BG_STAGE);
        if (key.size < least || key.size > most)
            bg_unreachable();
        job->digests[members[i]] = bg_digest(key.data, key.size, seed);
    }
}

BG_INLINE void digest_by_class(digest_job job, size_t count, uint64_t seed) {
    /* The classes' counts share one register: in memory, each key would wait for the one before. */
    enum { FIELD = 10, FIELD_MASK = (1 << FIELD) - 1, ROW = 32 };
    _Static_assert(BG_STAGE <= 256, "a key's place in its stage fits a byte");
    uint32_t fields[BG_STAGE];
    uint8_t members[LENGTH_CLASSES * FIELD * ROW];
    uint64_t counts = 0;
    for (size_t i = 0; i < count; i++)
        fields[i] = (uint32_t)length_class(job.keys[i].size) * FIELD;
    BG_UNROLL(4)
    for (size_t i = 0; i < count; i++) {
        members[fields[i] * ROW + (uint8_t)(counts >> fields[i])] = (uint8_t)i;
        counts += UINT64_C(1) << fields[i];
    }

    static const size_t ends[LENGTH_CLASSES + 1] = {0, 17, 33, 65, 97, LONGEST_SHORT + 1, SIZE_MAX};
    BG_UNROLL(6)
    for (size_t nth = 0; nth < LENGTH_CLASSES; nth++)
        digest_class(&job, members + nth * FIELD * ROW, counts >> nth * FIELD & FIELD_MASK,
                     ends[nth], ends[nth + 1] - 1, seed);
}

static BG_FLATTEN void digest_many(const bg_key *keys, size_t count, size_t following,
                                   bool is_first, uint64_t seed, uint64_t *digests) {
    digest_job job = {keys, digests, keys + bg_min(following, BG_STAGE)};
    for (size_t i = 0; is_first && i < count; i++)
        bg_prefetch(keys[i].data);
    if (count < WORTH_SORTING)
        for (size_t i = 0; i < count; i++)
            digests[i] = bg_digest(keys[i].data, keys[i].size, seed);
    else if (seed == 0) /* the default, for which XXH3 has less to do */
        digest_by_class(job, count, 0);
    else
        digest_by_class(job, count, seed);
}

static void digest_high_many(const bg_key *keys, size_t count, uint64_t seed, uint64_t *digests) {
    for (size_t i = 0; i < count; i++)
        digests[i] =
            keys[i].size == 8 ? 0 : XXH3_128bits_withSeed(keys[i].data, keys[i].size, ~seed).high64;
}

static void mix_many(const uint64_t *values, uint64_t offset, size_t count, uint64_t *mixed) {
    for (size_t i = 0; i < count; i++)
        mixed[i] = bg_mix(values[i] + offset);
}

static void short_mix_many(const uint64_t *values, uint64_t salt, size_t count, uint64_t *mixed) {
    for (size_t i = 0; i < count; i++)
        mixed[i] = bg_hash_digest(values[i], salt, BG_SPLIT);
}

static void reduce_many(const uint64_t *values, uint64_t first, uint64_t range, size_t count,
                        uint64_t *reduced) {
    size_t i = 0;
    for (; range <= UINT32_MAX && i + WORDS_AT_ONCE <= count; i += WORDS_AT_ONCE)
        store_words(reduced + i, first + reduce_words(load_words(values + i), (uint32_t)range));
    for (; i < count; i++)
        reduced[i] = first + bg_reduce(values[i], range);
}

static uint64_t checksum(const void *bytes, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes, size, seed);
}

static uint64_t count_bits(const uint8_t *bytes, size_t size) {
    uint64_t bits = 0;
    BG_UNROLL(4)
    for (size_t word = 0; word < size / 8; word++)
        bits += bg_popcount(bg_load64(bytes + word * 8));
    for (size_t i = size / 8 * 8; i < size; i++)
        bits += bg_popcount(bytes[i]);
    return bits;
}
