/* The bodies of the hot loops, for llvm-mca. Each handles eight keys, and has no branch. Compile it
 * to assembly, with KERNEL as the path of a kernel's file. */
#include KERNEL // NOLINT(bugprone-suspicious-include): the loops are static

#define KEPT __attribute__((used))

#define BATCH_STEP(name, lanes, action)                                                            \
    KEPT void name(uint8_t *data, uint64_t count, uint64_t salt, const uint64_t *digests,          \
                   ring *restrict rings, bool *found) {                                            \
        bg_blocks table = {data, count, lanes, 1};                                                 \
        if ((lanes) == BG_SPLIT) {                                                                 \
            probe_cached_groups(table, salt, digests, GROUP, action, found);                       \
            return;                                                                                \
        }                                                                                          \
        probe_group(table, rings, 0, action, found, 0);                                            \
        hash_group(table, salt, digests, rings, GROUP);                                            \
    }

#define INLINE_CALLS(name, lanes, action)                                                          \
    KEPT void name(const bg_inline_state *state, const uint64_t *keys, bool *found) {              \
        BG_UNROLL(8)                                                                               \
        for (size_t i = 0; i < GROUP; i++) {                                                       \
            bool has = bg_probe_digest(state, lanes, 1, keys[i], action);                          \
            if ((action) == BG_TEST)                                                               \
                found[i] = has;                                                                    \
        }                                                                                          \
    }

BATCH_STEP(hot_bloom_batch_add, 8, BG_SET)
BATCH_STEP(hot_bloom_batch_lookup, 8, BG_TEST)
BATCH_STEP(hot_split_batch_add, BG_SPLIT, BG_SET)
BATCH_STEP(hot_split_batch_lookup, BG_SPLIT, BG_TEST)
INLINE_CALLS(hot_bloom_inline_add, 8, BG_SET)
INLINE_CALLS(hot_bloom_inline_lookup, 8, BG_TEST)
INLINE_CALLS(hot_split_inline_add, BG_SPLIT, BG_SET)
INLINE_CALLS(hot_split_inline_lookup, BG_SPLIT, BG_TEST)
