/* The list of key types, and the public calls that go straight to one. */
#include "keys/compound.h"

const bg_key_type bg_bytes_keys = {.name = "bytes"};

static const bg_key_type *const types[] = {
    &bg_bytes_keys,  &bg_text_keys, &bg_int32_keys, &bg_int64_keys, &bg_hex_keys, &bg_utf16_keys,
#ifdef BG_BLOCKLIST_KEYS
    &bg_domain_keys, &bg_url_keys,  &bg_sha1_keys,  &bg_ntlm_keys,
#endif
};

static const char *const optional_names[] = {"domain", "url", "sha1", "ntlm"};

const char *bg_key_type_name(size_t index) {
    return index < BG_LENGTH(types) ? types[index]->name : NULL;
}

bg_status bg_find_key_type(const char *name, const bg_key_type **type) {
    for (size_t i = 0; i < BG_LENGTH(types); i++) {
        if (!name || strcmp(name, types[i]->name) == 0) {
            *type = types[i];
            return BG_OK;
        }
    }
    for (size_t i = 0; i < BG_LENGTH(optional_names); i++)
        if (strcmp(name, optional_names[i]) == 0)
            return bg_fail(BG_UNSUPPORTED,
                           "this build leaves out '%s' keys; rebuild with "
                           "-DBLOOMGATE_BLOCKLIST_KEYS=ON",
                           name);
    return bg_fail_unknown("key type", name, bg_key_type_name);
}

const bg_key_type *bg_type_that_claims(bg_key line) {
    for (size_t i = 0; i < BG_LENGTH(types); i++)
        if (types[i]->claims_line && types[i]->claims_line(line))
            return types[i];
    return NULL;
}

bg_status bg_prepare_key(const bg_filter *filter, bg_key key, bool for_lookup,
                         bg_key_callback *found, void *context) {
    if (filter->key_type->prepare && bg_is_compound(key))
        return bg_prepare_compound(filter, key, found, context);
    if (filter->key_type->prepare)
        return filter->key_type->prepare(filter, key, for_lookup, found, context);
    found(context, key);
    return BG_OK;
}

bg_status bg_password_key(const bg_filter *filter, bg_key password,
                          char key[BG_PASSWORD_KEY_SIZE]) {
    if (!filter->key_type->password_key)
        return bg_fail(BG_UNSUPPORTED, "passwords need a filter of sha1 or ntlm keys, not %s keys",
                       filter->key_type->name);
    return filter->key_type->password_key(filter, password, key);
}
