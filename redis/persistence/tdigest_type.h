/* The t-digest as a data type. It has RedisBloom's name and saved form. */
#pragma once

#include "host/api.h"
#include "values/tdigest.h"

#include <bloomgate.h>

bool register_tdigest_type(redis_context *context);

/* Makes a digest from TDIGEST.LOAD's argument. Returns a reason from load.h, or NULL. */
const char *load_tdigest_bytes(bg_key bytes, tdigest **d);
