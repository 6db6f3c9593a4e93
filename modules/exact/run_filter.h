/* The Bloom filter in front of the runs: a `bloom` table, in which a digest's high word picks the
 * line. So adding a sorted run sweeps the table once, from end to end. */
#pragma once

#include "digest.h"

typedef struct bg_run_filter {
    uint64_t capacity, size;
    uint64_t lanes; /* bits that a digest sets */
    void *bytes;    /* its owner's, or NULL while there is no filter */
} bg_run_filter;

/* The filter to build for this many digests, with room for more, in a set with this memory. */
bg_run_filter bg_plan_filter(uint64_t count, uint64_t memory);

/* Whether it should give way to another, once there are this many digests. */
bool bg_filter_is_outgrown(const bg_run_filter *filter, uint64_t count, uint64_t memory);

/* What a set's memory leaves for its table, beside this filter. */
uint64_t bg_table_memory(uint64_t memory, const bg_run_filter *filter);

bg_status bg_run_filter_add(const bg_run_filter *filter, const bg_digest *digests, size_t count);
bg_status bg_run_filter_test(const bg_run_filter *filter, const bg_digest *digests, size_t count,
                             bool *maybe);
