/* Keys that RedisBloom made. The library knows their fields; this connects it to the server. */
#pragma once

#include "values/value.h"

/* For reading this family's filters in RedisBloom's format. */
bg_options redisbloom_options(family_id family);

counters redisbloom_counters(const bg_filter *filter);

bg_status redisbloom_load(redis_io *io, family_id family, value **v);

/* In a form that RedisBloom can load again. */
void redisbloom_save(redis_io *io, void *saved);
