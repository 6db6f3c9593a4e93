/* From digests straight to a table of blocks. Hashing, prefetching and probing run at different
 * distances along the batch, so that the hashing fills the wait for memory. */
#pragma once

#include "kernels/blocks/blocks.h"
#include "kernels/words.h"

#include <bloomgate/detail/probe.h>

/* Keys move in groups, which the compiler hashes as vectors. */
enum { GROUP = 8, RING = 16 * GROUP, FETCH_LAG = 2 * GROUP };

/* One slice's work for the keys between their hashing and their probe. Key n is at n % RING. */
typedef struct ring {
    _Alignas(BG_LINE_BYTES) uint64_t offsets[RING], patterns[RING];
} ring;

BG_INLINE void hash_group(bg_blocks table, uint64_t salt, const uint64_t *restrict digests,
                          ring *restrict rings, size_t at) {
    if (table.lanes == BG_SPLIT) { /* its 128-bit product has no vector form */
        BG_UNROLL(8)
        for (size_t i = 0; i < GROUP; i++) {
            rings->patterns[at + i] = bg_hash_digest(digests[i], salt, BG_SPLIT);
            rings->offsets[at + i] =
                bg_reduce(rings->patterns[at + i], table.count) * BG_SPLIT_BYTES;
        }
        return;
    }
    BG_UNROLL(8)
    for (size_t i = 0; i < GROUP; i += WORDS_AT_ONCE) {
        words hashes = mix_words(load_words(digests + i) + salt);
        for (unsigned slice = 0; slice < table.slices; slice++) {
            words values = slice ? mix_words(hashes + slice * BG_GOLDEN) : hashes;
            store_words(rings[slice].offsets + at + i,
                        reduce_words(values, (uint32_t)table.count) * BG_LINE_BYTES);
            store_patterns(rings[slice].patterns + at + i, values, table.lanes);
        }
    }
}

BG_INLINE void prefetch_group(bg_blocks table, const ring *rings, size_t at) {
    for (unsigned slice = 0; slice < table.slices; slice++) {
        BG_UNROLL(8)
        for (size_t i = 0; i < GROUP; i++)
            bg_prefetch(bg_slice(table, slice).data + rings[slice].offsets[at + i]);
    }
}

BG_INLINE void probe_group(bg_blocks table, const ring *rings, size_t at, unsigned action,
                           bool *found, size_t first) {
    for (unsigned slice = 0; slice < table.slices; slice++) {
        uint8_t *data = bg_slice(table, slice).data;
        BG_UNROLL(8)
        for (size_t i = 0; i < GROUP; i++) {
            bool in_slice = bg_probe_block(data + rings[slice].offsets[at + i],
                                           rings[slice].patterns[at + i], table.lanes, action);
            if (action & BG_TEST)
                found[first + i] = in_slice & (slice == 0 || found[first + i]);
        }
    }
}

/* `count` is whole groups. */
BG_INLINE void probe_groups(bg_blocks table, uint64_t salt, const uint64_t *digests, size_t count,
                            unsigned action, bool *found) {
    ring rings[BG_MAX_SLICES];
    /* The CPU overlaps a few misses unaided. */
    bool prefetching = bg_is_cold(bg_blocks_size(table)) && count * table.slices > 16;
    size_t ahead = count > RING ? RING - FETCH_LAG : count;
    for (size_t at = 0; at < bg_min(count, RING); at += GROUP)
        hash_group(table, salt, digests + at, rings, at);
    for (size_t at = 0; prefetching && at < ahead; at += GROUP)
        prefetch_group(table, rings, at);
    for (size_t done = 0; done < count; done += GROUP) {
        if (prefetching && done + ahead < count)
            prefetch_group(table, rings, (done + ahead) % RING);
        probe_group(table, rings, done % RING, action, found, done);
        if (done + RING < count) {
            bg_prefetch(digests + done + 3 * RING);
            hash_group(table, salt, digests + done + RING, rings, done % RING);
        }
    }
}

/* Split blocks in the cache need no ring. A group's keys are still read before its stores, since a
 * CPU may hold back a load until it knows where every earlier store goes. */
BG_INLINE void probe_cached_groups(bg_blocks table, uint64_t salt, const uint64_t *digests,
                                   size_t count, unsigned action, bool *found) {
    for (size_t done = 0; done < count; done += GROUP) {
        uint64_t hashes[GROUP];
        BG_UNROLL(8)
        for (size_t i = 0; i < GROUP; i++)
            hashes[i] = bg_hash_digest(digests[done + i], salt, BG_SPLIT);
        BG_UNROLL(8)
        for (size_t i = 0; i < GROUP; i++) {
            bool has = bg_probe_slice(table, hashes[i], action);
            if (action & BG_TEST)
                found[done + i] = has;
        }
    }
}

BG_INLINE void probe_batch(bg_inline_state state, unsigned lanes, unsigned slices,
                           const uint64_t *digests, size_t count, unsigned action, bool *found) {
    bg_blocks table = {state.blocks.data, state.blocks.count, lanes, slices};
    size_t done = count / GROUP * GROUP;
    if (lanes == BG_SPLIT && !bg_is_cold(bg_blocks_size(table)))
        probe_cached_groups(table, state.salt, digests, done, action, found);
    else
        probe_groups(table, state.salt, digests, done, action, found);
    for (; done < count; done++) {
        bool in_all = bg_probe_digest(&state, lanes, slices, digests[done], action);
        if (action & BG_TEST)
            found[done] = in_all;
    }
}
