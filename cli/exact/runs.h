/* Digests on disk, as a few sorted runs. Runs of like size are merged, so their number grows with
 * the logarithm of the total. Only a commit changes what the next open finds. */
#pragma once

#include "manifest.h"
#include "run_file.h"

typedef struct run {
    uint64_t id, count;
    run_file *file;
} run;

/* All zeros is an empty store in $TMPDIR, which cannot be committed. */
typedef struct run_store {
    const char *folder;
    manifest committed;
    uint64_t next_id;
    size_t count;
    run runs[MAX_RUNS]; /* the largest first */
} run_store;

/* The caller keeps other processes out, and `folder` alive. A new store takes this secret; an old
 * one keeps its own. */
void runs_open(run_store *stored, const char *folder, digest_secret secret);
void runs_close(run_store *stored);

void runs_add(run_store *stored, const digest *sorted, size_t count);
void runs_commit(run_store *stored);

void runs_find(const run_store *stored, const digest *digests, size_t count, bool *found);
uint64_t runs_total(const run_store *stored);

/* Shows every block, in order within each run. */
void runs_scan(const run_store *stored, void (*visit)(void *context, block each), void *context);
