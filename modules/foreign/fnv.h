/* 64-bit FNV-1, which is not FNV-1a. */
#pragma once

#include "kinds/kind.h"

/* `count` is at most BG_STAGE. */
void bg_fnv_many(const bg_key *keys, size_t count, uint64_t *hashes);
