/* An exact set of digests in bounded memory. The newest are in a table. When that fills they move
 * to disk, where a Bloom filter stands in front of them, so a new digest seldom costs a read. Any
 * failure ends the process. */
#pragma once

#include "digest.h"
#include "input/input.h"

/* For each key of a batch: its digest, and whether it was seen. */
enum { EXACT_SCRATCH = sizeof(digest) + sizeof(bool) };

typedef struct exact_set exact_set;

typedef struct exact_stats {
    uint64_t stored;       /* digests on disk */
    uint64_t reads;        /* lookups that went to the disk */
    uint64_t wasted_reads; /* those of them that found nothing */
    uint64_t saved_reads;  /* lookups that the filter kept from it */
} exact_stats;

/* What is left of a cap on the whole process (0 for the default) once this input has its buffers.
 * Under a low cap, the input gets smaller buffers and fewer threads. */
uint64_t memory_after_input(uint64_t cap, input_options *input);

/* With a folder, which must outlive it, the set starts as it was last committed there. */
exact_set *exact_open(uint64_t memory, const char *folder);
void exact_commit(exact_set *set);
void exact_close(exact_set *set);

/* Any thread may use this at any time. */
const digest_secret *exact_secret(const exact_set *set);

void exact_test_and_add(exact_set *set, const digest *digests, size_t count, bool *seen);
void exact_contains(exact_set *set, const digest *digests, size_t count, bool *found);

exact_stats exact_describe(const exact_set *set);
