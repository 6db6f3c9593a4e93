/* Values in the server's keys. */
#pragma once

#include "values/value.h"

/* Each family's data types. persistence/types.c registers them. */
extern struct family_types { redis_type *ours, *redisblooms; } types[FAMILIES];

/* NULL unless the key holds a value of this family. */
value *value_in(redis_key *key, family_id family);

/* Gives the value to the key, which keeps its expiry and its LFU counter. */
void store_value(redis_key *key, value *v);
