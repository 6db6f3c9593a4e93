#include "blocklists/resolvers.h"

#include "blocklists/entries.h"
#include "blocklists/ip.h"
#include "blocklists/words.h"

static bool ends_with_dot(bg_key text) {
    return text.size > 0 && bg_byte(text, text.size - 1) == '.';
}

/* ---- dnsmasq: address=/a/b/0.0.0.0 ---- */

static bg_status read_dnsmasq(const bg_list_line *line, bg_key text, bool gives_address) {
    bg_key names = bg_take_word(&text), value = bg_from(names, names.size);
    while (names.size > 0 && bg_byte(names, names.size - 1) != '/')
        value = (bg_key){(const char *)value.data - 1, value.size + 1}, names.size--;
    if (names.size == 0 || (text.size > 0 && !bg_starts_with(text, "#")))
        return bg_fail(BG_BAD_KEY, "not a line of dnsmasq");
    if (value.size > 0 && !(gives_address && (bg_equals(value, "#") || bg_is_ip_address(value))))
        return bg_refuse_rule("a line that forwards");
    bg_status result = BG_OK;
    while (names.size > 0) {
        bg_key name = bg_before(names, bg_find_byte(names, '/'));
        names = bg_from(names, name.size + 1);
        bg_reach reach = bg_skip(&name, "*.") ? BG_SUBDOMAINS_ALONE : BG_WITH_SUBDOMAINS;
        if (reach == BG_WITH_SUBDOMAINS)
            bg_skip(&name, ".");
        bg_status status = bg_list_name(line, name, reach);
        result = status == BG_OK ? result : status;
    }
    return result;
}

/* ---- Records: name [TTL] [IN] TYPE data ---- */

typedef struct record {
    bg_key owner, type, data;
} record;

static bool is_ttl(bg_key word) {
    bool valid = word.size > 0 && bg_is_digit(bg_byte(word, 0));
    for (size_t i = 1; valid && i < word.size; i++)
        valid = bg_is_digit(bg_byte(word, i)) ||
                bg_has_byte((bg_key){"smhdw", 5}, bg_lower(bg_byte(word, i)));
    return valid;
}

static bool parse_after_owner(bg_key text, record *parsed) {
    parsed->type = bg_take_word(&text);
    for (int i = 0; i < 2 && (is_ttl(parsed->type) || bg_equals(parsed->type, "in")); i++)
        parsed->type = bg_take_word(&text);
    parsed->type.size = bg_find_byte(parsed->type, '(');
    parsed->data = bg_take_word(&text);
    if (bg_is_one_of(parsed->type, "a aaaa"))
        return bg_is_ip_address(parsed->data);
    return bg_is_one_of(parsed->type, "soa") ||
           (parsed->data.size > 0 &&
            bg_is_one_of(parsed->type, "cname ns txt mx ptr srv dname rrsig nsec dnskey zonemd"));
}

static bool parse_record(bg_key text, record *parsed) {
    parsed->owner = bg_take_word(&text);
    return text.size > 0 && parse_after_owner(text, parsed);
}

static bool blocks(const record *parsed) {
    if (bg_equals(parsed->type, "cname"))
        return bg_is_one_of(parsed->data, ". *. rpz-drop.");
    return bg_is_one_of(parsed->type, "a aaaa") && bg_is_sinkhole(parsed->data);
}

/* ---- unbound: local-zone: "name." TYPE, and local-data: "RECORD" ---- */

static bg_key take_quoted(bg_key *text) {
    *text = bg_trim_unicode(*text);
    if (!bg_starts_with(*text, "\"") && !bg_starts_with(*text, "'"))
        return bg_take_word(text);
    bg_key inside = bg_from(*text, 1);
    inside.size = bg_find_byte(inside, bg_byte(*text, 0));
    *text = bg_from(*text, bg_min(inside.size + 2, text->size));
    return bg_trim_unicode(inside);
}

static bg_status read_local_zone(const bg_list_line *line, bg_key text) {
    text.size = bg_find_byte(text, '#');
    bg_key name = take_quoted(&text), type = take_quoted(&text);
    if (!bg_is_one_of(type, "always_nxdomain always_null always_refuse always_nodata always_deny "
                            "static refuse deny redirect inform_deny inform_redirect"))
        return bg_refuse_rule("a zone that lets queries through");
    return bg_list_name(line, name, BG_WITH_SUBDOMAINS);
}

static bg_status read_local_data(const bg_list_line *line, bg_key text) {
    record parsed;
    if (!parse_record(take_quoted(&text), &parsed) || !blocks(&parsed))
        return bg_refuse_rule("a record that gives an answer");
    return bg_list_name(line, parsed.owner, BG_NAME_ALONE);
}

/* ---- Response policy zones. Names are kept whole, in lower case and without their last dot. ----
 */

typedef char zone_name[sizeof((bg_zone){0}).origin];

/* A name that is too long becomes one that is junk. */
static void resolve(const bg_zone *zone, bg_key name, zone_name out) {
    zone_name whole;
    size_t origin = ends_with_dot(name) ? 0 : strlen(zone->origin);
    name.size = bg_equals(name, "@") ? 0 : name.size - ends_with_dot(name);
    if (name.size + 1 + origin >= sizeof whole || bg_has_byte(name, '\0'))
        name = (bg_key){"..", 2}, origin = 0;
    size_t size = 0;
    for (; size < name.size; size++)
        whole[size] = (char)bg_lower(bg_byte(name, size));
    if (size > 0 && origin > 0)
        whole[size++] = '.';
    memcpy(whole + size, zone->origin, origin);
    whole[size + origin] = '\0';
    memcpy(out, whole, size + origin + 1);
}

/* Takes the last labels off the name if they are `suffix`. */
static bool strip_suffix(bg_key *name, const char *suffix) {
    size_t size = strlen(suffix);
    if (size == 0 || size > name->size || !bg_equals(bg_from(*name, name->size - size), suffix) ||
        (size < name->size && bg_byte(*name, name->size - size - 1) != '.'))
        return false;
    name->size -= bg_min(size + 1, name->size);
    return true;
}

/* An origin outside the zone starts another zone. */
static void set_origin(bg_zone *zone, bg_key name) {
    resolve(zone, name, zone->origin);
    bg_key origin = {zone->origin, strlen(zone->origin)};
    if (ends_with_dot(name) && origin.size > 0 && !strip_suffix(&origin, zone->apex))
        memcpy(zone->apex, zone->origin, sizeof zone->apex);
}

/* Returns the line without its comment, and notes whether it leaves a parenthesis open. */
static bg_key scan(bg_key text, bool *is_open) {
    bool quoted = false;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t c = bg_byte(text, i);
        quoted ^= c == '"';
        if (!quoted && c == ';')
            return bg_trim_unicode(bg_before(text, i));
        if (!quoted && (c == '(' || c == ')'))
            *is_open = c == '(';
    }
    return text;
}

static bg_status read_record(const bg_list_line *line, bg_zone *zone, const record *parsed) {
    if (parsed->owner.size > 0)
        resolve(zone, parsed->owner, zone->owner);
    if (bg_equals(parsed->type, "soa"))
        memcpy(zone->apex, zone->owner, sizeof zone->apex);
    if (!bg_is_one_of(parsed->type, "cname a aaaa dname"))
        return BG_OK;
    if (!blocks(parsed))
        return bg_refuse_rule("a record that passes or redirects queries");
    bg_key name = {zone->owner, strlen(zone->owner)};
    strip_suffix(&name, zone->apex);
    if (strip_suffix(&name, "rpz-ip") || strip_suffix(&name, "rpz-client-ip") ||
        strip_suffix(&name, "rpz-nsip") || strip_suffix(&name, "rpz-nsdname"))
        return bg_refuse_rule("a rule about addresses or name servers");
    bg_reach reach = bg_skip(&name, "*.") ? BG_SUBDOMAINS_ALONE : BG_NAME_ALONE;
    return bg_list_name(line, name, reach);
}

static bg_zone *zone_of(const bg_list_line *line) {
    bg_list *list = line->list;
    return list->await_zone ? list->await_zone(line->context) : &list->zone;
}

static bool read_directive(const bg_list_line *line, bg_key text, bg_status *status) {
    bg_key word = bg_take_word(&text);
    if (bg_equals(word, "$origin"))
        set_origin(zone_of(line), bg_take_word(&text));
    else if (bg_is_one_of(word, "$include $generate"))
        *status = bg_refuse_rule("$INCLUDE or $GENERATE");
    else
        return bg_equals(word, "$ttl");
    return true;
}

/* Only lines that look the part ask for the zone, so that threads read other lists at once. */
static bool read_zone_line(const bg_list_line *line, bg_key text, bg_status *status) {
    bool is_indented = bg_is_space(bg_byte(line->text, 0));
    bg_key rest = text, first = bg_take_word(&rest);
    bool may_continue = is_indented || ends_with_dot(first) || bg_starts_with(first, ")") ||
                        is_ttl(bg_before(first, bg_find_any(first, ";)")));
    if (rest.size == 0 && !may_continue)
        return false;
    bool is_open = false;
    bg_key bare = scan(text, &is_open);
    if (bg_starts_with(bare, "$"))
        return read_directive(line, bare, status);
    record parsed = {0};
    if ((is_indented && parse_after_owner(bare, &parsed)) || parse_record(bare, &parsed)) {
        bg_zone *zone = zone_of(line);
        zone->is_open = is_open;
        *status = read_record(line, zone, &parsed);
        return true;
    }
    if (!may_continue || !zone_of(line)->is_open)
        return false;
    scan(text, &zone_of(line)->is_open);
    return true;
}

bool bg_read_resolver_line(const bg_list_line *line, bg_key text, bg_status *status) {
    *status = BG_OK;
    if (bg_skip(&text, "address=/"))
        *status = read_dnsmasq(line, text, true);
    else if (bg_skip(&text, "local=/") || bg_skip(&text, "server=/"))
        *status = read_dnsmasq(line, text, false);
    else if (bg_skip(&text, "local-zone:"))
        *status = read_local_zone(line, text);
    else if (bg_skip(&text, "local-data:"))
        *status = read_local_data(line, text);
    else if (!bg_equals(text, "server:"))
        return read_zone_line(line, text, status);
    return true;
}
