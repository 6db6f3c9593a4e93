/* No CPU changes a whole line atomically, and one lock costs far less than an atomic change to each
 * of eight lanes. So a writer locks the line. A reader takes no lock: bits are only ever set. */
#include "kinds/blocks_shared.h"

#include "kernels/blocks/pattern.h"
#include "os/threads.h"

enum { AHEAD = 32, SPINS = 200 };

/* Each lock has a cache line to itself. The first slice has locks of its own, since one of them is
 * held while the others are taken. */
enum { LOCKS_EACH = BG_LINE_LOCK_BYTES / BG_LINE_BYTES / 2 };

typedef struct place {
    uint64_t *lanes;
    uint64_t value;
    size_t lock;
} place;

BG_INLINE place place_of(const bg_blocks *blocks, uint64_t low, uint64_t high, unsigned slice) {
    uint64_t value = bg_draw(low, high, slice), line = bg_reduce(value, blocks->lines);
    return (place){(uint64_t *)(blocks->data + (slice * blocks->lines + line) * BG_LINE_BYTES),
                   value, ((slice ? LOCKS_EACH : 0) + line % LOCKS_EACH) * BG_LINE_BYTES};
}

BG_INLINE void lock(uint8_t *locks, place at) {
    bg_prefetch_to_write(at.lanes);
    for (unsigned tries = 1; __atomic_exchange_n(&locks[at.lock], 1, __ATOMIC_ACQUIRE); tries++)
        if (tries % SPINS == 0)
            bg_os_yield();
}

BG_INLINE void unlock(uint8_t *locks, place at) {
    __atomic_store_n(&locks[at.lock], 0, __ATOMIC_RELEASE);
}

BG_INLINE bool visit_lanes(uint64_t *lanes, uint64_t pattern, bool adding) {
    uint64_t missing = 0;
    BG_UNROLL(8)
    for (size_t lane = 0; lane < 8; lane++) {
        uint64_t bit = bg_lane_bit(pattern, lane);
        uint64_t word = __atomic_load_n(&lanes[lane], __ATOMIC_RELAXED);
        missing |= bit & ~word;
        if (adding)
            __atomic_store_n(&lanes[lane], word | bit, __ATOMIC_RELAXED);
    }
    return !missing;
}

/* Returns whether the line had the key's bits. */
BG_INLINE bool visit(const bg_blocks *blocks, place at, bool adding) {
    return blocks->lanes == 8 ? visit_lanes(at.lanes, bg_pattern(at.value, 8), adding)
                              : visit_lanes(at.lanes, bg_pattern(at.value, blocks->lanes), adding);
}

/* The first slice's lock is held throughout, so threads that race with one key take turns, and it
 * is new only to the first. */
BG_INLINE bool add(const bg_blocks *blocks, uint8_t *locks, uint64_t low, uint64_t high) {
    place first = place_of(blocks, low, high, 0);
    lock(locks, first);
    bool found = visit(blocks, first, true);
    for (unsigned slice = 1; slice < blocks->slices; slice++) {
        place next = place_of(blocks, low, high, slice);
        lock(locks, next);
        found &= visit(blocks, next, true);
        unlock(locks, next);
    }
    unlock(locks, first);
    return found;
}

BG_INLINE bool may_contain(const bg_blocks *blocks, uint64_t low, uint64_t high) {
    unsigned slice = 0;
    while (slice < blocks->slices && visit(blocks, place_of(blocks, low, high, slice), false))
        slice++;
    return slice == blocks->slices;
}

BG_INLINE void prefetch(const uint8_t *locks, place at, bool adding) {
    if (adding) {
        bg_prefetch_to_write(at.lanes);
        bg_prefetch_to_write(&locks[at.lock]);
    } else {
        bg_prefetch(at.lanes);
    }
}

void bg_visit_shared_blocks(bg_blocks blocks, uint8_t *locks, bg_hashes keys, bool adding,
                            bool *found) {
    for (size_t i = 0, fetched = 1; i < keys.count; i++) {
        for (; fetched < bg_min(i + AHEAD, keys.count); fetched++)
            for (unsigned slice = 0; slice < blocks.slices; slice++)
                prefetch(locks, place_of(&blocks, keys.low[fetched], keys.high[fetched], slice),
                         adding);
        bool was_there = adding ? add(&blocks, locks, keys.low[i], keys.high[i])
                                : may_contain(&blocks, keys.low[i], keys.high[i]);
        if (found)
            found[i] = was_there;
    }
}

/* ---- The direct way ---- */

static bg_status add_digest(const bg_direct *direct, uint64_t digest) {
    uint64_t hash = bg_direct_hash(direct, digest);
    add(&direct->blocks, direct->locks, hash, hash);
    return BG_OK;
}

static bool test_digest(const bg_direct *direct, uint64_t digest) {
    uint64_t hash = bg_direct_hash(direct, digest);
    return may_contain(&direct->blocks, hash, hash);
}

static bg_status add_digests(const bg_direct *direct, const uint64_t *digests, size_t count) {
    for (size_t i = 0; i < count; i++)
        add_digest(direct, digests[i]);
    return BG_OK;
}

static bg_status test_digests(const bg_direct *direct, const uint64_t *digests, size_t count,
                              bool *found) {
    for (size_t i = 0; i < count; i++)
        found[i] = test_digest(direct, digests[i]);
    return BG_OK;
}

const bg_direct_loops bg_shared_direct_loops = {bg_add_by_digest,  add_digest,  add_digests,
                                                bg_test_by_digest, test_digest, test_digests};
