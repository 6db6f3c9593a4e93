/* Blocks of sorted digests in LMDB. A block is filed under its run and its last digest, so a run is
 * written by appending, and one search finds the only block of a run that can hold a digest. Any
 * failure ends the process. */
#pragma once

#include "digest.h"

#include <string.h>

enum {
    BLOCK_DIGESTS = 255,    /* these fill a page of 4 KiB */
    STORE_MEMORY = 3 << 20, /* the most that it holds before writing */
};

typedef struct store store;

/* Lasts until the store next changes. */
typedef struct block {
    const char *bytes;
    size_t count;
} block;

static inline digest block_digest(block from, size_t index) {
    digest value = 0;
    memcpy(&value, from.bytes + (index * sizeof value), sizeof value);
    return value;
}

/* The caller keeps other processes out. NULL gives a store in $TMPDIR that leaves no trace. */
store *store_open(const char *path);
void store_close(store *disk);

/* Runs count from 1, and each block must come after all that the store holds. */
void store_append(store *disk, uint64_t run, const digest *sorted, size_t count);

/* The run's first block that ends at or after `value`. Its count is 0 if there is none. */
block store_find(store *disk, uint64_t run, digest value);

/* The first run after this one that has any block, or 0. */
uint64_t store_next_run(store *disk, uint64_t run);
void store_drop_run(store *disk, uint64_t run);

/* One record for the caller's use; its size is 0 in a new store. Once it is written, it and all
 * changes before it are durable. */
bg_key store_read_root(store *disk);
void store_write_root(store *disk, bg_key root);
