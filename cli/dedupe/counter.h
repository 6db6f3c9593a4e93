/* Exact counts of digests, in order of first occurrence, in bounded memory. A table counts the
 * first digests to come. Those that find it full wait on disk, in partitions, and each partition is
 * later counted in the same way. Any failure ends the process. */
#pragma once

#include <bloomgate.h>

typedef struct counter counter;

counter *counter_open(size_t memory);
void counter_close(counter *counts);

/* Sets is_repeat[i] if the digest is known to have come before. */
void counter_add(counter *counts, const bg_hash *digests, size_t count, bool *is_repeat);

/* Ends the adding. Each digest that was not called a repeat then has a count, in their order: how
 * often it came in all, or 0 if it has proved to be a repeat after all. */
void counter_finish(counter *counts);
uint64_t counter_next(counter *counts);
