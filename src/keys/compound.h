/* Compound keys: a marker, and then each part after its size in LEB128. */
#pragma once

#include "keys/key_type.h"

/* No UTF-8 text starts like this. */
#define BG_COMPOUND_MARKER "\xFF\x00\x1F\xFD"
enum { BG_COMPOUND_MARKER_SIZE = 4 };

static inline bool bg_is_compound(bg_key key) {
    return key.size > BG_COMPOUND_MARKER_SIZE &&
           memcmp(key.data, BG_COMPOUND_MARKER, BG_COMPOUND_MARKER_SIZE) == 0 &&
           bg_split_key(key, NULL, 0) > 1;
}

/* Calls `found` once, with the compound key of the parts as the key type would store each. */
bg_status bg_prepare_compound(const bg_filter *filter, bg_key key, bg_key_callback *found,
                              void *context);
