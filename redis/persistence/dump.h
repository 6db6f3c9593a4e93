/* A value as a header and a body, which is how it travels in SCANDUMP, the AOF and the RDB.
 *
 * For our kinds the body is the .bgf file, and the header gives its size, the counters and the
 * clock. For RedisBloom's, the two are what its own SCANDUMP gives. */
#pragma once

#include "values/value.h"

/* `bytes` last until it returns. `end` is their end in the body, and 0 for the header. */
typedef void chunk_callback(void *context, uint64_t end, bg_key bytes);

void dump_header(const value *v, clock_reading clock, chunk_callback *take, void *context);

/* The bytes of the body that the value has. */
uint64_t dump_size(const value *v);

/* Gives out the chunk at `offset`, which is below dump_size, and returns its end. */
uint64_t dump_chunk(const value *v, uint64_t offset, chunk_callback *take, void *context);

void dump_body(const value *v, chunk_callback *take, void *context);
