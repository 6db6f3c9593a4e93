#include "blocklists/entries.h"

#include "blocklists/ip.h"

bg_status bg_refuse_rule(const char *what) {
    return bg_fail(BG_UNSUPPORTED, "a filter of domains cannot express %s", what);
}

static bg_status refuse_name(void) { return bg_fail(BG_BAD_KEY, "not a domain name"); }

bool bg_is_local_name(bg_key name) {
    return bg_equals(name, "localhost") || bg_equals(name, "localhost.localdomain") ||
           bg_equals(name, "local") || bg_equals(name, "broadcasthost") ||
           bg_equals(name, "0.0.0.0") || (bg_starts_with(name, "ip6-") && !bg_has_byte(name, '.'));
}

static bg_status check_host(bg_key text, bg_reach reach, bool needs_dot) {
    bg_host host;
    BG_TRY(bg_canonical_name(text, BG_USUAL, &host));
    bool is_word = !host.is_ip && !strchr(host.text, '.');
    bool is_number = host.is_ip && host.text[0] != '[' && !bg_is_ip_address(text);
    if ((needs_dot && is_word) || is_number || host.lacks_label ||
        (host.is_ip && reach == BG_SUBDOMAINS_ALONE))
        return refuse_name();
    return BG_OK;
}

bg_status bg_check_listed_name(bg_key name, bool needs_dot) {
    bg_reach reach = bg_strip_marks(&name);
    bg_url_parts parts = {.host = name};
    if (bg_find_any(name, "/:?") < name.size && !bg_is_ip_address(name) &&
        (!bg_split_url(name, &parts) || parts.has_user))
        return refuse_name();
    BG_TRY(check_host(parts.host, reach, needs_dot && reach == BG_UNMARKED));
    if (parts.rest.size > 0 && !bg_equals(parts.rest, "/"))
        return bg_refuse_rule("a path; use url keys");
    if (reach != BG_UNMARKED && name.size > parts.host.size + parts.rest.size)
        return bg_refuse_rule("a rule for one port or scheme");
    return BG_OK;
}

bg_status bg_list_name(const bg_list_line *line, bg_key name, bg_reach reach) {
    name.size -= name.size > 0 && bg_byte(name, name.size - 1) == '.';
    if (name.size == 0 || bg_has_byte(name, '*') || bg_equals(name, "#"))
        return bg_refuse_rule("a pattern");
    if (bg_is_local_name(name))
        return BG_OK;
    if (bg_has_byte(name, ':'))
        return refuse_name();
    BG_TRY(check_host(name, reach, false));
    char rule[sizeof "||*.^" + BG_MAX_HOST] = "||*.";
    size_t marks = reach == BG_SUBDOMAINS_ALONE ? 4 : reach == BG_WITH_SUBDOMAINS ? 2 : 1;
    memcpy(rule + marks, name.data, name.size);
    rule[marks + name.size] = '^';
    bg_list_found(line, (bg_key){rule, marks + name.size + 1});
    return BG_OK;
}
