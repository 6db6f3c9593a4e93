/* Values in the server's keys. */
#pragma once

#include "values/tdigest.h"
#include "values/value.h"

/* Each family's data types. persistence/ registers them. */
extern struct family_types { redis_type *ours, *redisblooms; } types[FILTER_FAMILIES];
extern redis_type *tdigest_type;

/* NULL unless the key holds a value of this family. Its filter is ready until the next call. */
value *value_in(redis_key *key, family_id family);
tdigest *tdigest_in(redis_key *key);

/* The key keeps its expiry and its LFU counter. */
void store_in_key(redis_key *key, redis_type *type, void *contents);
void store_value(redis_key *key, value *v);
