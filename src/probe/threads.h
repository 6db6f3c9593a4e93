/* The ways to spread a job over threads. Each gives the bytes and answers that `loop` alone
 * would, and leaves the job to `loop` if it cannot get its scratch memory. */
#pragma once

#include "probe/job.h"

enum { BG_MAX_SCRATCH = 56 << 20 };

typedef bg_status bg_spread(const bg_job *job, bg_loop *loop, unsigned threads);

/* Reads: each thread runs `loop` on its share of the keys. */
bg_spread bg_spread_shares;

/* Adds of byte keys that must go in order: all threads hash, and one adds. */
bg_spread bg_spread_hashing;

/* Adds to plain blocks, of keys that cannot be refused. Each further thread fills a table of its
 * own, which is merged in; or, in a large table, threads fill different partitions. */
bg_spread bg_spread_copies;
bg_spread bg_spread_partitions;
