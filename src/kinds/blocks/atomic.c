/* No CPU changes a whole block atomically, so a key's bits are set a 64-bit word at a time. An add
 * reads the key's words from last to first, and sets the missing ones from first to last. The key
 * is new only to the add that changes the last word that it saw missing.
 *
 * Two adds cannot both do so. If they saw the same last word, only one changes it. Otherwise one
 * saw the other's last word already set, so it must also have seen the earlier words that were set
 * before that. An add that stops halfway holds up nobody. */
#include "kinds/blocks/atomic.h"

enum { AHEAD = 32, MOST_WORDS = 8 * BG_MAX_SLICES };

typedef _Atomic uint64_t word;

BG_INLINE word *words_of(bg_blocks table, unsigned slice, uint64_t value) {
    return (word *)bg_block_of(bg_slice(table, slice), value);
}

BG_INLINE uint64_t bits_in_word(uint64_t pattern, unsigned lanes, size_t index) {
    if (lanes == 8)
        return UINT64_C(1) << (pattern >> 8 * index & 63);
    return lanes == BG_SPLIT ? bg_pair_bits((uint32_t)pattern, index) : bg_lane_bit(pattern, index);
}

BG_INLINE bool probe(bg_blocks table, unsigned lanes, uint64_t low, uint64_t high, bool adding) {
    /* The words that lack a bit, last first. */
    word *words[MOST_WORDS];
    uint64_t bits[MOST_WORDS], any_missing = 0;
    size_t count = 0;
    table.lanes = lanes;
    for (unsigned slice = table.slices; slice-- > 0;) {
        uint64_t value = bg_draw(low, high, slice), pattern = bg_pattern(value, lanes);
        word *block = words_of(table, slice, value);
        if (adding)
            bg_prefetch_to_write((const void *)block);
        BG_UNROLL(8)
        for (size_t i = bg_block_bytes(lanes) / sizeof(word); i-- > 0;) {
            uint64_t missing = bits_in_word(pattern, lanes, i) &
                               ~atomic_load_explicit(&block[i], memory_order_acquire);
            any_missing |= missing;
            words[count] = &block[i];
            bits[count] = missing;
            count += adding && missing;
        }
    }
    if (!adding || count == 0)
        return !any_missing;
    while (--count > 0)
        atomic_fetch_or_explicit(words[count], bits[count], memory_order_acq_rel);
    return (bits[0] & ~atomic_fetch_or_explicit(words[0], bits[0], memory_order_acq_rel)) == 0;
}

/* The common layouts get code of their own. */
BG_INLINE bool probe_any(bg_blocks table, uint64_t low, uint64_t high, bool adding) {
    if (table.lanes == 8)
        return probe(table, 8, low, high, adding);
    return table.lanes == BG_SPLIT ? probe(table, BG_SPLIT, low, high, adding)
                                   : probe(table, table.lanes, low, high, adding);
}

static bool has(bg_blocks table, uint64_t low, uint64_t high) {
    return probe_any(table, low, high, false);
}

static bool add(bg_blocks table, uint64_t low, uint64_t high) {
    return probe_any(table, low, high, true);
}

static void prefetch(bg_blocks table, uint64_t low, uint64_t high, bool adding) {
    for (unsigned slice = 0; slice < table.slices; slice++) {
        const void *block = words_of(table, slice, bg_draw(low, high, slice));
        if (adding)
            bg_prefetch_to_write(block);
        else
            bg_prefetch(block);
    }
}

void bg_probe_atomically(bg_blocks blocks, bg_hashes keys, bool adding, bool *found) {
    for (size_t i = 0, fetched = 1; i < keys.count; i++) {
        for (; fetched < bg_min(i + AHEAD, keys.count); fetched++)
            prefetch(blocks, keys.low[fetched], keys.high[fetched], adding);
        bool was_there = (adding ? add : has)(blocks, keys.low[i], keys.high[i]);
        if (found)
            found[i] = was_there;
    }
}

bool bg_look_up_atomically(const bg_filter *filter, uint64_t digest) {
    uint64_t hash = bg_hash_digest(digest, filter->state.salt, filter->state.blocks.lanes);
    return has(filter->state.blocks, hash, hash);
}

bg_status bg_test_and_add_atomically(bg_filter *filter, uint64_t digest, bool *seen) {
    uint64_t hash = bg_hash_digest(digest, filter->state.salt, filter->state.blocks.lanes);
    *seen = add(filter->state.blocks, hash, hash);
    return BG_OK;
}
