/* Our values as the server's data types: saved, rewritten, copied, measured and freed. */
#pragma once

#include "value.h"

bool register_types(redis_context *context);

/* NULL unless the key holds a value of this family. */
value *value_in(redis_key *key, family_id family);

/* Gives the value to the key, under the type that suits it. The key keeps its expiry. */
void store_value(redis_key *key, value *v);
