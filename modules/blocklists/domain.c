/* `domain`. A name alone is stored as "a.example", and one that covers its subdomains as
 * ".a.example". A lookup tries the name alone, then the covering form of it and of each parent. */
#include "blocklists/address.h"

/* The deepest name has 127 labels. Sizing for it makes the rate hold for every name. */
enum { LOOKUP_KEYS = 1 + (BG_MAX_NAME + 1) / 2 };
_Static_assert((int)LOOKUP_KEYS <= (int)BG_MAX_LOOKUP_KEYS, "a lookup has room for each parent");

bool bg_strip_wildcard(bg_key *rule) {
    bg_key name = *rule;
    if (!bg_skip(&name, "||"))
        return bg_skip(rule, "*.") || bg_skip(rule, ".");
    bg_key end = bg_from(name, bg_find_byte(name, '^'));
    if (!bg_equals(end, "^") && !bg_equals(end, "^|"))
        return false;
    *rule = bg_before(name, name.size - end.size);
    return true;
}

static bg_status read_host(bg_key text, bg_host *host) {
    if (bg_find_any(text, "/:?") == text.size || bg_is_ip_address(text))
        return bg_canonical_name(text, host);
    bg_url_parts parts;
    if (!bg_split_url(text, &parts))
        return bg_fail(BG_BAD_KEY, "not a domain name or a URL");
    return bg_canonical_name(parts.host, host);
}

static bg_status prepare(const bg_filter *filter, bg_key key, bool for_lookup,
                         bg_key_callback *found, void *context) {
    key = bg_trim(key);
    bool covers = bg_strip_wildcard(&key) || filter->subdomains;
    bg_host host;
    BG_TRY(read_host(key, &host));
    if (host.is_ip || !covers || (for_lookup && !filter->subdomains))
        found(context, (bg_key){host.text, host.size});
    if (host.is_ip || (!covers && !for_lookup))
        return BG_OK;

    char dotted[1 + BG_MAX_NAME];
    dotted[0] = '.';
    memcpy(dotted + 1, host.text, host.size);
    bg_key suffix = {dotted, 1 + host.size};
    do {
        found(context, suffix);
        suffix = bg_from(suffix, 1 + bg_find_byte(bg_from(suffix, 1), '.'));
    } while (for_lookup && suffix.size > 0);
    return BG_OK;
}

const bg_key_type bg_domain_keys = {
    .name = "domain",
    .default_rate = BG_BLOCKLIST_RATE,
    .lookup_keys = LOOKUP_KEYS,
    .folds_text = true,
    .prepare = prepare,
    .split_line = bg_split_domain_line,
};
