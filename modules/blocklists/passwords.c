/* `sha1` and `ntlm`: password digests, as Have I Been Pwned lists them. */
#include "keys/hex.h"
#include "keys/key_type.h"
#include "keys/slice.h"

#include <md4.h>
#include <sha1.h>

/* A count may follow the digits, after a colon. */
BG_INLINE bool parse_digest(bg_key text, size_t size, uint8_t *digest) {
    if (text.size < 2 * size)
        return false;
    bg_key count = bg_from(text, 2 * size);
    if (count.size > 0 && !(bg_skip(&count, ":") && count.size > 0 && bg_only_digits(count)))
        return false;
    return bg_decode_hex(text.data, size, digest);
}

/* The text may be a password given by mistake, so the message tells nothing of it. */
static bg_status refuse_digest(const bg_filter *filter, bg_key text, size_t size) {
    bool is_sha1 = size == SHA1_DIGEST_LENGTH;
    uint8_t digest[SHA1_DIGEST_LENGTH];
    if (parse_digest(text, is_sha1 ? MD4_DIGEST_LENGTH : SHA1_DIGEST_LENGTH, digest))
        return bg_fail(BG_BAD_KEY, "%s keys have %zu hex digits, but this has %s",
                       filter->key_type->name, 2 * size,
                       is_sha1 ? "32, like an NTLM hash" : "40, like a SHA-1 hash");
    return bg_fail(BG_BAD_KEY, "%s keys are %zu hex digits, with or without ':count'",
                   filter->key_type->name, 2 * size);
}

BG_INLINE bg_status prepare_digest(const bg_filter *filter, bg_key key, size_t size,
                                   bg_key_callback *found, void *context) {
    uint8_t digest[SHA1_DIGEST_LENGTH];
    key = bg_trim(key);
    if (!parse_digest(key, size, digest))
        return refuse_digest(filter, key, size);
    found(context, (bg_key){digest, size});
    return BG_OK;
}

static bg_status prepare_sha1(const bg_filter *filter, bg_key key, bool for_lookup,
                              bg_key_callback *found, void *context) {
    (void)for_lookup;
    return prepare_digest(filter, key, SHA1_DIGEST_LENGTH, found, context);
}

static bg_status prepare_ntlm(const bg_filter *filter, bg_key key, bool for_lookup,
                              bg_key_callback *found, void *context) {
    (void)for_lookup;
    return prepare_digest(filter, key, MD4_DIGEST_LENGTH, found, context);
}

static void spell_digest(const uint8_t *digest, size_t size, char *key) {
    for (size_t i = 0; i < size; i++)
        bg_encode_hex(digest[i], (uint8_t *)key + 2 * i);
    key[2 * size] = '\0';
}

static bg_status sha1_password_key(const bg_filter *filter, bg_key password, char *key) {
    (void)filter;
    uint8_t digest[SHA1_DIGEST_LENGTH];
    SHA1_CTX state;
    SHA1Init(&state);
    if (password.size > 0)
        SHA1Update(&state, password.data, password.size);
    SHA1Final(digest, &state);
    spell_digest(digest, sizeof digest, key);
    return BG_OK;
}

static void spell_md4(void *key, bg_key utf16) {
    uint8_t digest[MD4_DIGEST_LENGTH];
    MD4_CTX state;
    MD4Init(&state);
    MD4Update(&state, utf16.data, utf16.size);
    MD4Final(digest, &state);
    spell_digest(digest, sizeof digest, key);
}

static bg_status ntlm_password_key(const bg_filter *filter, bg_key password, char *key) {
    return bg_utf16_keys.prepare(filter, password, false, spell_md4, key);
}

const bg_key_type bg_sha1_keys = {
    .name = "sha1", .prepare = prepare_sha1, .password_key = sha1_password_key};
const bg_key_type bg_ntlm_keys = {
    .name = "ntlm", .prepare = prepare_ntlm, .password_key = ntlm_password_key};
