/* Carries RedisBloom's data between the server and the library, which reads its filters as a
 * SCANDUMP header followed by the tables. The RDB has the same fields in another order. */
#pragma once

#include "value.h"

const char *redisbloom_format(family_id family);

uint64_t redisbloom_header_size(family_id family, uint64_t tables);

/* The bytes of tables that follow this header, or 0 if it is no header. */
uint64_t redisbloom_body_size(family_id family, bg_key header);

tallies redisbloom_tallies(family_id family, bg_key header);

/* Returns the reason for refusing, or NULL. The caller frees *v either way. */
const char *redisbloom_load(redis_io *io, family_id family, value **v);

void redisbloom_save(redis_io *io, void *saved);
