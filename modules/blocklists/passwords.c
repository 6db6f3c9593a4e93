#include "blocklists/passwords.h"

#include "keys/hex.h"

#include <md4.h>
#include <sha1.h>

static void spell_digest(const uint8_t *digest, size_t size, char *key) {
    for (size_t i = 0; i < size; i++)
        bg_encode_hex(digest[i], (uint8_t *)key + 2 * i);
    key[2 * size] = '\0';
}

bg_status bg_sha1_password_key(const bg_filter *filter, bg_key password, char *key) {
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

bg_status bg_ntlm_password_key(const bg_filter *filter, bg_key password, char *key) {
    return bg_utf16_keys.prepare(filter, password, false, spell_md4, key);
}
