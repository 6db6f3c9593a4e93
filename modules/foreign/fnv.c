/* FNV waits for a multiplication at every byte, so several keys take turns. Keys of like length go
 * together, which lets them take turns to the end, and makes the loops' lengths predictable. */
#include "foreign/fnv.h"

enum { LANES = 8, LENGTHS = 128 };

#define BASIS UINT64_C(0xcbf29ce484222325)
#define PRIME UINT64_C(0x100000001b3)

BG_INLINE uint64_t absorb(uint64_t state, bg_key key, size_t from, size_t to) {
    for (size_t at = from; at < to; at++)
        state = state * PRIME ^ ((const uint8_t *)key.data)[at];
    return state;
}

static void sort_by_length(const bg_key *keys, size_t count, uint16_t *order) {
    uint16_t starts[LENGTHS + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        starts[keys[i].size % LENGTHS + 1]++;
        bg_prefetch(keys[i].data);
    }
    for (size_t length = 1; length < LENGTHS; length++)
        starts[length] += starts[length - 1];
    for (size_t i = 0; i < count; i++)
        order[starts[keys[i].size % LENGTHS]++] = (uint16_t)i;
}

static void hash_lanes(const bg_key *keys, const uint16_t chosen[LANES], uint64_t *hashes) {
    bg_key lanes[LANES];
    uint64_t states[LANES];
    size_t common = SIZE_MAX;
    for (size_t lane = 0; lane < LANES; lane++) {
        lanes[lane] = keys[chosen[lane]];
        states[lane] = BASIS;
        common = bg_min(common, lanes[lane].size);
    }
    for (size_t at = 0; at < common; at++)
        for (size_t lane = 0; lane < LANES; lane++)
            states[lane] = absorb(states[lane], lanes[lane], at, at + 1);
    for (size_t lane = 0; lane < LANES; lane++)
        hashes[chosen[lane]] = absorb(states[lane], lanes[lane], common, lanes[lane].size);
}

void bg_fnv_many(const bg_key *keys, size_t count, uint64_t *hashes) {
    uint16_t order[BG_STAGE];
    size_t grouped = count - count % LANES;
    if (grouped > 0)
        sort_by_length(keys, grouped, order);
    for (size_t i = 0; i < grouped; i += LANES)
        hash_lanes(keys, order + i, hashes);
    for (size_t i = grouped; i < count; i++)
        hashes[i] = absorb(BASIS, keys[i], 0, keys[i].size);
}
