/* The syntax of published blocklists: hosts files, plain lists and Adblock rules. A list is held to
 * a stricter standard than a lookup, so that a stray word or path cannot block a whole site. */
#include "blocklists/address.h"

static void ignore(void *context, bg_key key) { (void)context, (void)key; }

/* Lists that were joined into one file keep their byte-order marks. */
static bg_key clean(bg_key line) {
    bg_skip(&line, "\xef\xbb\xbf");
    return bg_trim(line);
}

static bool is_comment(bg_key line) {
    return line.size == 0 || bg_find_any(bg_before(line, 1), "#!;") == 0 ||
           bg_starts_with(line, "[adblock");
}

/* Whether any of eight bytes is below '!'. */
static bool may_have_space(uint64_t bytes) {
    const uint64_t each_byte = UINT64_MAX / 255;
    return (bytes - each_byte * '!') & ~bytes & each_byte * 0x80;
}

static bg_key take_word(bg_key *line) {
    size_t size = 0;
    while (size + 8 <= line->size && !may_have_space(bg_load64(bg_from(*line, size).data)))
        size += 8;
    while (size < line->size && !bg_is_space(bg_byte(*line, size)))
        size++;
    bg_key word = bg_before(*line, size);
    *line = bg_trim(bg_from(*line, size));
    return word;
}

/* ---- Domains ---- */

/* The machine's own names, with which hosts files open. */
static bool is_local(bg_key name) {
    return bg_equals(name, "localhost") || bg_equals(name, "localhost.localdomain") ||
           bg_equals(name, "local") || bg_equals(name, "broadcasthost") ||
           bg_equals(name, "0.0.0.0") || (bg_starts_with(name, "ip6-") && !bg_has_byte(name, '.'));
}

/* As in name##.banner or name#@#.banner, which hide part of a page and block nothing. */
static bool is_element_rule(bg_key word) {
    bg_key mark = bg_from(word, bg_find_byte(word, '#'));
    if (!bg_skip(&mark, "#"))
        return false;
    while (mark.size > 0 && bg_find_any(bg_before(mark, 1), "@?$%") == 0)
        mark = bg_from(mark, 1);
    return bg_starts_with(mark, "#");
}

static bg_status refuse_rule(const char *what) {
    return bg_fail(BG_UNSUPPORTED, "a filter of domains cannot express %s", what);
}

static bg_status check_rule(bg_key rule) {
    if (bg_starts_with(rule, "@@"))
        return refuse_rule("an exception (@@)");
    if (is_element_rule(rule))
        return refuse_rule("a rule that hides part of a page (##)");
    rule.size = bg_find_byte(rule, '#');
    if (bg_has_byte(rule, '$'))
        return refuse_rule("a rule with options ($)");
    bg_strip_wildcard(&rule);
    if (bg_starts_with(rule, "/") || bg_find_any(rule, "|^*") < rule.size)
        return refuse_rule("a pattern");
    return BG_OK;
}

static bg_status check_name(bg_key name, bool needs_dot) {
    needs_dot &= !bg_strip_wildcard(&name);
    bg_url_parts parts = {.host = name};
    if (bg_find_any(name, "/:?") < name.size && !bg_is_ip_address(name) &&
        (!bg_split_url(name, &parts) || parts.has_user))
        return bg_fail(BG_BAD_KEY, "not a domain name");
    bg_host host;
    BG_TRY(bg_canonical_name(parts.host, &host));
    bool is_word = !host.is_ip && !strchr(host.text, '.');
    bool is_number = host.is_ip && host.text[0] != '[' && !bg_is_ip_address(parts.host);
    if ((needs_dot && is_word) || is_number || memmem(name.data, name.size, "..", 2))
        return bg_fail(BG_BAD_KEY, "not a domain name");
    if (parts.rest.size > 0 && !bg_equals(parts.rest, "/"))
        return refuse_rule("a path; use url keys");
    return BG_OK;
}

/* Passes on each good name, and returns the failure of the last bad one. */
static bg_status find_names(bg_key names, bool needs_dot, bg_key_callback *found, void *context) {
    bg_status result = BG_OK;
    while (names.size > 0 && result != BG_NO_MEMORY) {
        bg_key name = take_word(&names);
        if (is_local(name))
            continue;
        bg_status status = check_name(name, needs_dot);
        if (status == BG_OK)
            found(context, name);
        else
            result = status;
    }
    return result;
}

bg_status bg_split_domain_line(const bg_filter *filter, bg_key line, bg_key_callback *found,
                               void *context) {
    (void)filter;
    line = clean(line);
    if (is_comment(line))
        return BG_OK;
    bg_key entry = bg_trim(bg_before(line, bg_find_byte(line, '#')));
    bg_key others = entry;
    bg_key first = take_word(&others);
    if (others.size > 0 && bg_is_ip_address(first))
        return find_names(others, false, found, context);
    BG_TRY(check_rule(take_word(&line)));
    /* Prose may mention a name, so a line without an address counts only if all of it is names. */
    if (others.size > 0)
        BG_TRY(find_names(entry, true, ignore, NULL));
    return find_names(entry, true, found, context);
}

/* ---- URLs ---- */

bg_status bg_split_url_line(const bg_filter *filter, bg_key line, bg_key_callback *found,
                            void *context) {
    line = clean(line);
    if (is_comment(line))
        return BG_OK;
    if (bg_starts_with(line, "@@") || bg_starts_with(line, "|"))
        return bg_fail(BG_UNSUPPORTED, "a filter of URLs cannot express an Adblock rule");
    /* The fragment is cut anyway; this also drops the space before a trailing comment. */
    line = bg_trim(bg_before(line, bg_find_byte(line, '#')));
    BG_TRY(bg_url_keys.prepare(filter, line, false, ignore, NULL));
    bg_url_parts parts;
    if (bg_split_url(line, &parts) && !parts.has_scheme &&
        (parts.has_user || check_name(parts.host, true) != BG_OK))
        return bg_fail(BG_BAD_KEY, "not a URL");
    found(context, line);
    return BG_OK;
}
