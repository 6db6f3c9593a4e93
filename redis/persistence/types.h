/* Our values as the server's data types: saved, rewritten, copied, measured and freed. */
#pragma once

#include "values/value.h"

bool register_types(redis_context *context);
