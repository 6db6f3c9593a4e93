/* Digests on disk, as a few sorted runs. Runs of like size are merged, so their number grows with
 * the logarithm of the total. Only a commit changes what the next open finds. */
#pragma once

#include "store.h"

enum { MAX_RUNS = 64 };

typedef struct run {
    uint64_t id, count;
    digest sum; /* of its digests, as LMDB has no checksums */
} run;

/* The store's root record. */
typedef struct manifest {
    char format[16];
    digest_secret secret;
    uint64_t next_id;
    uint64_t run_count;
    run runs[MAX_RUNS]; /* the largest first */
    digest checksum;    /* of all the above */
} manifest;

typedef struct run_store {
    store *disk;
    manifest current, committed;
} run_store;

/* `path` is as for store_open. A new store takes this secret; an old one keeps its own. */
void runs_open(run_store *stored, const char *path, digest_secret secret);
void runs_close(run_store *stored);

void runs_add(run_store *stored, const digest *sorted, size_t count);
void runs_commit(run_store *stored);

void runs_find(const run_store *stored, const digest *digests, size_t count, bool *found);
uint64_t runs_total(const run_store *stored);

/* Shows every block, in order within each run. */
void runs_scan(const run_store *stored, void (*visit)(void *context, block each), void *context);
