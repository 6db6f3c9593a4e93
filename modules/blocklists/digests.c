/* `sha1` and `ntlm`: password digests, as Have I Been Pwned lists them. */
#include "blocklists/passwords.h"
#include "keys/hex.h"

enum { SHA1_SIZE = 20, NTLM_SIZE = 16, RANGE_DIGITS = 5 };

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
    bool is_sha1 = size == SHA1_SIZE;
    uint8_t digest[SHA1_SIZE];
    if (parse_digest(text, is_sha1 ? NTLM_SIZE : SHA1_SIZE, digest))
        return bg_fail(BG_BAD_KEY, "%s keys have %zu hex digits, but this has %s",
                       filter->key_type->name, 2 * size,
                       is_sha1 ? "32, like an NTLM hash" : "40, like a SHA-1 hash");
    return bg_fail(BG_BAD_KEY, "%s keys are %zu hex digits, with or without ':count'",
                   filter->key_type->name, 2 * size);
}

BG_INLINE bg_status prepare_digest(const bg_filter *filter, bg_key key, size_t size,
                                   bg_key_callback *found, void *context) {
    uint8_t digest[SHA1_SIZE];
    key = bg_trim(key);
    if (!parse_digest(key, size, digest))
        return refuse_digest(filter, key, size);
    found(context, (bg_key){digest, size});
    return BG_OK;
}

static bg_status prepare_sha1(const bg_filter *filter, bg_key key, bool for_lookup,
                              bg_key_callback *found, void *context) {
    (void)for_lookup;
    return prepare_digest(filter, key, SHA1_SIZE, found, context);
}

static bg_status prepare_ntlm(const bg_filter *filter, bg_key key, bool for_lookup,
                              bg_key_callback *found, void *context) {
    (void)for_lookup;
    return prepare_digest(filter, key, NTLM_SIZE, found, context);
}

/* ---- Lists ---- */

/* It stops at the largest count. */
static bool parse_count(bg_key text, uint64_t *count) {
    *count = 0;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t digit = bg_byte(text, i);
        if (!bg_is_digit(digit))
            return false;
        *count = *count >= UINT64_MAX / 10 ? UINT64_MAX : *count * 10 + digit - '0';
    }
    return text.size > 0;
}

BG_INLINE bg_status read_digest_line(const bg_list_line *line, size_t size) {
    const bg_list *list = line->list;
    bg_key text = line->text;
    if (text.size > 0 && bg_byte(text, 0) == 0xef) /* the downloader marks each range */
        bg_skip(&text, "\xef\xbb\xbf");
    size_t usual = list->range[0] ? 2 * size - RANGE_DIGITS : 2 * size;
    size_t colon =
        usual < text.size && bg_byte(text, usual) == ':' ? usual : bg_find_byte(text, ':');
    bg_key digits = bg_trim(bg_before(text, colon));
    uint64_t count = 1;
    if (colon < text.size && !parse_count(bg_trim(bg_from(text, colon + 1)), &count))
        return bg_fail(BG_BAD_KEY, "expected a hash, or HASH:count");
    if (colon == text.size && digits.size == 0)
        return BG_OK;
    if (colon == text.size && list->min_count > 1)
        return bg_fail(BG_INVALID, "a least count needs lines of HASH:count");

    char whole[2 * SHA1_SIZE];
    if (list->range[0] && digits.size == 2 * size - RANGE_DIGITS) {
        memcpy(whole, list->range, RANGE_DIGITS);
        memcpy(whole + RANGE_DIGITS, digits.data, 2 * size - RANGE_DIGITS);
        digits = (bg_key){whole, 2 * size};
    }
    uint8_t digest[SHA1_SIZE];
    if (digits.size != 2 * size || !bg_decode_hex(digits.data, size, digest))
        return refuse_digest(line->filter, digits, size);
    if (count > 0 && count >= list->min_count) /* a count of 0 marks padding */
        bg_list_found(line, digits);
    return BG_OK;
}

static bg_status read_sha1_line(const bg_list_line *line) {
    return read_digest_line(line, SHA1_SIZE);
}
static bg_status read_ntlm_line(const bg_list_line *line) {
    return read_digest_line(line, NTLM_SIZE);
}

const bg_key_type bg_sha1_keys = {
    .name = "sha1",
    .prepare = prepare_sha1,
    .list_syntax = BG_DIGEST_LIST,
    .read_line = read_sha1_line,
    .password_key = bg_sha1_password_key,
};

const bg_key_type bg_ntlm_keys = {
    .name = "ntlm",
    .prepare = prepare_ntlm,
    .list_syntax = BG_DIGEST_LIST,
    .read_line = read_ntlm_line,
    .password_key = bg_ntlm_password_key,
};
