/* One operation on one batch of keys, on its way to a kind. */
#pragma once

#include "kinds/kind.h"

/* Those from BG_ADD on change the filter. */
typedef enum bg_operation { BG_LOOK_UP, BG_COUNT, BG_ADD, BG_REMOVE, BG_INCREASE } bg_operation;

typedef struct bg_job {
    bg_filter *filter;
    bg_operation operation;
    bg_batch keys;
    bool *answers;   /* of a lookup, or of an add that tests first; otherwise NULL */
    uint64_t *times; /* of BG_COUNT and BG_INCREASE; otherwise NULL */
} bg_job;

/* Does a job of at least one key on this thread. A failure's key index counts within the job. */
typedef bg_status bg_loop(const bg_job *job);

static inline bool bg_has_bytes(const bg_batch *keys) {
    return keys->form != BG_BATCH_INTEGERS && keys->form != BG_BATCH_HASHES;
}

/* The part of a job that has keys start..end-1. */
static inline bg_job bg_job_part(const bg_job *job, size_t start, size_t end) {
    static const size_t item_sizes[] = {sizeof(bg_key), 8, sizeof(bg_hash), 4, 8};
    bg_job part = *job;
    part.keys.items = (const char *)job->keys.items + start * item_sizes[job->keys.form];
    part.keys.count = end - start;
    part.answers = job->answers ? job->answers + start : NULL;
    part.times = job->times ? job->times + start : NULL;
    return part;
}
