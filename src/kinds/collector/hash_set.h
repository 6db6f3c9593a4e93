/* An exact set of hashes that share their top byte, for dropping repeats. */
#pragma once

#include "core/filter.h"

/* Starts as zeros, but for `words`. */
typedef struct bg_hash_set {
    size_t words; /* in a hash: its low, and its high if it is wide */
    size_t room;  /* for this many more distinct hashes */
    uint64_t *slots, vacant, salt;
    size_t slot_count, allocated_bytes;
    void *allocation;
} bg_hash_set;

uint64_t bg_hash_set_bytes(size_t words, uint64_t room);

/* Empties the set, and makes room for hashes whose low starts with `top_byte`. */
bg_status bg_hash_set_reset(bg_hash_set *set, const bg_runtime *runtime, unsigned top_byte,
                            size_t room);

/* Keeps the hashes that are new to the set, in order, and returns how many they are. `count` is
 * at most the room. */
size_t bg_hash_set_keep_new(bg_hash_set *set, uint64_t *hashes, size_t count);

void bg_hash_set_free(bg_hash_set *set, const bg_runtime *runtime);
