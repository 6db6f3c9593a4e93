/* The digests of passwords. Only passwords.c needs libmd: a build that leaves it out defines
 * BG_WITHOUT_LIBMD, and can still add and look up digests. */
#pragma once

#include "keys/key_type.h"

#ifndef BG_WITHOUT_LIBMD
bg_status bg_sha1_password_key(const bg_filter *filter, bg_key password, char *key);
bg_status bg_ntlm_password_key(const bg_filter *filter, bg_key password, char *key);
#else
static inline bg_status bg_sha1_password_key(const bg_filter *filter, bg_key password, char *key) {
    (void)filter, (void)password, *key = '\0';
    return bg_fail(BG_UNSUPPORTED, "this build cannot digest passwords; give their digests");
}
#define bg_ntlm_password_key bg_sha1_password_key
#endif
