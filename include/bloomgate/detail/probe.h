/* One key against a table of blocks. Include one instruction set's primitives first. */
#pragma once

#include "blocks.h"

#ifndef XXH_INLINE_ALL
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

/* Eight bytes are their own digest, which is what makes an integer the same key as its bytes. */
BG_INLINE uint64_t bg_digest(const void *key, size_t size, uint64_t seed) {
    return size == 8 ? bg_load64(key) : XXH3_64bits_withSeed(key, size, seed);
}

/* `action` is BG_TEST, BG_SET or both. With BG_TEST, the result is whether the bits were there. */
BG_INLINE bool bg_probe_block(uint8_t *block, uint64_t pattern, unsigned lanes, unsigned action) {
    bool found = false;
    if (action & BG_TEST)
        found = lanes == BG_SPLIT ? bg_split_has(block, (uint32_t)pattern)
                                  : bg_line_has(block, pattern);
    if (action & BG_SET && lanes == BG_SPLIT)
        bg_split_set(block, (uint32_t)pattern);
    else if (action & BG_SET)
        bg_line_set(block, pattern);
    return found;
}

BG_INLINE bool bg_probe_slice(bg_blocks slice, uint64_t value, unsigned action) {
    return bg_probe_block(bg_block_of(slice, value), bg_pattern(value, slice.lanes), slice.lanes,
                          action);
}

/* Probing every slice costs less than a mispredicted branch on the first. */
BG_INLINE bool bg_probe_hash(bg_blocks table, uint64_t low, uint64_t high, unsigned action) {
    bool found = bg_probe_slice(table, low, action);
    for (unsigned slice = 1; slice < table.slices; slice++)
        found &= bg_probe_slice(bg_slice(table, slice), bg_draw(low, high, slice), action);
    return found;
}

/* Constant `lanes` and `slices` give the fastest code. */
BG_INLINE bool bg_probe_digest(const bg_inline_state *state, unsigned lanes, unsigned slices,
                               uint64_t digest, unsigned action) {
    bg_blocks table = {state->blocks.data, state->blocks.count, lanes, slices};
    uint64_t hash = bg_hash_digest(digest, state->salt, lanes);
    return bg_probe_hash(table, hash, hash, action);
}
