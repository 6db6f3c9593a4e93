/* The file that says which runs make up an exact state, as docs/dedupe.md describes it. Replacing
 * it is the commit. Any failure ends the process. */
#pragma once

#include "digest.h"

#include <limits.h>

#define MANIFEST_NAME "exact.manifest"

enum { MAX_RUNS = 64 };

typedef struct run_entry {
    uint64_t id, count;
    uint64_t checksum; /* of its file */
} run_entry;

typedef struct manifest {
    char format[16];
    digest_secret secret;
    uint64_t next_id;
    uint64_t run_count;
    run_entry runs[MAX_RUNS];
    uint64_t checksum; /* of all the above */
} manifest;

const char *run_path(const char *folder, uint64_t id, char path[PATH_MAX]);

/* Verifies the manifest and each run that it lists, and removes those that it does not. A folder
 * with no state gets an empty one, with this secret. */
manifest manifest_open(const char *folder, digest_secret secret);

/* Makes the runs that are new since `old` durable, commits them, and removes all others. */
void manifest_commit(const char *folder, manifest *list, const manifest *old);

/* Its entry for a run, or NULL. */
const run_entry *manifest_find(const manifest *list, uint64_t id);

/* Makes a file durable, or the names in a folder. */
void sync_path(const char *path);
