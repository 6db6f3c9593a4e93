/* No CPU changes a whole line atomically, and one lock costs far less than an atomic change to each
 * of eight lanes. So a writer locks the line. A reader takes no lock: bits are only ever set. */
#include "kinds/blocks_shared.h"

#include "kernels/blocks/pattern.h"

#include <sched.h>

enum { AHEAD = 16, SPINS = 200 };

/* The first slice has locks of its own, since one of them is held while the others are taken. */
enum { LOCKS_EACH = BG_LINE_LOCKS / 2 };

typedef struct place {
    uint64_t *lanes;
    uint64_t pattern;
    uint8_t *lock;
} place;

BG_INLINE place place_of(bg_blocks blocks, uint8_t *locks, bg_hashes keys, size_t i, unsigned slice) {
    uint64_t value = bg_draw(keys.low[i], keys.high[i], slice);
    uint64_t line = bg_reduce(value, blocks.lines);
    return (place){(uint64_t *)(blocks.data + (slice * blocks.lines + line) * BG_LINE_BYTES),
                   bg_pattern(value, blocks.lanes),
                   locks + (slice != 0) * LOCKS_EACH + line % LOCKS_EACH};
}

BG_INLINE void lock(place at) {
    __builtin_prefetch(at.lanes, 1);
    for (unsigned tries = 1; __atomic_exchange_n(at.lock, 1, __ATOMIC_ACQUIRE); tries++)
        if (tries % SPINS == 0)
            sched_yield();
}

BG_INLINE void unlock(place at) { __atomic_store_n(at.lock, 0, __ATOMIC_RELEASE); }

/* Returns whether the line had the pattern's bits. */
BG_INLINE bool visit(place at, bool adding) {
    uint64_t missing = 0;
#pragma GCC unroll 8
    for (size_t lane = 0; lane < 8; lane++) {
        uint64_t bit = bg_lane_bit(at.pattern, lane);
        uint64_t word = __atomic_load_n(&at.lanes[lane], __ATOMIC_RELAXED);
        missing |= bit & ~word;
        if (adding)
            __atomic_store_n(&at.lanes[lane], word | bit, __ATOMIC_RELAXED);
    }
    return !missing;
}

/* The first slice's lock is held throughout, so threads that race with one key take turns, and it
 * is new only to the first. */
BG_INLINE bool add(bg_blocks blocks, uint8_t *locks, bg_hashes keys, size_t i) {
    place first = place_of(blocks, locks, keys, i, 0);
    lock(first);
    bool found = visit(first, true);
    for (unsigned slice = 1; slice < blocks.slices; slice++) {
        place next = place_of(blocks, locks, keys, i, slice);
        lock(next);
        found &= visit(next, true);
        unlock(next);
    }
    unlock(first);
    return found;
}

BG_INLINE bool may_contain(bg_blocks blocks, uint8_t *locks, bg_hashes keys, size_t i) {
    unsigned slice = 0;
    while (slice < blocks.slices && visit(place_of(blocks, locks, keys, i, slice), false))
        slice++;
    return slice == blocks.slices;
}

void bg_visit_shared_blocks(const bg_filter *filter, bg_blocks blocks, bg_hashes keys, bool adding,
                            bool *found) {
    uint8_t *locks = filter->line_locks;
    for (size_t i = 0, fetched = 1; i < keys.count; i++) {
        for (; fetched < bg_min(i + AHEAD, keys.count); fetched++) {
            for (unsigned slice = 0; slice < blocks.slices; slice++) {
                place later = place_of(blocks, locks, keys, fetched, slice);
                __builtin_prefetch(later.lanes);
                if (adding)
                    __builtin_prefetch(later.lock, 1);
            }
        }
        bool was_there = adding ? add(blocks, locks, keys, i) : may_contain(blocks, locks, keys, i);
        if (found)
            found[i] = was_there;
    }
}
