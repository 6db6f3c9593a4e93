/* Refusing to fill a filter past its capacity. */
#pragma once

#include <bloomgate.h>

/* Dies, naming the ways out, if the filter is past its capacity beyond doubt. */
void require_within_capacity(const bg_filter *filter, const char *path);

/* Adds keys, and makes that refusal as soon as it can. A Bloom filter's cells give only an estimate
 * of its keys, but it never calls more keys new than there are distinct ones. */
typedef struct capacity_guard {
    bg_filter *filter;
    const char *path;
    uint64_t capacity; /* 0 where there is none to pass */
    bool counts_new_keys;
    uint64_t keys, new_keys, next_measure;
} capacity_guard;

capacity_guard guard_capacity(bg_filter *filter, const char *path);

/* `seen` is room for `count` answers. */
bg_status add_within_capacity(capacity_guard *guard, const bg_hash *hashes, size_t count,
                              bool *seen);
