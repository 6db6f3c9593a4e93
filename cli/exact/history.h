/* What dedupe remembers: an exact set, or a filter alone, and the folder that keeps it between
 * runs. Any failure ends the process. */
#pragma once

#include "set.h"

typedef struct history_options {
    const char *folder; /* or NULL */
    uint64_t memory;
    const bg_options *filter; /* NULL for an exact set */
} history_options;

typedef struct history {
    exact_set *set; /* one of these two is NULL */
    bg_filter *filter;
    char *path; /* where a filter is kept, or NULL with no folder */
    int lock;
} history;

history history_open(history_options options);
void history_commit(history *past);
void history_close(history *past);

/* Any threads may digest keys while one adds. */
void history_digest(const history *past, const bg_key *keys, size_t count, digest *digests);
void history_test_and_add(history *past, const digest *digests, size_t count, bool *seen);
