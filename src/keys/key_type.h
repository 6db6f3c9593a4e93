/* A key type turns what a user has into what is hashed. */
#pragma once

#include "core/filter.h"

enum { BG_MAX_LOOKUP_KEYS = 128 };

struct bg_key_type {
    const char *name;
    double default_rate;    /* false positive rate if none is given; 0 means 0.01 */
    unsigned lookup_keys;   /* how many keys a typical lookup tries, for sizing; 0 means 1 */
    unsigned integer_width; /* 4 or 8 if its keys are integers */
    bool folds_text;        /* it trims and lower-cases, which foreign formats cannot record */

    /* Calls `found` once for an add. For a lookup, calls it for each key to try, at most
     * BG_MAX_LOOKUP_KEYS times. A key that does not fit is BG_BAD_KEY, before any call. An integer
     * is passed as 8 little-endian bytes, sign-extended. NULL if keys are hashed as they come. */
    bg_status (*prepare)(const bg_filter *filter, bg_key key, bool for_lookup,
                         bg_key_callback *found, void *context);

    /* Optional: bg_split_list_line and bg_password_key. */
    bg_status (*split_line)(const bg_filter *filter, bg_key line, bg_key_callback *found,
                            void *context);
    bg_status (*password_key)(const bg_filter *filter, bg_key password, char *key);
};

extern const bg_key_type bg_bytes_keys, bg_text_keys, bg_int32_keys, bg_int64_keys, bg_hex_keys,
    bg_utf16_keys, bg_domain_keys, bg_url_keys, bg_sha1_keys, bg_ntlm_keys;

/* Two filters can cover one name by different entries, and their intersection would lose it. */
static inline bool bg_can_intersect_keys(const bg_filter *filter) {
    return filter->key_type->lookup_keys <= 1;
}

/* The type with this name, or `bytes` for NULL. Refuses one that this build leaves out. */
bg_status bg_find_key_type(const char *name, const bg_key_type **type);
